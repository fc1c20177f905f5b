import {
  type Assessment,
  clear,
  firing,
  inconclusive,
  notApplicable,
  unknown,
  withMending,
} from '../../../core/finding.ts';
import { isWhole } from '../../../core/reading.ts';
import { describeSpan, describeTime, type Instant, isoTime, latest } from '../../../core/time.ts';
import type { Coverage } from '../files/coverage.ts';
import { filesIn } from '../files/ledger.ts';
import { uriOf } from '../jobs/job.ts';
import type { AutoCopyContext } from '../state/state.ts';
import type { JobContext } from './job-context.ts';
import { expectedBy, isDataLate } from './rhythm.ts';

/** The time up to which no arrival can have escaped us: that of the last whole sweep of S3, or of Redshift's record. */
export function arrivalsKnownAsOf(coverage: Coverage | undefined): Instant | undefined {
  return latest([coverage?.listing?.sweptAsOf, coverage?.record?.readAt]);
}

export function sourceSilent({ now, stage }: AutoCopyContext, job: JobContext): Assessment {
  const { subject, ledger, settings, jobFiles } = job;
  if (settings.mode === 'manual' || settings.expect === 'none') {
    return notApplicable('source-silent', subject, 'The configuration expects no files at any particular time.');
  }
  const listing = jobFiles.current?.coverage.listing;
  if (!expectedBy(job.rhythm, now)?.silent) {
    const isExcused =
      settings.daysOff[0] && expectedBy({ ...job.rhythm, settings: { ...settings, daysOff: [] } }, now)?.silent;
    if (isExcused) return notApplicable('source-silent', subject, 'No file is due on a holiday.');
    const arrivals = isWhole(listing?.lastRead) ? listing.lastRead : job.logs;
    if (isDataLate(job.rhythm, now))
      return inconclusive('source-silent', subject, 'Only empty files have arrived.', arrivals);
    // A listing that works again can show files that Redshift never heard of, and those are no recovery.
    const dueInRecord = job.readAt - settings.thresholds.stall;
    const unheard = filesIn(job.files, 'pending').some((file) => file.arrivedAt < dueInRecord);
    if (unheard)
      return inconclusive('source-silent', subject, 'Redshift has no record of the files that arrived.', arrivals);
    return withMending(clear('source-silent', subject, arrivals), { cures: ledger?.arrivals });
  }
  const asOf = arrivalsKnownAsOf(jobFiles.current?.coverage);
  const expected = asOf === undefined ? undefined : expectedBy(job.rhythm, asOf);
  if (asOf === undefined || !expected?.silent)
    return unknown('source-silent', subject, 'A file is due, and recent arrivals are not known.');

  const { source, words, dueAt, pin } = expected;
  const lastAt = ledger?.arrivals.at(-1);
  const arrived =
    (ledger?.lastEmpty?.at ?? 0) > (lastAt ?? 0) ? 'Nothing but empty files has arrived' : 'Nothing has arrived';
  const nothing = listing?.lastRead.state === 'blind' ? 'Redshift has heard of no file' : arrived;
  const quiet = lastAt === undefined ? 'No file is on record' : `${nothing} for ${describeSpan(asOf - lastAt)}`;
  const where = ledger?.location ? ` to ${uriOf(ledger.location)}` : '';
  return firing('source-silent', subject, {
    severity: source === 'declared' ? 'critical' : 'warning',
    since: Math.min(dueAt, asOf),
    summary: `${quiet}. One was due by ${describeTime(dueAt)} (${source} rhythm: ${words}).`,
    evidence: { rhythm: words, source, dueAt: isoTime(dueAt), lastArrivalAt: lastAt && isoTime(lastAt), pin },
    nextStep: [
      `Ask whoever delivers${where}.`,
      listing?.whole
        ? 'Redshift is not at fault.'
        : 'S3 was not listed in full, so files may be there that Redshift never saw.',
      stage && 'If this delivery will not come, `ack` the job. The next is due as usual.',
      source === 'learned' && pin && `To make this page, or to change it, set \`expect: ${pin}\`.`,
    ]
      .filter(Boolean)
      .join(' '),
  });
}
