import { groupBy } from '../group-by.ts';
import type { JobActivity, JobFacts, S3Location } from '../memory/facts.ts';
import { earliest, HOUR_MS, type Instant, latest, MINUTE_MS } from '../time.ts';
import { type Ledger, openFiles, revise } from './ledger.ts';
import { type RecordRow, SURELY_KEPT_MS } from './record.ts';

/** A row may become visible, or change its status, well after it was queued. */
const OVERLAP_MS = HOUR_MS;

/** Opens a job's ledger, or moves it to the job's present location, where scope starts anew. */
export function ledgerFor(job: string, before: Ledger | undefined, location: S3Location | undefined): Ledger {
  if (!before) return { job, location, files: [], arrivals: [] };
  const old = before.location;
  if (!location || (old?.bucket === location.bucket && old.prefix === location.prefix)) return before;
  return { ...before, location, scopeFrom: old ? undefined : before.scopeFrom };
}

/** Redshift documents no creation time for a job, so its earliest record stands in, or failing that our first sight. */
export function withScope(ledger: Ledger, job: JobFacts, rows: RecordRow[], now: Instant): Ledger {
  const { bucket, prefix = '' } = ledger.location ?? {};
  // A job created again on the same prefix owes the files that arrived while there was none.
  const own = rows.filter(
    (row) => row.jobId === (job.id ?? row.jobId) || (row.bucket === bucket && row.key.startsWith(prefix)),
  );
  return revise(ledger, { scopeFrom: ledger.scopeFrom ?? earliest(own.map((row) => row.firstModifiedAt)) ?? now });
}

/** A job that is created again does not inherit the queue of the one before. */
export function withJobId(ledger: Ledger, jobId = ledger.jobId): Ledger {
  if (jobId === ledger.jobId) return ledger;
  const files = ledger.files.map((file) => (file.fate === 'queued' ? { ...file, fate: 'unseen' as const } : file));
  return revise(ledger, { jobId, files });
}

/** Whether a load that the last look saw has left the history before its time. */
export function isHistoryWiped(before: JobActivity[], historyFrom: Instant | undefined, now: Instant): boolean {
  const newestAt = latest(before.map((each) => each.lastCompletedAt)) ?? 0;
  return now - newestAt < SURELY_KEPT_MS && (historyFrom ?? Infinity) > newestAt;
}

/** From when a job's record must be read: since the last look, and back to any file that still awaits an answer. */
export function recordNeededFrom(ledger: Ledger | undefined, readAt: Instant = 0): Instant {
  const waiting = openFiles(ledger, 'unverified', 'queued').map((file) => file.arrivedAt - MINUTE_MS);
  return Math.max(0, earliest([readAt - OVERLAP_MS, ...waiting]) ?? 0);
}

/** For each job whose rows the limit cut short, the time before which some are missing. */
export function cutPoints(rows: RecordRow[], maxRows: number): Map<string, Instant> {
  const cuts = new Map<string, Instant>();
  if (rows.length < maxRows) return cuts;
  // Rows come in order of rank, so the limit fell within the deepest rank.
  const deepest = rows.reduce((most, row) => Math.max(most, row.recency), 0);
  for (const [job, own] of groupBy(rows, (row) => row.job)) {
    const last = own.filter((row) => row.recency >= deepest - 1);
    const cutAt = latest(last.map((row) => row.queuedAt));
    if (cutAt !== undefined && own.length < Math.max(...last.map((row) => row.jobRows))) cuts.set(job, cutAt);
  }
  return cuts;
}

/** Whether S3 holds more objects from before the cut than Redshift has rows left unread, so that one must be missing. */
export function countsDisagree(ledger: Ledger, rows: RecordRow[], cutAt: Instant): boolean {
  const unread = (rows[0]?.jobRows ?? 0) - rows.length;
  return openFiles(ledger, 'unverified').filter((file) => file.arrivedAt < cutAt).length > unread;
}
