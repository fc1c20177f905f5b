import { readFailureOf } from '../../../core/reading.ts';
import type { FeedDetails } from '../../../core/report.ts';
import { count } from '../../../core/text.ts';
import { describeTime } from '../../../core/time.ts';
import { filesIn, sourcesOf } from '../files/ledger.ts';
import { pathOf } from '../jobs/target.ts';
import type { AutoCopyContext } from '../state/state.ts';
import type { JobContext } from './job-context.ts';
import { expectedBy } from './rhythm.ts';

function coverageOf({ jobFiles, allFiles }: JobContext): FeedDetails {
  const listing = jobFiles.current?.coverage.listing;
  if (listing?.lastRead.state !== 'seen') return { coverage: 'S3 was not listed' };
  const objects = count(listing.objects, 'object');
  const sweep = listing.sweptAsOf ? `; all of it since ${describeTime(listing.sweptAsOf)}` : '';
  const beforeWatch = jobFiles.files.filter((file) => file.beforeWatch).length;
  const parts = [
    listing.whole ? `the whole prefix was listed (${objects})` : `part of the prefix was listed (${objects})${sweep}`,
    beforeWatch > 0 && `Redshift's record does not reach ${count(beforeWatch, 'file')}`,
    allFiles?.state === 'seen' && readFailureOf(allFiles) && 'not all files have been compared',
  ].filter(Boolean);
  return { coverage: parts.join('; '), partlyCovered: !listing.whole || parts.length > 1 };
}

export function jobDetails({ now }: AutoCopyContext, job: JobContext): FeedDetails {
  const { ledger, settings } = job;
  const pending = settings.mode === 'manual' ? [] : filesIn(job.unsettled, 'pending');
  const due = expectedBy(job.rhythm, now);
  return {
    table: ledger?.table && pathOf(ledger.table),
    sources: sourcesOf(job.jobFiles.jobLedgers.map((each) => each.ledger)),
    verifiedAt: job.readAt || undefined,
    lastArrivalAt: ledger?.arrivals.at(-1),
    lastLoadAt: job.activity?.lastCompletedAt,
    unverified: pending[0] && { files: pending.length, since: pending[0].stateAt },
    rhythm: due && { source: due.source, words: due.words, dueAt: due.dueAt, pin: due.pin },
    ...coverageOf(job),
  };
}
