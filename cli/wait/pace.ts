// When `wait` looks again. A look bills an idle Serverless workgroup for a minute, so those are rationed.

import { earliest, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import type { Landing } from '../../shared/feeds/interface/landing.ts';
import { sum } from '../../shared/patterns/sorted.ts';

/** How many looks in any hour may find the workgroup idle. The look at the timeout comes on top. */
const IDLE_LOOKS = 2;
/** The same while the metrics show it busy, and have yet to show that those looks were free. */
const UNPROVEN_LOOKS = 5;
const LEAST_GAP_MS = 30 * SECOND_MS;

export interface Pace {
  startedAt: Instant;
  lastLookAt: Instant;
  /** The looks that found the workgroup loading nothing of ours. */
  idleLooks: Instant[];
  /** A look costs nothing more: it is a cluster, or others keep the workgroup busy. */
  isFree: boolean;
  isBusy?: boolean;
  /** AWS has counted a load that the last look may not have seen, and that ended this way. */
  loadSince?: 'succeeded' | 'failed';
}

export function isLookDue(landings: Landing[], pace: Pace, now: Instant): boolean {
  const { startedAt, lastLookAt, idleLooks, isFree, isBusy, loadSince } = pace;
  if (now - lastLookAt < LEAST_GAP_MS) return false;
  const dueAt = earliest(landings.map(({ lookAgainAt }) => lookAgainAt)) ?? Infinity;
  // A part may have been rejected while the others have yet to come.
  if (loadSince === 'failed' || (loadSince && dueAt <= now)) return true;
  if (isFree && now - lastLookAt >= Math.max(MINUTE_MS, (lastLookAt - startedAt) / 10)) return true;
  if (dueAt > now) return false;
  return isFree || idleLooks.filter((at) => now - at < HOUR_MS).length < (isBusy ? UNPROVEN_LOOKS : IDLE_LOOKS);
}

/** Whether a look has found that the workgroup was awake anyway. */
export function foundItAwake(before: Landing[], after: Landing[]): boolean {
  const progressOf = (landings: Landing[]) => sum(landings.map(({ progress = 0 }) => progress));
  return after.some(({ isLoading }) => isLoading) || (before.length > 0 && progressOf(after) > progressOf(before));
}
