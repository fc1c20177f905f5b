import type { Scene } from '../findings/scene.ts';
import { watchedIn } from '../findings/watched.ts';
import type { Memory } from '../memory/memory.ts';
import { originOf } from './origin.ts';
import type { Task } from './task.ts';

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
