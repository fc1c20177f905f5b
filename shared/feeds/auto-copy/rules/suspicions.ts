import type { Memory } from '../../../check/state.ts';
import { jobSettings, type Settings } from '../../../config/settings.ts';
import type { JobFacts } from '../../../core/facts.ts';
import { earliest, type Instant } from '../../../core/time.ts';
import type { Suspicion } from '../../../sql-budget/sql-budget.ts';
import type { FileState, TrackedFile } from '../files/file.ts';
import { type Account, accountOf } from '../state/job-files.ts';
import { type Deliveries, loadsWindowStart } from './load-counts.ts';
import { arrivalsKnownAsOf, expectedBy } from './source-silent.ts';

export interface FileSignals {
  suspicions: Suspicion[];
  deliveries: Deliveries[];
  unverifiedSince?: Instant;
  verifiable: boolean;
}

const UNLOADED: FileState[] = ['unseen', 'queued', 'lost'];

/** New content under a rejected key, which is how one is mended, is no new delivery. */
const deliveredAt = (file: TrackedFile) => Math.min(file.arrivedAt, file.stateAt);

function lastTwoRejected(files: TrackedFile[]): boolean {
  const tried = files.filter((file) => file.state === 'loaded' || file.state === 'rejected');
  const lastTwo = tried.sort((a, b) => deliveredAt(b) - deliveredAt(a)).slice(0, 2);
  return lastTwo.filter((file) => file.state === 'rejected').length === 2;
}

/** A job may rightly pass such a key over, so the count of its loads says nothing of it. */
function isRewritten({ loads, undoneAt, hadOtherContent, was }: TrackedFile): boolean {
  return Boolean((loads && undoneAt === undefined) || hadOtherContent || was?.includes('lost'));
}

/** A limit has put off some of the work, and only another look can go on with it. */
function isBehind({ sql, answeredAt = 0, lostAt }: Memory, { holdings }: Account): boolean {
  return holdings.some(({ ledger, coverage: { record, history, listing } }) => {
    const isNew = !record && ledger.watchedFrom > answeredAt && lostAt === undefined;
    const wasRead = record?.readAt === sql?.asOf && history?.readAt === sql?.asOf;
    const awaitsRoom = Boolean(listing?.deferred) && ledger.files.some(({ state }) => state === 'pending');
    return isNew || (wasRead && Boolean(record?.unread ?? history?.unread ?? awaitsRoom));
  });
}

/** Sorts a job's files into those that await SQL's word and those that have it. */
function sortFiles(files: TrackedFile[], stallMs: number, answeredAt: Instant, now: Instant) {
  const from = loadsWindowStart(answeredAt, now);
  const waiting: TrackedFile[] = [];
  const recent: TrackedFile[] = [];
  let newest: TrackedFile | undefined;
  let left = false;
  for (const file of files) {
    if (file.state === 'pending' || (file.state === 'queued' && answeredAt - file.stateAt <= stallMs)) {
      waiting.push(file);
      continue;
    }
    if (!newest || deliveredAt(file) > deliveredAt(newest)) newest = file;
    if (deliveredAt(file) >= from && (file.state === 'loaded' || file.state === 'rejected')) recent.push(file);
    left ||= (file.goneAt ?? 0) > answeredAt && !file.acknowledged && UNLOADED.includes(file.state);
  }
  const lastState = newest?.acknowledged ? undefined : newest?.state;
  return { waiting, recent, left, lastState, rejecting: lastState === 'rejected' && lastTwoRejected(files) };
}

/** What the listings say, by themselves, of files since SQL last answered. */
export function fileSignals(memory: Memory, jobs: JobFacts[], settings: Settings, now: Instant): FileSignals {
  const answeredAt = memory.answeredAt ?? now;
  const signals: FileSignals = { suspicions: [], deliveries: [], verifiable: false };

  for (const { name: job } of jobs) {
    const account = accountOf(memory, job);
    const own = jobSettings(settings, job);
    const suspect = (why: string) => signals.suspicions.push({ topic: why, since: now, why });
    if (isBehind(memory, account)) suspect(`not all that Redshift has logged of ${job} has been read`);
    if (!account.current || own.mode === 'manual') continue;
    const { ledger, coverage } = account.current;
    const stallMs = own.thresholds.stall;
    const { waiting, recent, left, lastState, rejecting } = sortFiles(account.files, stallMs, answeredAt, now);
    const ripe = waiting.filter((file) => now - file.stateAt > stallMs);
    const listed = coverage.listing?.whole ?? false;

    if (ripe.some(isRewritten)) suspect(`a key of ${job} has been written again`);
    if (left) suspect(`a waiting file of ${job} has left S3`);
    // Where the listing cannot show every arrival, only SQL can.
    if (!listed && expectedBy(ledger, own, now)?.silent) {
      const knownAsOf = arrivalsKnownAsOf(coverage) ?? now;
      if (!expectedBy(ledger, own, knownAsOf)?.silent) suspect(`a file for ${job} may be overdue`);
    }
    const sinces = [signals.unverifiedSince, listed ? undefined : answeredAt, ...waiting.map((file) => file.stateAt)];
    signals.unverifiedSince = earliest(sinces);
    signals.verifiable ||= ripe.length > 0 || !listed;

    // A job that is known to have stopped owes no load.
    if (lastState && UNLOADED.includes(lastState)) continue;
    const files = [
      ...recent.map((file) => ({ at: deliveredAt(file), verified: true, rejected: file.state === 'rejected' })),
      ...waiting.flatMap((file) => (isRewritten(file) ? [] : { at: file.stateAt, verified: false })),
    ];
    signals.deliveries.push({ job, stallMs, listed, rejecting, files });
  }
  return signals;
}
