// Tells whether others keep a workgroup billed, so that a look adds nothing.
// Each sign here means a busy workgroup however the metrics are reckoned, and the monitor's own looks must pass for none.

import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { HALF_HOUR_MS } from '../patterns/arrivals.ts';
import { type Capacity, capacityOf, isOffered, LEAST_RPU, learnFrom } from './capacity.ts';
import {
  type ComputeMetrics,
  type ComputePoint,
  computePointsOf,
  HALF_HOUR_SECONDS,
  runEndingAt,
} from './compute-points.ts';
import type { SqlBudget } from './sql-budget.ts';

const FULL_SHARE = 0.95;
/** Less than the thirtieth that a paid look adds to a half hour. */
const LEVEL_WITHIN = 0.01;
/** A look fills a minute itself, and a full half hour may lack 90 seconds. Only billing past both shows that others went on. */
const PROOF_MS = 3 * MINUTE_MS;
/** Longer than one look stays in a rolling sum. */
const STEADY_MINUTES = 35;
/** How late a point may become readable. */
export const LONGEST_METRIC_DELAY_MS = 20 * MINUTE_MS;
const LONGEST_WAIT_MS = HALF_HOUR_MS + LONGEST_METRIC_DELAY_MS;

/** From when the workgroup's billed seconds are read: far enough back to settle a look that was taken as free. */
export function computeWindowStart({ presumedFree }: SqlBudget, now: Instant): Instant {
  return Math.max(now - DAY_MS, Math.min(now, presumedFree[0] ?? now) - LONGEST_WAIT_MS - STEADY_MINUTES * MINUTE_MS);
}

/** All that a sign is read from. */
export interface Compute {
  points: ComputePoint[];
  capacity: Capacity;
  queriesRunning?: ComputeMetrics['queriesRunning'];
}

export interface Busy {
  /** The end of the time that is known to have been billed throughout. */
  until: Instant;
  /**
   * A `level` metric is weaker than a `full` half hour, since evenly spaced looks can keep a rolling sum level.
   * `above-floor` is the weakest: the workgroup has scaled up, and has not used less since it was shown to be busy.
   */
  sign: 'full' | 'level' | 'above-floor';
  /** The capacity at which it was billed, where ComputeCapacity shows that by itself. */
  rpu?: number;
}

const isHalfHour = (spanMs: number) => Math.abs(spanMs - HALF_HOUR_MS) < 2 * MINUTE_MS;

/** Whether each of these points is a full minute, and no more. In a rolling sum, each look would come on top of it. */
function areFullMinutes(points: ComputePoint[], { baseRpu, setRpu, seenRpu }: Capacity): boolean {
  return points.every(({ rpuSeconds, rpu: reported = setRpu ?? seenRpu }) =>
    [baseRpu, reported].some((rpu) => rpu && Math.abs(rpuSeconds / (rpu * 60) - 1) <= 1 - FULL_SHARE),
  );
}

/** Whether each of these points is a full half hour at one capacity that AWS offers, as an average over idle time is not for long. */
function areLevelHalfHours(points: ComputePoint[], { baseRpu = LEAST_RPU }: Capacity): boolean {
  const rpu = points.at(-1)?.rpu ?? 0;
  const isFull = ({ rpuSeconds }: ComputePoint) => Math.abs(rpuSeconds / (rpu * HALF_HOUR_SECONDS) - 1) <= LEVEL_WITHIN;
  return rpu >= baseRpu && isOffered(rpu) && points.every(isFull);
}

/** The capacity by which this point is a full half hour, if it is one. */
function rpuIfFull(
  { until, rpuSeconds, rpu: reported }: ComputePoint,
  { points, capacity }: Compute,
): number | undefined {
  const { baseRpu, setRpu, seenRpu } = capacity;
  const highest = () => Math.max(baseRpu ?? setRpu ?? seenRpu ?? Infinity, ...points.map(({ rpu = 0 }) => rpu));
  const rpu = Math.max(reported ?? highest(), baseRpu ?? LEAST_RPU);
  if (rpuSeconds < FULL_SHARE * rpu * HALF_HOUR_SECONDS) return undefined;
  const wasIdle = points.some(({ at, rpus }) => at >= until - HALF_HOUR_MS && at < until && rpus.includes(0));
  return wasIdle ? undefined : rpu;
}

/** Whether the workgroup really ran at this capacity, and not at a higher one for part of the time. */
function isTrueCapacity(rpu: number, { baseRpu, setRpu, omitsIdleTime }: Capacity): boolean {
  return omitsIdleTime === true || rpu === (baseRpu ?? setRpu);
}

function ranQueriesThroughout({ until }: ComputePoint, { queriesRunning = [] }: Compute): boolean {
  const samples = queriesRunning.filter(({ at, value }) => value > 0 && at >= until - HALF_HOUR_MS && at < until);
  return new Set(samples.map(({ at }) => at)).size * MINUTE_MS >= FULL_SHARE * HALF_HOUR_MS;
}

/** Whether a half hour is full by a capacity that is in doubt, so that QueriesRunning is worth reading. */
export function isCapacityInDoubt(compute: Compute): boolean {
  return compute.points.some((point) => {
    const rpu = rpuIfFull(point, compute);
    return rpu !== undefined && !isTrueCapacity(rpu, compute.capacity);
  });
}

/** Whether the time that the point at this index speaks for was billed throughout. */
function busyAtPoint(compute: Compute, index: number): Busy | undefined {
  const { points, capacity } = compute;
  const point = points[index];
  if (!point) return undefined;
  const { until, isHalfHourly } = point;
  const rpu = rpuIfFull(point, compute);
  if (rpu && isTrueCapacity(rpu, capacity)) return { until, sign: 'full', rpu };
  if (rpu && ranQueriesThroughout(point, compute)) return { until, sign: 'full' };

  const run = runEndingAt(points, index, isHalfHourly ? 2 : STEADY_MINUTES);
  if (run && areLevelHalfHours(run, capacity)) return { until, sign: 'level', rpu };
  if (run && !isHalfHourly && !capacity.isRolling && areFullMinutes(run, capacity)) return { until, sign: 'level' };
  return rpu && rpu >= (capacity.floorRpu ?? Infinity) ? { until, sign: 'above-floor' } : undefined;
}

/** Whether the newest points say that the workgroup is busy. `paid` are the monitor's own recent looks. */
export function busyNow(compute: Compute, paid: Instant[], now: Instant): Busy | undefined {
  const { points } = compute;
  // The newest minute may not be whole yet.
  const isUnfinished = (points.at(-1)?.at ?? 0) > now - 2 * MINUTE_MS;
  const busy = busyAtPoint(compute, points.length - (isUnfinished ? 2 : 1));
  if (!busy || now - busy.until >= LONGEST_WAIT_MS) return undefined;
  // A look that comes just as the one before drops out of a rolling sum leaves it level.
  const isOurs = paid.some(
    (look) => busy.until - look <= STEADY_MINUTES * MINUTE_MS && paid.some((before) => isHalfHour(look - before)),
  );
  return busy.sign === 'level' && isOurs ? undefined : { ...busy, until: Math.min(busy.until, now) };
}

/** For a command, which remembers neither its looks nor what the metrics showed before. */
export function isBusy(metrics: ComputeMetrics, baseRpu: number | undefined, now: Instant): boolean {
  const points = computePointsOf(metrics);
  const capacity = capacityOf(learnFrom(points, {}, baseRpu, now), { baseRpu }, now);
  return busyNow({ points, capacity }, [], now) !== undefined;
}

/**
 * Looks at even gaps of up to half an hour could keep a rolling sum level for ever, so the last of each hour is left
 * out. Which one goes by the clock, so that two stages cannot take turns.
 */
export function couldKeepSumLevel({ sign }: Busy, gapsMs: number[], now: Instant): boolean {
  const isLastOfHour = (gapMs: number) =>
    gapMs < HALF_HOUR_MS + 2 * MINUTE_MS && now % HOUR_MS >= HOUR_MS - (isHalfHour(gapMs) ? HALF_HOUR_MS : gapMs);
  return sign === 'level' && gapsMs.some(isLastOfHour);
}

/** Every stage keeps off the workgroup for the last five minutes of each hour. If their looks were filling it, that shows. */
export function isHandsOff(now: Instant): boolean {
  return Math.floor(now / MINUTE_MS) % 60 >= 55;
}

/** The metrics run behind, so the last look of a busy spell may have been paid after all. Gives each look's outcome, once known. */
export function settlePresumed(
  looks: Instant[],
  compute: Compute,
  now: Instant,
): Record<'free' | 'unsettled' | 'paid' | 'doubtful', Instant[]> {
  const points = looks.length > 0 ? compute.points : [];
  const ends = points.flatMap((_, index) => busyAtPoint(compute, index)?.until ?? []);
  const isBusyAfter = (at: Instant) => ends.some((until) => until > at && until - at <= HALF_HOUR_MS + MINUTE_MS);
  const isProven = (at: Instant) =>
    ends.some((until) => until >= at + PROOF_MS && until < at + PROOF_MS + HALF_HOUR_MS);
  const newestAt = points.at(-1)?.at ?? 0;
  const isKnown = (at: Instant) => now - at > PROOF_MS + LONGEST_WAIT_MS || newestAt >= at + PROOF_MS;
  const open = looks.filter((at) => !isProven(at));
  return {
    free: looks.filter(isProven),
    unsettled: open.filter((at) => !isKnown(at)),
    paid: open.filter((at) => isKnown(at) && !isBusyAfter(at)),
    doubtful: open.filter((at) => isKnown(at) && isBusyAfter(at)),
  };
}
