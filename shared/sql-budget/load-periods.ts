// The five-minute periods in which AWS counts a workgroup's loads.
import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';

export const LOAD_PERIOD_MS = 5 * MINUTE_MS;

export const periodOf = (time: Instant): Instant => Math.floor(time / LOAD_PERIOD_MS) * LOAD_PERIOD_MS;

/** From when AWS's load counts are read: a little before the last look. */
export function loadsWindowStart(answeredAt: Instant | undefined, now: Instant): Instant {
  return periodOf(Math.max(answeredAt ?? 0, now - DAY_MS) - HOUR_MS);
}
