// When a feed's next delivery is due, and which was due last, with holidays and acknowledgements allowed for.

import type { Expectation, Holidays } from '../config/schema.ts';
import type { FeedReport } from '../core/report.ts';
import { type Instant, SECOND_MS, wholeSecond } from '../core/time.ts';
import { rememberArrivals } from './arrivals.ts';
import { declaredDeadline, lastDueFrom, lastOverdueAt } from './declared.ts';
import { withHolidaysExcused, withSilenceAccepted } from './excused.ts';
import { type Deadline, learnDueAt, learnUsualTime } from './learned.ts';
import { deliveriesOf, type Sizes } from './sizes.ts';

export type Expected = NonNullable<FeedReport['rhythm']> & { silent: boolean };

export interface Rhythmic {
  arrivals: Instant[];
  learned?: Deadline;
  expect?: Expectation | 'none';
  daysOff: Holidays[];
  /** Somebody has accepted what was missing up to this time. */
  acceptedThrough?: Instant;
  /** The arrivals hold one more than `learned` was learned from. */
  hasUnlearned?: boolean;
}

export function withHolidays(expect: Expectation, daysOff: Holidays[]): Expectation {
  return { ...expect, except: [...expect.except, ...daysOff.flatMap(({ dates }) => dates)] };
}

function byDeclared(expect: Expectation, arrivals: Instant[], through: Instant | undefined, time: Instant): Expected {
  const isAccepted =
    through !== undefined && through > (arrivals.at(-1) ?? 0) && declaredDeadline(expect, arrivals, through).silent;
  const met = isAccepted ? rememberArrivals(arrivals, [lastOverdueAt(expect, through)]) : arrivals;
  return { ...declaredDeadline(expect, met, time), source: 'declared' };
}

function learnedDueAt(feed: Rhythmic, { dueAt }: Deadline, time: Instant): Instant {
  const { daysOff, acceptedThrough = 0 } = feed;
  // Learning again is slow, and can only put the deadline off.
  if (time <= dueAt) return dueAt;
  let { arrivals } = feed;
  if (acceptedThrough > dueAt) {
    arrivals = withHolidaysExcused(arrivals, daysOff, acceptedThrough);
    if (acceptedThrough > (learnDueAt(arrivals) ?? 0)) arrivals = withSilenceAccepted(arrivals, acceptedThrough);
  }
  arrivals = withHolidaysExcused(arrivals, daysOff, time);
  return arrivals === feed.arrivals && !feed.hasUnlearned ? dueAt : Math.max(dueAt, learnDueAt(arrivals) ?? dueAt);
}

/** When the next delivery is due, and whether at `time` it is late. Nothing while there is no rhythm to go by. */
export function expectedOf(feed: Rhythmic, time: Instant): Expected | undefined {
  const { expect, daysOff, arrivals, learned, acceptedThrough } = feed;
  if (expect === 'none') return undefined;
  if (expect) return byDeclared(withHolidays(expect, daysOff), arrivals, acceptedThrough, time);
  if (!learned) return undefined;
  const dueAt = learnedDueAt(feed, learned, time);
  return { ...learned, dueAt, source: 'learned', silent: time > dueAt };
}

/**
 * The start of the delivery that was last due, which may not have come. Nothing while there is no rhythm to go by.
 * `lacksParts` says whether the delivery that began at a time has yet to get all its parts.
 */
export function dueFromOf(
  { expect, daysOff, arrivals }: Rhythmic,
  sizes: Sizes,
  now: Instant,
  lacksParts?: (from: Instant) => boolean,
): Instant | undefined {
  if (expect === 'none') return undefined;
  if (expect) return lastDueFrom(withHolidays(expect, daysOff), arrivals, now);
  const usual = learnUsualTime(withHolidaysExcused(arrivals, daysOff, now));
  const lastAt = arrivals.at(-1);
  if (!usual || lastAt === undefined) return undefined;
  const { whole, arriving, gapMs } = deliveriesOf(sizes, now);
  // The next file that is expected may be a further part, and then those that have come count.
  if (arriving && now - arriving.lastAt < gapMs / 12 && lacksParts?.(wholeSecond(arriving.firstAt)))
    return wholeSecond(arriving.firstAt);
  // A pipeline that starts just before the usual time must not run on the delivery before.
  if (now >= usual.at - Math.min(usual.marginMs, gapMs / 24)) return wholeSecond(lastAt) + SECOND_MS;
  return wholeSecond(Math.min(lastAt, (arriving ?? whole.at(-1))?.firstAt ?? lastAt));
}
