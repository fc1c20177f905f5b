// When a job's next file is due, and which delivery was due last, with holidays and acknowledgements allowed for.

import type { Expectation } from '../../../config/schema.ts';
import type { JobSettings } from '../../../config/settings.ts';
import type { FeedReport } from '../../../core/report.ts';
import { type Instant, SECOND_MS, wholeSecond } from '../../../core/time.ts';
import { rememberArrivals } from '../../../patterns/arrivals.ts';
import { declaredDeadline, lastDueFrom, lastOverdueAt } from '../../../patterns/declared.ts';
import { withHolidaysExcused, withSilenceAccepted } from '../../../patterns/excused.ts';
import { type Deadline, learnDueAt, learnUsualTime } from '../../../patterns/learned.ts';
import { declaredRhythm, learnedRhythm, type Rhythm } from '../../../patterns/punctuality.ts';
import { deliveriesOf, NO_SIZES, usualGapMs } from '../../../patterns/sizes.ts';
import { deliveryTimeOf } from '../files/arrivals.ts';
import type { Ledger } from '../files/ledger.ts';
import type { JobLedger } from '../state/job-files.ts';
import { emptyDeliveryAt } from '../state/volume.ts';

export type Expected = NonNullable<FeedReport['rhythm']> & { silent: boolean };

export interface RhythmContext {
  current?: Pick<JobLedger, 'ledger' | 'coverage'>;
  settings: JobSettings;
  /** Somebody has accepted what was missing up to this time. */
  acceptedThrough?: Instant;
}

function withHolidays(expect: Expectation, { daysOff }: JobSettings): Expectation {
  return { ...expect, except: [...expect.except, ...daysOff.flatMap(({ dates }) => dates)] };
}

function arrivalsOf({ current, settings }: RhythmContext): Instant[] {
  const emptyAt = current && emptyDeliveryAt(current, settings);
  const arrivals = current?.ledger.arrivals ?? [];
  return emptyAt === undefined ? arrivals : [...arrivals, emptyAt];
}

function byDeclared(expect: Expectation, arrivals: Instant[], through: Instant | undefined, time: Instant): Expected {
  const isAccepted =
    through !== undefined && through > (arrivals.at(-1) ?? 0) && declaredDeadline(expect, arrivals, through).silent;
  const met = isAccepted ? rememberArrivals(arrivals, [lastOverdueAt(expect, through)]) : arrivals;
  return { ...declaredDeadline(expect, met, time), source: 'declared' };
}

function learnedDueAt(context: RhythmContext, { dueAt }: Deadline, time: Instant): Instant {
  const { current, settings, acceptedThrough = 0 } = context;
  // Learning again is slow, and can only put the deadline off.
  if (time <= dueAt) return dueAt;
  let arrivals = arrivalsOf(context);
  if (acceptedThrough > dueAt) {
    arrivals = withHolidaysExcused(arrivals, settings.daysOff, acceptedThrough);
    if (acceptedThrough > (learnDueAt(arrivals) ?? 0)) arrivals = withSilenceAccepted(arrivals, acceptedThrough);
  }
  arrivals = withHolidaysExcused(arrivals, settings.daysOff, time);
  return arrivals === current?.ledger.arrivals ? dueAt : Math.max(dueAt, learnDueAt(arrivals) ?? dueAt);
}

/** When the feed's next file is due, and whether at `time` it is late. Nothing while there is no rhythm to go by. */
export function expectedBy(context: RhythmContext, time: Instant): Expected | undefined {
  const { current, settings, acceptedThrough } = context;
  if (settings.mode === 'manual' || settings.expect === 'none') return undefined;
  if (settings.expect)
    return byDeclared(withHolidays(settings.expect, settings), arrivalsOf(context), acceptedThrough, time);
  const learned = current?.ledger.learned;
  if (!learned) return undefined;
  const dueAt = learnedDueAt(context, learned, time);
  return { ...learned, dueAt, source: 'learned', silent: time > dueAt };
}

/** What the history judges deliveries by. An acknowledgement does not make a missed one on time. */
export function rhythmOf(ledger: Ledger, settings: JobSettings, now: Instant): Rhythm | undefined {
  if (settings.mode === 'manual' || settings.expect === 'none') return undefined;
  if (settings.expect) return declaredRhythm(withHolidays(settings.expect, settings));
  function dueAfter(arrivals: Instant[]): Instant | undefined {
    const dueAt = arrivals.length === ledger.arrivals.length ? ledger.learned?.dueAt : learnDueAt(arrivals);
    const until = ledger.arrivals[arrivals.length] ?? now;
    if (dueAt === undefined || dueAt >= until) return dueAt;
    return Math.max(dueAt, learnDueAt(withHolidaysExcused(arrivals, settings.daysOff, until)) ?? dueAt);
  }
  return learnedRhythm(dueAfter, usualGapMs(ledger.sizes ?? NO_SIZES), settings.daysOff);
}

/**
 * The start of the delivery that was last due, which may not have come. Nothing while there is no rhythm to go by.
 * `parts` is how many files the caller says that a delivery has.
 */
export function lastDeliveryDueFrom(
  { current, settings }: RhythmContext,
  now: Instant,
  parts: number,
): Instant | undefined {
  const arrivals = current?.ledger.arrivals ?? [];
  if (settings.expect === 'none') return undefined;
  if (settings.expect) return lastDueFrom(withHolidays(settings.expect, settings), arrivals, now);
  const usual = learnUsualTime(withHolidaysExcused(arrivals, settings.daysOff, now));
  const lastAt = arrivals.at(-1);
  if (!current || !usual || lastAt === undefined) return undefined;
  const { whole, arriving, gapMs } = deliveriesOf(current.ledger.sizes ?? NO_SIZES, now);
  // The next file that is expected may be a further part, and then those that have come count.
  if (arriving && parts > 1) {
    const come = current.ledger.files.filter(
      (file) => file.size !== 0 && deliveryTimeOf(file) >= wholeSecond(arriving.firstAt),
    );
    if (come.length < parts && now - arriving.lastAt < gapMs / 12) return wholeSecond(arriving.firstAt);
  }
  // A pipeline that starts just before the usual time must not run on the delivery before.
  if (now >= usual.at - Math.min(usual.marginMs, gapMs / 24)) return wholeSecond(lastAt) + SECOND_MS;
  return wholeSecond(Math.min(lastAt, (arriving ?? whole.at(-1))?.firstAt ?? lastAt));
}
