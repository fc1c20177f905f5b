import { DAY_MS, type Instant, MINUTE_MS } from '../core/time.ts';

/** One look verifies all that arrived within this time. */
const ONE_LOOK_MS = 30 * MINUTE_MS;
const JUDGED_OVER_MS = 7 * DAY_MS;

/** How many looks a day it would have taken lately to verify each delivery. Each feed's times are oldest first. */
export function deliveriesPerDay(timesOfFeeds: Instant[][], now: Instant): number {
  const slots = new Set<number>();
  let firstAt = now;
  for (const times of timesOfFeeds) {
    for (const at of times.slice(times.findLastIndex((each) => now - each > JUDGED_OVER_MS) + 1)) {
      slots.add(Math.floor(at / ONE_LOOK_MS));
      firstAt = Math.min(firstAt, at);
    }
  }
  // The first only marks the start of the span, so that a daily file counts as one a day.
  return Math.max(0, slots.size - 1) / Math.max(1, (now - firstAt) / DAY_MS);
}
