import { jobSettings } from '../../../config/settings.ts';
import { CATALOGUE, type Code } from '../../../core/catalogue.ts';
import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import { known } from '../../../core/reading.ts';
import type { Instant } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import { loadsWindowStart } from '../../../sql-budget/load-periods.ts';
import { problemsAwaitingSql } from '../../../sql-budget/outcome.ts';
import type { Suspicion } from '../../../sql-budget/sql-budget.ts';
import type { FreeSignals } from '../../interface/feed-kind.ts';
import { hasUnreadRows } from '../files/coverage.ts';
import type { FileState, TrackedFile } from '../files/file.ts';
import { filesIn, type Ledger } from '../files/ledger.ts';
import type { JobFacts } from '../jobs/job.ts';
import { filesOfJob, type JobFiles } from '../state/job-files.ts';
import { type AutoCopyContext, type AutoCopyState, watchedJobs } from '../state/state.ts';
import { restoreAnswersFor } from '../state/verdict.ts';
import { type Deliveries, loadSignals } from './load-counts.ts';
import { expectedBy } from './rhythm.ts';
import { arrivalsKnownAsOf } from './source-silent.ts';

interface FileSignals {
  suspicions: Suspicion[];
  deliveries: Deliveries[];
  hasDelivery: boolean;
  isUnwatched: boolean;
  deliveryTimes: Instant[][];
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
function isBehind({ sql, answeredAt = 0, lostAt }: AutoCopyState, { jobLedgers }: JobFiles): boolean {
  return jobLedgers.some(({ ledger, coverage }) => {
    const { record, history, listing } = coverage;
    const isNew = !record && ledger.watchedFrom > answeredAt && lostAt === undefined;
    const wasRead = record?.readAt === sql?.asOf && history?.readAt === sql?.asOf;
    const awaitsRoom = Boolean(listing?.deferred) && ledger.files.some(({ state }) => state === 'pending');
    return isNew || (wasRead && (hasUnreadRows(coverage) || awaitsRoom));
  });
}

function isKnownToWait(state: AutoCopyState, job: string): boolean {
  const hasStopped = ({ code, name }: { code: Code; name: string }) =>
    name === job && (code === 'job-stalled' || CATALOGUE[code].mutes?.includes('job-stalled'));
  return restoreAnswersFor(state, job) || problemsAwaitingSql(state.sqlBudget).some(hasStopped);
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
function fileSignals({ state, settings, now, operatorActions }: AutoCopyContext, jobs: Dated<JobFacts>[]): FileSignals {
  const answeredAt = state.answeredAt ?? now;
  const signals: FileSignals = {
    suspicions: [],
    deliveries: [],
    hasDelivery: false,
    isUnwatched: false,
    deliveryTimes: [],
  };

  for (const { name: job, bornAt, firstSeenAt } of jobs) {
    const jobFiles = filesOfJob(state, job);
    const own = jobSettings(settings, job);
    const suspect = (why: string) => signals.suspicions.push({ topic: why, since: now, why });
    if (isBehind(state, jobFiles)) suspect(`not all that Redshift has logged of ${job} has been read`);
    if (!jobFiles.current || own.mode === 'manual') continue;
    const { ledger, coverage } = jobFiles.current;
    const stallMs = own.thresholds.stall;
    const { waiting, recent, left, lastState, rejecting } = sortFiles(jobFiles.files, stallMs, answeredAt, now);
    const ripe = waiting.filter((file) => now - file.stateAt > stallMs);
    const listed = coverage.listing?.whole ?? false;

    if (ripe.some(isRewritten)) suspect(`a key of ${job} has been written again`);
    // Waiting files are given time again when a job is turned on, or the warehouse is back.
    const excusedUntil = Math.max(state.resumedAt ?? 0, bornAt === undefined ? 0 : firstSeenAt) + stallMs;
    if (answeredAt <= excusedUntil && excusedUntil < now && filesIn(jobFiles.files, 'queued', 'unseen')[0]) {
      suspect(`the backlog of ${job} has had time to load`);
    }
    // A file that the last look excused, as behind a COPY, may have been left waiting since.
    const [oldest] = filesIn(jobFiles.files, 'queued', 'unseen');
    const wasExcused = oldest && answeredAt - oldest.stateAt > stallMs && !isKnownToWait(state, job);
    if (wasExcused && now - answeredAt > stallMs) {
      const why = `files of ${job} were waiting behind a COPY`;
      signals.suspicions.push({ topic: why, since: now, why, minor: true });
    }
    if (left) suspect(`a waiting file of ${job} has left S3`);
    // Where the listing cannot show every arrival, only SQL can.
    const acceptedThrough = acknowledgedThrough(operatorActions, { kind: 'copy-job', name: job });
    const rhythm = { current: jobFiles.current, settings: own, acceptedThrough };
    if (!listed && expectedBy(rhythm, now)?.silent) {
      const knownAsOf = arrivalsKnownAsOf(coverage) ?? now;
      if (!expectedBy(rhythm, knownAsOf)?.silent) suspect(`a file for ${job} may be overdue`);
    }
    signals.hasDelivery ||= ripe.length > 0;
    signals.isUnwatched ||= !listed;
    signals.deliveryTimes.push(ledger.arrivals);

    // A job that is known to have stopped owes no load, but may have started again and had a new file rejected.
    if (lastState && UNLOADED.includes(lastState)) {
      if (waiting[0]) signals.deliveries.push({ job, stallMs, listed: false, rejecting: false, files: [] });
      continue;
    }
    const files = [
      ...recent.map((file) => ({ at: deliveredAt(file), verified: true })),
      ...waiting.flatMap((file) => (isRewritten(file) ? [] : { at: file.stateAt, verified: false })),
    ];
    signals.deliveries.push({ job, stallMs, listed, rejecting, files });
  }
  return signals;
}

/** A retired job's open files pass to its successor, which only a look can find. */
function afterRetirement({ state, operatorActions }: AutoCopyContext): Suspicion[] {
  return operatorActions.retirements
    .filter(({ subject, at }) => subject.kind === 'copy-job' && at > (state.answeredAt ?? Infinity))
    .map(({ subject, at }) => ({
      topic: `retirement of ${subject.name}`,
      since: at,
      why: `${subject.name} may have a successor`,
    }));
}

function awaitsLoad({ sqlBudget }: AutoCopyState): boolean {
  return problemsAwaitingSql(sqlBudget).some(({ code }) => CATALOGUE[code].mendedByLoad);
}

/** With no file in question and no problem to mend, no count could be about a job. */
export function needsLoadCounts(state: AutoCopyState): boolean {
  const isInQuestion = ({ id, files }: Ledger) =>
    !state.coverage[id]?.listing?.whole || files.some((file) => file.state === 'pending' || file.state === 'queued');
  // The first look holds the counts against the load history, and until one has, no missing load is suspected.
  return state.answeredAt === undefined || awaitsLoad(state) || state.ledgers.some(isInQuestion);
}

/** What the listings and AWS's counts of loads say since SQL last answered. */
export function suspectJobs(context: AutoCopyContext): FreeSignals {
  const { state, now } = context;
  const jobs = watchedJobs(state, context).feeds.filter((job) => job.goneAt === undefined);
  const { suspicions, deliveries, ...rest } = fileSignals(context, jobs);
  const metrics = known(context.metrics);
  const loads = metrics && loadSignals(deliveries, metrics, state.sqlBudget, state.answeredAt ?? now, now);
  const why = 'a load that no delivery explains may have mended a problem';
  const mending = loads?.spareLoad && awaitsLoad(state) ? [{ topic: 'mending', since: now, why, minor: true }] : [];
  return {
    ...rest,
    suspicions: [...(loads?.suspicions ?? []), ...suspicions, ...afterRetirement(context), ...mending],
  };
}
