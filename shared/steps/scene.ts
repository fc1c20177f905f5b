import type { Scene } from '../findings/scene.ts';
import { watchedIn } from '../findings/watched.ts';
import type { Memory } from '../memory/memory.ts';
import type { Task } from './task.ts';

export function sceneOf({ probe, settings, decisions, stage }: Task, memory: Memory): Scene {
  return {
    now: probe.runtime.now(),
    warehouse: probe.place,
    settings,
    stage,
    memory,
    watched: watchedIn(memory, settings, decisions.retirements),
    databaseUser: memory.sql?.user?.name ?? settings.dbUser ?? 'IAMR:<role name>',
  };
}
