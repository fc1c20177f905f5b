// A learned rhythm has no calendar. So a span in which nothing is owed is filled with the arrivals that it usually has.

import type { Holidays } from '../config/schema.ts';
import type { Span } from '../core/spans.ts';
import { DAY_MS, type Instant } from '../core/time.ts';
import { rememberArrivals } from './arrivals.ts';
import { holidaysWithin } from './calendar.ts';
import { learnDueAt } from './learned.ts';
import { indexAbove } from './sorted.ts';

/** The same weekday first. Last week's may have been a holiday too, and a young feed has only days to go by. */
const DAYS_BACK = [7, 14, 21, 1, 2];
const MOST_WEEKS_FILLED = 26;

function usualArrivals(arrivals: Instant[], { start, end }: Span): Instant[] {
  const from = Math.max(start, arrivals.at(-1) ?? 0);
  const knowsWeekday = (arrivals[0] ?? from) <= from - 7 * DAY_MS;
  for (const backMs of DAYS_BACK.filter((days) => days >= 7 || !knowsWeekday).map((days) => days * DAY_MS)) {
    const then = arrivals.slice(indexAbove(arrivals, from - backMs), indexAbove(arrivals, end - backMs));
    if (then.length > 0) return then.map((at) => at + backMs);
  }
  return [];
}

/** A holiday does not excuse a feed that was silent before it began. */
export function withHolidaysExcused(arrivals: Instant[], calendars: Holidays[], now: Instant): Instant[] {
  let filled = arrivals;
  for (const day of holidaysWithin({ start: arrivals.at(-1) ?? now, end: now }, calendars)) {
    if ((learnDueAt(filled) ?? 0) < day.start) break;
    filled = rememberArrivals(filled, usualArrivals(filled, day));
  }
  return filled;
}

/** As if what was missed up to then had come, so that the next delivery is due as usual. */
export function withSilenceAccepted(arrivals: Instant[], through: Instant): Instant[] {
  let filled = arrivals;
  // Each round fills a week at most, from the one before it.
  for (let round = 0; round < MOST_WEEKS_FILLED; round++) {
    const usual = usualArrivals(filled, { start: 0, end: through });
    if (usual.length === 0) break;
    filled = rememberArrivals(filled, usual);
    if (through - (filled.at(-1) ?? 0) < DAY_MS) break;
  }
  return (learnDueAt(filled) ?? 0) > through ? filled : rememberArrivals(filled, [through]);
}
