import type { Instant } from '../core/time.ts';

/** What a restore undid: all that was written between the two times. */
export interface Rewind {
  snapshotAt: Instant;
  startedAt: Instant;
  /** It may have failed, and then it undid nothing. */
  unconfirmed?: true;
}

/**
 * The restore that keeps what was written at this time out of the warehouse, if one does. `rewinds` are oldest first.
 * A later restore can bring back what an earlier one undid.
 */
export function undoneBy(writtenAt: Instant, rewinds: Rewind[]): Rewind | undefined {
  let until = Infinity;
  for (let index = rewinds.length - 1; index >= 0; index--) {
    const rewind = rewinds[index] as Rewind;
    if (rewind.startedAt > until) continue;
    if (writtenAt >= rewind.startedAt) return undefined;
    if (writtenAt > rewind.snapshotAt) return rewind;
    until = rewind.snapshotAt;
  }
  return undefined;
}

/** The last moment up to `time` whose writes are still in the warehouse. */
export function lastSurviving(time: Instant, rewinds: Rewind[]): Instant {
  return undoneBy(time, rewinds)?.snapshotAt ?? time;
}
