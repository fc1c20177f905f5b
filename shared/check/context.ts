import type { Scene } from '../feeds/interface/context.ts';
import type { Task } from '../feeds/interface/read-policy.ts';
import { originOf } from './origin.ts';
import type { Memory } from './state.ts';
import { watchedIn } from './watched.ts';

export function sceneOf({ probe, settings, decisions, stage, typed }: Task, memory: Memory): Scene {
  return {
    now: probe.runtime.now(),
    warehouse: probe.place,
    settings,
    stage,
    origin: originOf(probe.runtime, probe.place, typed),
    memory,
    watched: watchedIn(memory, settings, decisions.retirements),
    databaseUser: memory.sql?.user?.name ?? settings.dbUser ?? 'IAMR:<role name>',
  };
}
