// Whether a job's latest whole delivery is far smaller than usual, or than declared.

import type { DeclaredVolume } from '../../../config/schema.ts';
import {
  type Assessment,
  clear,
  type FindingText,
  firing,
  inconclusive,
  notApplicable,
  unknown,
  withMending,
} from '../../../core/finding.ts';
import { type ReadStatus, seenAt } from '../../../core/reading.ts';
import { count, describeBytes, nameFirst } from '../../../core/text.ts';
import { DAY_MS, describeTime, type Instant, isoTime, wholeSecond } from '../../../core/time.ts';
import { touchesHoliday } from '../../../patterns/calendar.ts';
import { type Delivery, STREAM_GAP_MS } from '../../../patterns/sizes.ts';
import { sum } from '../../../patterns/sorted.ts';
import { type Comparison, describeComparison } from '../../../patterns/volume.ts';
import { deliveryTimeOf } from '../files/arrivals.ts';
import { isSettled, type TrackedFile } from '../files/file.ts';
import { isMarker } from '../files/markers.ts';
import { uriOf } from '../jobs/job.ts';
import type { JobLedger } from '../state/job-files.ts';
import type { AutoCopyContext } from '../state/state.ts';
import { deliveriesIn, sizesKnownAsOf } from '../state/volume.ts';
import type { JobContext } from './job-context.ts';

const CODE = 'volume-drop';

function filesOfDelivery({ jobFiles }: JobContext, from: Instant, until: Instant): TrackedFile[] {
  const isIn = (file: TrackedFile) => deliveryTimeOf(file) >= wholeSecond(from) && deliveryTimeOf(file) <= until;
  return jobFiles.files.filter(
    (file) => isIn(file) && file.size !== 0 && (file.state !== 'out-of-scope' || !isMarker(file.key)),
  );
}

/** How a delivery falls short of what is declared, if it does. Rows are known only once all its files have loaded. */
export function shortfallOf(
  job: JobContext,
  { firstAt, lastAt, bytes }: Delivery,
  { minBytes = 0, minRows }: DeclaredVolume,
): { words: string; evidence: Record<string, number> } | 'met' | 'loading' | 'uncounted' {
  if (bytes < minBytes) {
    const words = `${describeBytes(bytes)}, where at least ${describeBytes(minBytes)} is declared`;
    return { words, evidence: { bytes, minBytes } };
  }
  if (minRows === undefined) return 'met';
  const files = filesOfDelivery(job, firstAt, lastAt).filter(({ excluded }) => !excluded);
  const counts = files.map((file) =>
    file.state === 'loaded' ? (file.rowShare ?? file.loads?.at(-1)?.rows) : undefined,
  );
  const rows = Math.round(sum(counts.map((each) => each ?? 0)));
  if (rows >= minRows) return 'met';
  const isOwed = (file: TrackedFile) => !isSettled(file, { manual: false });
  if (files.some(isOwed)) return 'loading';
  const isUncounted = files.some((file, index) => counts[index] === undefined && !file.acknowledged);
  if (isUncounted || (bytes > 0 && files.length === 0)) return 'uncounted';
  return { words: `${count(rows, 'row')}, where at least ${minRows} are declared`, evidence: { rows, minRows, bytes } };
}

function dropOf(
  context: AutoCopyContext,
  job: JobContext,
  { from, until, isSpan }: Pick<Comparison, 'from' | 'until' | 'isSpan'>,
  { words, evidence }: { words: string; evidence: Record<string, number> },
): Omit<FindingText, 'since'> {
  const { lastEmpty, location } = job.ledger ?? {};
  const empty = lastEmpty && lastEmpty.at >= from && (isSpan || lastEmpty.at <= until) ? [lastEmpty.key] : [];
  const keys = [
    ...empty,
    ...filesOfDelivery(job, from, until)
      .map(({ key }) => key)
      .reverse(),
  ];
  const what = isSpan
    ? `The deliveries since ${describeTime(from)} hold`
    : `The delivery of ${describeTime(from)} holds`;
  const where = location ? ` to ${uriOf(location)}` : '';
  return {
    summary: `${what} ${words}${keys[0] ? `: ${nameFirst(keys.slice(0, 2), keys.length, 2)}` : ''}.`,
    evidence: { ...evidence, firstFiles: keys.slice(0, 10), from: isoTime(from), until: isoTime(until) },
    nextStep:
      `Ask whoever delivers${where} whether that is all. Have anything that is missing sent under new keys. ` +
      `A later delivery of the usual size ends this${context.stage ? ', and so does `ack`' : ''}.`,
  };
}

/** Up to when deliveries have been accepted. One that was not yet whole was no part of what the operator saw. */
export function acceptedUntil({ rhythm: { acceptedThrough }, jobFiles: { current }, settings }: JobContext): Instant {
  if (acceptedThrough === undefined || !current) return 0;
  const { whole, arriving } = deliveriesIn(current, settings, acceptedThrough);
  return arriving ? (whole.at(-1)?.lastAt ?? 0) : acceptedThrough;
}

function declaredDrop(
  context: AutoCopyContext,
  job: JobContext,
  current: JobLedger,
  declared: DeclaredVolume,
  read: ReadStatus | undefined,
) {
  const { subject } = job;
  const isJudged = ({ firstAt, lastAt }: Delivery) => !touchesHoliday(firstAt, lastAt, job.settings.daysOff);
  const { whole, gapMs } = deliveriesIn(current, job.settings);
  const [last, emptied] = [whole.findLast(isJudged), current.coverage.volume?.emptied];
  // Only in a stream can data hide the empty files after it. Elsewhere they may be the first parts of a delivery.
  const isHidden = emptied && gapMs < STREAM_GAP_MS && (!last || last.bytes > 0 || last.lastAt < emptied.firstAt);
  const delivery = isHidden ? emptied : last;
  if (!delivery) return inconclusive(CODE, subject, 'No delivery is whole yet.', read);
  const shortfall = shortfallOf(job, delivery, declared);
  if (shortfall === 'met') return withMending(clear(CODE, subject, read), { cures: [delivery.lastAt] });
  const acceptedAt = isHidden ? (job.rhythm.acceptedThrough ?? 0) : acceptedUntil(job);
  if (delivery.lastAt <= acceptedAt) return clear(CODE, subject, read);
  if (shortfall === 'loading') return inconclusive(CODE, subject, 'Its rows are counted once it has loaded.', read);
  if (shortfall === 'uncounted') {
    return unknown(CODE, subject, `The rows of the delivery of ${describeTime(delivery.firstAt)} are not on record.`);
  }
  const place = { from: delivery.firstAt, until: delivery.lastAt, isSpan: delivery === emptied };
  return firing(CODE, subject, {
    ...dropOf(context, job, place, shortfall),
    severity: 'critical',
    since: delivery.firstAt,
  });
}

function learnedDrop(
  context: AutoCopyContext,
  job: JobContext,
  { coverage }: JobLedger,
  read: ReadStatus | undefined,
): Assessment {
  const { subject } = job;
  const { latest, drop, emptied, isAdopted, foundAt = 0 } = coverage.volume ?? {};
  if (!latest) return inconclusive(CODE, subject, 'The usual size is not known yet.', read);
  if (isAdopted) return notApplicable(CODE, subject, 'The smaller size has lasted, and is now taken as usual.');
  if (!drop) return withMending(clear(CODE, subject, read), { cures: latest.isSpan ? [] : [latest.until] });
  // A span goes on holding what was accepted for a day.
  const isAccepted = latest.isSpan
    ? Math.max(foundAt, latest.until - DAY_MS) <= (job.rhythm.acceptedThrough ?? 0)
    : latest.until <= acceptedUntil(job);
  if (isAccepted) return clear(CODE, subject, read);
  // Data falls overdue only outside holidays.
  if (!emptied && touchesHoliday(latest.from, latest.until, job.settings.daysOff))
    return inconclusive(CODE, subject, 'It is a holiday.', read);
  const { bytes, low, high } = latest;
  const found = { words: describeComparison(latest), evidence: { bytes, usualLowBytes: low, usualHighBytes: high } };
  return firing(CODE, subject, { ...dropOf(context, job, latest, found), severity: 'warning', since: drop.since });
}

export function volumeDrop(context: AutoCopyContext, job: JobContext): Assessment {
  const [{ volume, mode }, { current }] = [job.settings, job.jobFiles];
  if (volume === 'none' || (mode === 'manual' && !volume)) {
    return notApplicable(CODE, job.subject, 'The configuration expects no particular volume.');
  }
  const asOf = current && sizesKnownAsOf(current.coverage);
  if (!current || asOf === undefined) return inconclusive(CODE, job.subject, 'No sizes have been read.', job.logs);
  return volume
    ? declaredDrop(context, job, current, volume, seenAt(asOf))
    : learnedDrop(context, job, current, seenAt(asOf));
}
