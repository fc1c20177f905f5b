// When a job's next file is due, and which delivery was due last, with holidays and acknowledgements allowed for.

import type { JobSettings } from '../../../config/settings.ts';
import type { Instant } from '../../../core/time.ts';
import { withEmptyArrival } from '../../../patterns/empty-files.ts';
import { withHolidaysExcused } from '../../../patterns/excused.ts';
import { dueFromOf, type Expected, expectedOf, withHolidays } from '../../../patterns/expected.ts';
import { learnDueAt } from '../../../patterns/learned.ts';
import { declaredRhythm, learnedRhythm, type Rhythm } from '../../../patterns/punctuality.ts';
import { NO_SIZES, usualGapMs } from '../../../patterns/sizes.ts';
import { deliveryTimeOf } from '../files/arrivals.ts';
import type { Ledger } from '../files/ledger.ts';
import type { JobLedger } from '../state/job-files.ts';
import { emptyDeliveryAt } from '../state/volume.ts';

export interface RhythmContext {
  current?: Pick<JobLedger, 'ledger' | 'coverage'>;
  settings: JobSettings;
  /** Somebody has accepted what was missing up to this time. */
  acceptedThrough?: Instant;
}

function feedOf({ current, settings, acceptedThrough }: RhythmContext) {
  const { arrivals = [], learned } = current?.ledger ?? {};
  return { ...settings, arrivals, learned, acceptedThrough };
}

/** Whether the job would be silent at `time` if its empty files did not count. */
export function isDataLate(rhythm: RhythmContext, time: Instant): boolean {
  return expectedOf(feedOf(rhythm), time)?.silent === true;
}

/** When the job's next file is due, and whether at `time` it is late. Nothing while there is no rhythm to go by. */
export function expectedBy(rhythm: RhythmContext, time: Instant): Expected | undefined {
  const { current, settings } = rhythm;
  if (settings.mode === 'manual') return undefined;
  const emptyAt = current && emptyDeliveryAt(current, settings);
  const feed = feedOf(rhythm);
  return expectedOf(emptyAt === undefined ? feed : withEmptyArrival(feed, emptyAt), time);
}

/** What the history judges deliveries by. An acknowledgement does not make a missed one on time. */
export function rhythmOf(ledger: Ledger, settings: JobSettings, now: Instant): Rhythm | undefined {
  if (settings.mode === 'manual' || settings.expect === 'none') return undefined;
  if (settings.expect) return declaredRhythm(withHolidays(settings.expect, settings.daysOff));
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
  const { arrivals = [], sizes = NO_SIZES, files = [] } = current?.ledger ?? {};
  const lacksParts = (from: Instant) =>
    parts > 1 && files.filter((file) => file.size !== 0 && deliveryTimeOf(file) >= from).length < parts;
  return dueFromOf({ ...settings, arrivals }, sizes, now, lacksParts);
}
