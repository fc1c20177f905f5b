import type { FreeMetrics, MetricPoint } from '../memory/facts.ts';
import { count, nameFirst } from '../text.ts';
import { DAY_MS, earliest, HOUR_MS, type Instant, MINUTE_MS } from '../time.ts';
import { METRIC_DELAY_MS } from './busy.ts';
import type { Cadence, Suspicion } from './cadence.ts';

/** A job that should be loading, and its recent files. */
export interface Deliveries {
  job: string;
  stallMs: number;
  files: { at: Instant; verified: boolean }[];
}

const LOAD_PERIOD_MS = 5 * MINUTE_MS;

function fear(code: 'load-failed' | 'job-stalled', jobs: string[]): Suspicion['feared'] {
  const [name, other] = jobs;
  return { code, subject: name && !other ? { kind: 'copy-job', name } : undefined };
}

/**
 * Pairs deliveries with the loads that AWS counted. The counts name no job, so the newest delivery chooses first:
 * then a later load of another job cannot pass for the one that never came.
 */
function pair(deliveries: Deliveries[], loads: MetricPoint[]) {
  const supply = loads.map((point) => ({ ...point }));
  const demands = deliveries.flatMap(({ job, stallMs, files }) => {
    // Files that arrive close together may go in one COPY.
    const batches: typeof files = [];
    for (const file of files.toSorted((a, b) => a.at - b.at)) {
      const last = batches.at(-1);
      if (last && file.at - last.at < LOAD_PERIOD_MS - MINUTE_MS) last.verified &&= file.verified;
      else batches.push({ ...file });
    }
    return batches.map((batch) => ({ ...batch, job, stallMs }));
  });
  const unmet = demands
    .sort((a, b) => b.at - a.at)
    .filter(({ at }) => {
      const point = supply.find((each) => each.at + LOAD_PERIOD_MS > at && each.value >= 1);
      if (point) point.value--;
      return !point;
    });
  return { demands, unmet, spare: supply.filter((point) => point.value >= 1) };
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
  loadsCounted: Cadence['loadsCounted'],
  answeredAt: Instant,
  now: Instant,
): LoadSignals {
  const loads = [...metrics.loadsSucceeded, ...metrics.loadsFailed].sort((a, b) => a.at - b.at);
  const { demands, unmet, spare } = pair(deliveries, loads);
  const unverified = demands.filter((each) => !each.verified);
  const jobsOf = (some: typeof demands) => [...new Set(some.map((each) => each.job))];
  const suspicions: Suspicion[] = [];

  // A failed COPY with no new file before it is somebody's manual one.
  const failed = metrics.loadsFailed.findLast(({ at, value }) => value > 0 && at + LOAD_PERIOD_MS > answeredAt);
  const before = failed ? unverified.filter(({ at }) => at < failed.at + LOAD_PERIOD_MS) : [];
  const justBefore = jobsOf(before.filter(({ at, stallMs }) => at > (failed?.at ?? 0) - stallMs));
  if (failed && justBefore.length > 0) {
    const why = `a load failed just after files arrived for ${nameFirst(justBefore)}`;
    suspicions.push({ kind: 'failed-load', since: failed.at, why, feared: fear('load-failed', justBefore) });
  }

  // Which of several jobs went without cannot be told, so all with a file at that time are in question.
  const overdue = unverified.filter(
    ({ at, stallMs }) => now - at > Math.max(stallMs, METRIC_DELAY_MS + LOAD_PERIOD_MS),
  );
  const starved = overdue.filter((each) => unmet.some(({ at }) => Math.abs(at - each.at) < LOAD_PERIOD_MS));
  const short = unmet.filter(({ at }) => now - at > METRIC_DELAY_MS + LOAD_PERIOD_MS);
  if (loadsCounted === 'yes' && starved.length > 0 && short.length > 0) {
    const jobs = jobsOf(starved);
    suspicions.push({
      kind: 'missing-load',
      since: earliest(starved.map(({ at }) => at)) ?? now,
      why: `${count(short.length, 'load')} fewer than there were deliveries for ${nameFirst(jobs)}`,
      feared: fear('job-stalled', jobs),
    });
  }
  return { suspicions, spareLoad: spare.some(({ at }) => at >= answeredAt) };
}

/** From when AWS's load counts are read: a little before the last look. */
export function loadsWindowStart(answeredAt: Instant | undefined, now: Instant): Instant {
  return Math.floor((Math.max(answeredAt ?? 0, now - DAY_MS) - HOUR_MS) / LOAD_PERIOD_MS) * LOAD_PERIOD_MS;
}

/** A span well inside that window, so that a load at its edge cannot be in the history and not yet in the metrics. */
export function calibrationSpan(answeredAt: Instant | undefined, now: Instant): { from: Instant; until: Instant } {
  return { from: loadsWindowStart(answeredAt, now) + LOAD_PERIOD_MS, until: now - METRIC_DELAY_MS - LOAD_PERIOD_MS };
}

/** Holds AWS's count of loads in a span against the load history's. Nothing is learned from a span without job loads. */
export function calibrate(
  before: Cadence['loadsCounted'],
  history: { jobLoads: number; manualLoads: number },
  metrics: FreeMetrics,
): Cadence['loadsCounted'] {
  if (history.jobLoads === 0) return before;
  const counted = metrics.loadsSucceeded.reduce((sum, point) => sum + point.value, 0);
  return counted >= history.manualLoads + history.jobLoads / 2 ? 'yes' : 'no';
}
