// Decides which rows of Redshift's record are a ledger's, and what their absence proves.

import type { DatabaseUser } from '../../../core/facts.ts';
import { isWhole, known, type Reading } from '../../../core/reading.ts';
import { earliest, type Instant, wholeSecond } from '../../../core/time.ts';
import type { LoadRow } from '../files/activity.ts';
import { advance, withAgedOut } from '../files/coverage.ts';
import { type Ledger, revise } from '../files/ledger.ts';
import { type applyRecord, cutOfRecord, type RecordRow } from '../files/record.ts';
import { isRecordHidden } from './cross-checks.ts';
import { loaderKey } from './predecessors.ts';
import { type RecordQuery, recordRequestOf } from './record-query.ts';
import type { AutoCopyState } from './state.ts';
import type { WatchedLedger } from './watched-ledgers.ts';

export interface RecordAnswers {
  asOf: Instant;
  user: DatabaseUser | undefined;
  query: RecordQuery;
  record: Reading<RecordRow[]>;
  loads: LoadRow[];
  /** Rows since this time cannot have aged out. */
  keptFrom: Instant;
}

/** A ledger to which its rows of SYS_COPY_JOB_DETAIL have been applied. */
export interface Recorded extends WatchedLedger {
  /** Whether a file's absence from the record means anything. */
  isSeen: boolean;
  isHidden: boolean;
  bucket?: string;
  firstQueuedAt?: Instant;
}

export function ownRows({ ledger, job }: WatchedLedger, rows: RecordRow[]): RecordRow[] {
  const loaders = new Set(ledger.loaders.map(({ name, id }) => loaderKey(name, id)));
  // A job that is seen only by its channel has no id.
  const isOwn = (row: RecordRow) => loaders.has(loaderKey(row.job, row.jobId)) || (!job.id && row.job === job.name);
  const prefix = ledger.closedAt === undefined ? '' : (ledger.location?.prefix ?? '');
  const isUnder = ({ key }: RecordRow) => key.startsWith(prefix) || /[%+]/.test(key);
  return rows
    .filter((row) => isOwn(row) && isUnder(row))
    .sort((a, b) => b.queuedAt - a.queuedAt || (a.sortKey < b.sortKey ? 1 : -1));
}

/** Redshift does not say when a job was created, but it was no later than this. */
function withFirstRecord(loaders: Ledger['loaders'], rows: RecordRow[]): Ledger['loaders'] {
  const last = loaders.at(-1);
  const row = last?.firstQueuedAt ? undefined : rows.find(({ jobId }) => jobId === last?.id);
  if (!last || !row) return loaders;
  return [...loaders.slice(0, -1), { ...last, firstQueuedAt: row.firstQueuedAt, firstModifiedAt: row.firstModifiedAt }];
}

/** The rows of each of the ledger's jobs. Nothing for one whose rows could not be read. */
type RowsOfJobs = (RecordRow[] | undefined)[];

export function visibilityOf(
  { ledger, job }: WatchedLedger,
  named: RowsOfJobs,
  state: AutoCopyState,
  answers: RecordAnswers,
): Pick<Recorded, 'isSeen' | 'isHidden'> {
  const { record, asOf, loads } = answers;
  const ownLoads = loads.filter(({ jobId }) => ledger.loaders.some(({ id }) => id === jobId));
  // Seeing the files of any job shows that the view is open to this user.
  const user = known(record)?.length ? undefined : answers.user;
  const hasRows = named.some((some) => some?.length);
  const isHidden = record.state === 'seen' && !hasRows && isRecordHidden(ledger, ownLoads, user, asOf, state.restores);
  const listedAt = state.jobs.lastRead?.state === 'seen' ? state.jobs.lastRead.asOf : Infinity;
  const isJobSeen = job.goneAt === undefined ? job.lastSeenAt >= listedAt : isWhole(state.jobs.lastRead);
  return { isSeen: !named.includes(undefined) && (hasRows || (isWhole(record) && !isHidden && isJobSeen)), isHidden };
}

export function liveJobIdOf({ ledger, job }: WatchedLedger, rows: RecordRow[]): string | undefined {
  return job.goneAt === undefined && ledger.closedAt === undefined ? (job.id ?? rows[0]?.jobId) : undefined;
}

/** Moves the ledger's cursor on, as far as the rows were read and there was room for them. */
export function withRecordRead(
  each: WatchedLedger,
  applied: ReturnType<typeof applyRecord>,
  { named, rows }: { named: RowsOfJobs; rows: RecordRow[] },
  { asOf, keptFrom }: RecordAnswers,
): WatchedLedger {
  const { ledger, coverage } = each;
  const cuts = [applied.cutAt, ...named.map((some) => cutOfRecord(some ?? []))].flatMap((cut) => cut ?? []);
  const [cutAt] = cuts.sort((a, b) => b.at - a.at || (a.sortKey < b.sortKey ? 1 : -1));
  // Redshift documents no creation time for a job, so its earliest record stands in, or failing that this look's time.
  const scopeFrom = ledger.scopeFrom ?? wholeSecond(earliest(rows.map((row) => row.firstModifiedAt)) ?? asOf);
  return {
    ...each,
    ledger: revise(applied.ledger, { scopeFrom, loaders: withFirstRecord(ledger.loaders, rows) }),
    coverage: {
      ...coverage,
      record: advance(recordRequestOf(each, asOf), cutAt, asOf, keptFrom),
      breaks: withAgedOut(coverage.breaks, coverage.record, keptFrom),
      unlistedKeys: applied.unlistedKeys || undefined,
    },
  };
}
