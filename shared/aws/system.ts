import { setTimeout as sleep } from 'node:timers/promises';
import type { Runtime } from './runtime.ts';

/** The real clock and the real network. */
export const SYSTEM: Pick<Runtime, 'now' | 'sleep' | 'after' | 'fetch'> = {
  now: Date.now,
  sleep,
  after(durationMs, action) {
    const timer = setTimeout(action, durationMs);
    return { cancel: () => clearTimeout(timer) };
  },
  fetch,
};
