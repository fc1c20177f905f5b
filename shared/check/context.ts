import type { Runtime } from '../aws/runtime.ts';
import type { Origin, TypedOptions } from '../core/command-line.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { Task } from '../feeds/interface/check-context.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import type { Memory } from '../feeds/kinds.ts';

export function sceneOf({ probe, settings, decisions, stage, typed }: Task, memory: Memory): RuleContext<Memory> {
  return {
    now: probe.runtime.now(),
    warehouse: probe.place,
    settings,
    stage,
    origin: originOf(probe.runtime, probe.place, typed),
    memory,
    decisions,
    databaseUser: memory.sql?.user?.name ?? settings.dbUser ?? 'IAMR:<role name>',
  };
}

export function originOf({ home, config }: Runtime, { kind, name }: Warehouse, typed?: TypedOptions): Origin {
  return { home, hasNamesake: config.warehouses.filter((each) => each[kind] === name).length > 1, typed };
}
