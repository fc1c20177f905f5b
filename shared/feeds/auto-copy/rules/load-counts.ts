import type { FreeMetrics, MetricPoint } from '../../../core/facts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { count, nameFirst } from '../../../core/text.ts';
import { type Instant, latest, MINUTE_MS } from '../../../core/time.ts';
import { LONGEST_METRIC_DELAY_MS } from '../../../sql-budget/busy.ts';
import { LOAD_PERIOD_MS, loadsWindowStart, periodOf } from '../../../sql-budget/load-periods.ts';
import { falseAlarmsOn, type SqlBudget, type Suspicion } from '../../../sql-budget/sql-budget.ts';
import type { LoadViews } from '../state/state.ts';

type LoadCounts = NonNullable<FreeMetrics['loads']>;

/** A job that should be loading, and its recent files. */
export interface Deliveries {
  job: string;
  stallMs: number;
  /** Whether `files` are all of them. */
  listed: boolean;
  /** The last two files that SQL saw were rejected, so a further failure is no surprise. */
  rejecting: boolean;
  files: { at: Instant; verified: boolean }[];
}

/** Files of one job that may go in one COPY, and so are owed one load. */
type Batch = Omit<Deliveries, 'files'> & Deliveries['files'][number] & { size: number };
const MAX_FAILED_PERIODS = 12;
const BATCH_MS = 4 * MINUTE_MS;
/** How long a load is first taken to need. It doubles whenever a missing load turns out to have been slow. */
const USUAL_LOAD_MS = MINUTE_MS;

/** The end of the periods whose counts are whole. How late the metrics run shows in their newest point. */
function countedUntil({ loads, computeSeconds }: FreeMetrics, now: Instant): Instant {
  const newestMinuteAt = computeSeconds.at(-1)?.at;
  const newest = [newestMinuteAt && newestMinuteAt + MINUTE_MS, loads?.succeeded.at(-1)?.at, loads?.failed.at(-1)?.at];
  return periodOf(Math.min(now - MINUTE_MS, latest([...newest, now - LONGEST_METRIC_DELAY_MS]) ?? now));
}
const jobsOf = (some: { job: string }[]) => [...new Set(some.map((each) => each.job))];

function suspicionOf(code: 'load-failed' | 'job-stalled', jobs: string[]): Suspicion['suspected'] {
  const [name, other] = jobs;
  return { code, subject: name && !other ? { kind: 'copy-job', name } : undefined };
}

function countsByPeriod(points: MetricPoint[]): Map<Instant, number> {
  const counts = new Map<Instant, number>();
  for (const { at, value } of points) counts.set(periodOf(at), (counts.get(periodOf(at)) ?? 0) + value);
  return counts;
}

function batchesOf({ files, ...job }: Deliveries): Batch[] {
  const batches: Batch[] = [];
  for (const file of files.toSorted((a, b) => a.at - b.at)) {
    const last = batches.at(-1);
    if (last && file.at - last.at < BATCH_MS) {
      last.verified &&= file.verified;
      last.size++;
    } else batches.push({ ...job, ...file, size: 1 });
  }
  return batches;
}

/** Files that may go in one COPY may also go in several, so one success does not account for them all. */
function mayBePartlyLoaded({ at, size, verified }: Batch, succeeded: MetricPoint[], until: Instant): boolean {
  if (verified || size === 1 || at >= until) return false;
  const since = succeeded.filter((point) => point.at >= periodOf(at) && point.at < until);
  return since.reduce((sum, { value }) => sum + value, 0) < size;
}

/**
 * The counts name no job, so a failure may be a plain COPY's. It is taken for a job's only if the successes up to then
 * leave a delivery without its load.
 */
function failedLoads(
  batches: Batch[],
  unlisted: Deliveries[],
  { succeeded, failed }: LoadCounts,
  answeredAt: Instant,
): Suspicion[] {
  const periods = [...countsByPeriod(failed)].filter(([at, total]) => total > 0 && at + LOAD_PERIOD_MS > answeredAt);
  return periods.slice(-MAX_FAILED_PERIODS).flatMap(([at, total]): Suspicion[] => {
    const until = at + LOAD_PERIOD_MS;
    const { inQuestion } = tally(batches, succeeded, answeredAt, until);
    const recent = batches.filter(
      (batch) =>
        batch.at > at - batch.stallMs && (inQuestion.includes(batch) || mayBePartlyLoaded(batch, succeeded, until)),
    );
    const expected = recent.filter((batch) => batch.rejecting);
    if (expected[0] && total <= expected.length) {
      const why = `another load of ${nameFirst(jobsOf(expected))} may have failed`;
      const suspected = suspicionOf('load-failed', jobsOf(expected));
      return [{ topic: 'further failed loads', since: at, why, minor: true, suspected }];
    }
    const jobs = jobsOf([...recent.filter((batch) => !batch.rejecting), ...unlisted]);
    const why = `a load failed, perhaps one of ${nameFirst(jobs)}`;
    return jobs.length > 0
      ? [{ topic: 'failed loads', since: at, why, suspected: suspicionOf('load-failed', jobs) }]
      : [];
  });
}

/**
 * Sets batches against loads, period by period. The counts name no job, so a later load of another job
 * can pass for one that never came. But then that job's own is owed, and the backlog does not return to zero.
 */
function tally(batches: Batch[], loads: MetricPoint[], answeredAt: Instant, until: Instant) {
  const batchesIn = groupBy(batches, (batch) => periodOf(batch.at));
  const loadsIn = countsByPeriod(loads);
  let [backlog, unverified, spareLoad] = [0, 0, false];
  /** The unverified batches since the backlog was last zero. */
  let inQuestion: Batch[] = [];
  for (let period = loadsWindowStart(answeredAt, until); period < until; period += LOAD_PERIOD_MS) {
    const arrived = batchesIn.get(period) ?? [];
    const fresh = arrived.filter((batch) => !batch.verified);
    const done = loadsIn.get(period) ?? 0;
    unverified += fresh.length;
    spareLoad ||= period + LOAD_PERIOD_MS > answeredAt && done > backlog + arrived.length;
    backlog = Math.max(0, backlog + arrived.length - done);
    // What SQL has verified is not owed, however few loads it took.
    if (period + LOAD_PERIOD_MS > answeredAt) backlog = Math.min(backlog, unverified);
    inQuestion = backlog === 0 ? [] : inQuestion.concat(fresh);
  }
  return { backlog, inQuestion, spareLoad };
}

export interface LoadSignals {
  suspicions: Suspicion[];
  /** Whether a load since the last look goes beyond what new files explain. */
  spareLoad: boolean;
}

/** What the workgroup's load counts say of the files that arrived since SQL last answered. */
export function loadSignals(
  deliveries: Deliveries[],
  metrics: FreeMetrics,
  sqlBudget: SqlBudget,
  answeredAt: Instant,
  now: Instant,
): LoadSignals {
  if (!metrics.loads) return { suspicions: [], spareLoad: false };
  const [topic, until, { succeeded, failed }] = ['missing loads', countedUntil(metrics, now), metrics.loads];
  const batches = deliveries.flatMap(batchesOf);
  const { backlog, inQuestion } = tally(batches, [...succeeded, ...failed], answeredAt, until);
  // Where a job's loads are not counted, every load that is counted is somebody else's.
  const { spareLoad } = tally(sqlBudget.loadsCounted === 'no' ? [] : batches, succeeded, answeredAt, until);
  const unlisted = deliveries.filter(({ listed, rejecting }) => !listed && !rejecting);
  const suspicions = sqlBudget.loadsCounted === 'no' ? [] : failedLoads(batches, unlisted, metrics.loads, answeredAt);
  const loadMs = USUAL_LOAD_MS * 2 ** Math.min(3, falseAlarmsOn(sqlBudget, topic, now));
  const missing = backlog - inQuestion.filter(({ at }) => at > until - loadMs).length;
  const overdue = inQuestion.filter(({ at, stallMs }) => now - at > stallMs);
  if (sqlBudget.loadsCounted === 'yes' && missing > 0 && overdue[0]) {
    // The load that is missing may be that of a later batch than the overdue one.
    const jobs = jobsOf(inQuestion);
    const why = `${count(missing, 'load')} fewer than there were deliveries, perhaps for ${nameFirst(jobs)}`;
    suspicions.push({ topic, since: overdue[0].at, why, suspected: suspicionOf('job-stalled', jobs) });
  }
  return { suspicions, spareLoad };
}

/** A span well inside that of AWS's counts, so that no load at its edge is in the history and not yet in the metrics. */
export function calibrationSpan(answeredAt: Instant | undefined, now: Instant): { from: Instant; until: Instant } {
  return {
    from: loadsWindowStart(answeredAt, now) + LOAD_PERIOD_MS,
    until: now - LONGEST_METRIC_DELAY_MS - LOAD_PERIOD_MS,
  };
}

/** Holds AWS's count of loads in a span against the load history's. Nothing is learned from a span without job loads. */
export function calibrate(
  before: SqlBudget['loadsCounted'],
  history: LoadViews['counts'],
  metrics: FreeMetrics | undefined,
): SqlBudget['loadsCounted'] {
  if (!history?.jobLoads || !metrics?.loads) return before;
  const counted = metrics.loads.succeeded.reduce((sum, point) => sum + point.value, 0);
  return counted >= history.manualLoads + history.jobLoads / 2 ? 'yes' : 'no';
}
