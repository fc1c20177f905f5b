import type { Runtime } from '../aws/runtime.ts';
import type { Origin, TypedOptions } from '../core/command-line.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { CheckContext } from '../feeds/interface/check-context.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import type { WarehouseState } from '../feeds/kinds.ts';

export function ruleContextOf(
  { aws, settings, operatorActions, stage, typed }: CheckContext,
  state: WarehouseState,
): RuleContext<WarehouseState> {
  return {
    now: aws.runtime.now(),
    warehouse: aws.place,
    settings,
    stage,
    origin: originOf(aws.runtime, aws.place, typed),
    state,
    operatorActions,
    databaseUser: state.sql?.user?.name ?? settings.dbUser ?? 'IAMR:<role name>',
  };
}

export function originOf({ home, config }: Runtime, { kind, name }: Warehouse, typed?: TypedOptions): Origin {
  return { home, hasNamesake: config.warehouses.filter((each) => each[kind] === name).length > 1, typed };
}
