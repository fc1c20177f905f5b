// One job's files across all of its ledgers, and how completely S3 and Redshift's logs have been read for them.
import { type ReadFailure, type ReadStatus, readFailureOf, seenAt } from '../../../core/reading.ts';
import { count } from '../../../core/text.ts';
import { describeTime, earliest, type Instant } from '../../../core/time.ts';
import { type Coverage, isSweepOwed, NO_COVERAGE } from '../files/coverage.ts';
import { isSettled, type TrackedFile } from '../files/file.ts';
import type { Ledger } from '../files/ledger.ts';
import { isSameTarget, mayBeNamed } from '../jobs/target.ts';
import type { AutoCopyState } from './state.ts';

export interface JobLedger {
  ledger: Ledger;
  coverage: Coverage;
  /** Its files, less those that a later ledger of the same table has too. */
  files: TrackedFile[];
}

export interface JobFiles {
  /** The ledger of the job's present prefix and table. */
  current?: JobLedger;
  /** That one first, then those that it has inherited. */
  jobLedgers: JobLedger[];
  files: TrackedFile[];
}

const READ_ON = 'Later checks carry on from there.';

function sharesTable(a: Ledger, b: Ledger): boolean {
  return a.location?.bucket === b.location?.bucket && Boolean(a.table && b.table && isSameTarget(a.table, b.table));
}

/** Prefixes may overlap, and a file must not count twice. It counts in the newest ledger that has it in scope. */
function withoutDoubles(ledgers: Ledger[], ledger: Ledger): TrackedFile[] {
  const others = ledgers.filter((each) => each !== ledger && sharesTable(each, ledger));
  if (others.length === 0) return ledger.files;
  const rank = (file: TrackedFile, of: Ledger) =>
    ledgers.indexOf(of) + (file.state === 'out-of-scope' ? ledgers.length : 0);
  const best = new Map<string, number>();
  for (const other of others) {
    for (const file of other.files) best.set(file.key, Math.min(best.get(file.key) ?? Infinity, rank(file, other)));
  }
  return ledger.files.filter((file) => rank(file, ledger) < (best.get(file.key) ?? Infinity));
}

export function filesOfJob(
  { ledgers: all, coverage }: Pick<AutoCopyState, 'ledgers' | 'coverage'>,
  job: string,
): JobFiles {
  const ledgers = all
    .filter((each) => each.job === job)
    .sort((a, b) => (b.closedAt ?? Infinity) - (a.closedAt ?? Infinity));
  const jobLedgers = ledgers.map((ledger) => ({
    ledger,
    coverage: coverage[ledger.id] ?? NO_COVERAGE,
    files: withoutDoubles(ledgers, ledger),
  }));
  const [first, second] = jobLedgers;
  return {
    current: first?.ledger.closedAt === undefined ? first : undefined,
    jobLedgers,
    files: second ? jobLedgers.flatMap((each) => each.files) : (first?.files ?? []),
  };
}

/** What has loaded from a former prefix, or into a former table, is no delivery of this job. What has not is still owed. */
export function filesOfPresentTable({ current, files }: JobFiles): TrackedFile[] {
  const own = new Set(current?.files ?? files);
  return files.filter((file) => own.has(file) || file.state !== 'loaded');
}

/** A closed ledger whose files are all settled needs no listing. */
export function isDormant(ledger: Ledger, coverage: Coverage): boolean {
  const isSwept = (coverage.listing?.sweptAsOf ?? 0) >= (ledger.closedAt ?? Infinity) && !isSweepOwed(coverage);
  return isSwept && ledger.files.every((file) => isSettled(file, { manual: false }));
}

/** When both of Redshift's logs were last read for all of the job's files. */
export function logsReadAt({ jobLedgers }: JobFiles): Instant | undefined {
  const times = jobLedgers.flatMap(({ coverage }) => [coverage.record?.readAt ?? 0, coverage.history?.readAt ?? 0]);
  return earliest(times) || undefined;
}

/** A COPY that is running may be the one that `recover` wrote, and it shows its files only when it ends. */
export function isLoadedByHand({ loadViews, restores }: AutoCopyState, { jobLedgers }: JobFiles): boolean {
  // One that a restore cut off may read as running for good.
  const running =
    loadViews?.runningByHand?.filter(({ startedAt }) => startedAt >= (restores?.at(-1)?.startedAt ?? 0)) ?? [];
  return running.some(({ database, table }) =>
    jobLedgers.some(
      ({ ledger }) =>
        (ledger.table?.database ?? database) === database.toLowerCase() && mayBeNamed(ledger.table, table),
    ),
  );
}

function unreadLogs({ coverage: { record, history } }: JobLedger): ReadFailure | undefined {
  const unread = record?.unread ?? history?.unread;
  const log = record?.unread ? "Redshift's record of its files" : 'The load history';
  return unread && { cause: `${log} is too long for one look, and its older part has not been read.`, cure: READ_ON };
}

function unlisted({ ledger, coverage }: JobLedger): ReadFailure | undefined {
  const { listing, sweepOwedSince } = coverage;
  if (!ledger.location || isDormant(ledger, coverage)) return undefined;
  const gap = (cause: string) => ({ cause, cure: READ_ON });
  if (!listing) return gap('Its prefix has not been listed yet.');
  if (listing.lastRead.state === 'blind') return listing.lastRead;
  if (listing.deferred > 0) return gap(`At least ${count(listing.deferred, 'more object')} must wait to be compared.`);
  if (!isSweepOwed(coverage)) return undefined;
  if (sweepOwedSince) return gap(`Not all of its prefix has been listed since ${describeTime(sweepOwedSince)}.`);
  return listing.reachedRecord ? undefined : gap("The listing did not reach all the keys in Redshift's record.");
}

function unreadShards({ ledger }: JobLedger): ReadFailure | undefined {
  const cause = 'More files are open than one check can follow at once.';
  return ledger.shards.some((shard) => shard.stale) ? { cause, cure: READ_ON } : undefined;
}

/** Whether the latest look read all that Redshift has logged of the job's files. */
export function logsReadStatus({ sql, loadViews }: AutoCopyState, jobFiles: JobFiles): ReadStatus | undefined {
  const readAt = logsReadAt(jobFiles);
  if (!sql || readAt !== sql.asOf)
    return [loadViews?.fileRecord, loadViews?.completedLoadsRead, loadViews?.activity].find(readFailureOf);
  const gap = jobFiles.jobLedgers.map(unreadLogs).find(Boolean);
  return gap ? { state: 'seen', asOf: readAt, gap } : seenAt(readAt);
}

/** Whether every file of the job's is known, so that any which the table lacks would be among `jobFiles`. */
export function filesReadStatus(state: AutoCopyState, jobFiles: JobFiles): ReadStatus | undefined {
  const logs = logsReadStatus(state, jobFiles);
  if (logs?.state !== 'seen' || logs.gap) return logs;
  const gap = jobFiles.jobLedgers.map((each) => unlisted(each) ?? unreadShards(each)).find(Boolean);
  return gap ? { ...logs, gap } : logs;
}
