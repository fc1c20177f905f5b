// Tells whether others keep a workgroup billed, so that a look adds nothing.
// Each sign here means a busy workgroup however the metrics are reckoned, and the monitor's own looks must pass for none.

import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { HALF_HOUR_MS } from '../patterns/arrivals.ts';
import { sum } from '../patterns/sorted.ts';
import { type Capacity, canRunAt, capacityOf, learnFrom, SMALLEST_RPU } from './capacity.ts';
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
  /** The only sign is that the metric has stayed level, as a rolling sum does under one look each half hour. */
  isLevel: boolean;
}

const isHalfHour = (spanMs: number) => Math.abs(spanMs - HALF_HOUR_MS) < 2 * MINUTE_MS;

/** Whether these points are all but full minutes, and none is more. In a rolling sum, each look would come on top. */
function areFullMinutes(points: ComputePoint[], { baseRpu, setRpu }: Capacity): boolean {
  const shares = points.map(({ rpuSeconds, rpu }) => rpuSeconds / (60 * Math.max(rpu ?? setRpu ?? 0, baseRpu ?? 0)));
  return shares.every((share) => share > 0 && share <= 2 - FULL_SHARE) && sum(shares) >= FULL_SHARE * shares.length;
}

/** Whether each of these points is a full half hour at one real capacity, as an average over idle time is not for long. */
function areLevelHalfHours(points: ComputePoint[], { baseRpu }: Capacity): boolean {
  const rpu = points.at(-1)?.rpu ?? 0;
  const isFull = ({ rpuSeconds }: ComputePoint) => Math.abs(rpuSeconds / (rpu * HALF_HOUR_SECONDS) - 1) <= LEVEL_WITHIN;
  return canRunAt(rpu, baseRpu) && points.every(isFull);
}

/**
 * Whether this point is a full half hour. It is only `perhaps` one where the workgroup may instead have run at a
 * higher capacity for part of the time.
 */
function isFullHalfHour(point: ComputePoint, { points, capacity }: Compute): 'no' | 'perhaps' | 'yes' {
  const { baseRpu, setRpu, omitsIdleTime } = capacity;
  const rpu = Math.max(point.rpu ?? baseRpu ?? setRpu ?? Infinity, baseRpu ?? SMALLEST_RPU);
  if (point.rpuSeconds < FULL_SHARE * rpu * HALF_HOUR_SECONDS) return 'no';
  const isWithin = ({ at }: ComputePoint) => at >= point.until - HALF_HOUR_MS && at < point.until;
  if (points.some((each) => isWithin(each) && each.rpus.includes(0))) return 'no';
  return omitsIdleTime || rpu === baseRpu || point.rpu === undefined ? 'yes' : 'perhaps';
}

function ranQueriesThroughout({ until }: ComputePoint, { queriesRunning = [] }: Compute): boolean {
  const samples = queriesRunning.filter(({ at, value }) => value > 0 && at >= until - HALF_HOUR_MS && at < until);
  return new Set(samples.map(({ at }) => at)).size * MINUTE_MS >= FULL_SHARE * HALF_HOUR_MS;
}

/** Whether a half hour is full by a capacity that is in doubt, so that QueriesRunning is worth reading. */
export function isCapacityInDoubt(compute: Compute): boolean {
  return compute.points.some((point) => isFullHalfHour(point, compute) === 'perhaps');
}

/** Adds the newest half hour, if it is full by a capacity that is in doubt. A rolling sum adds only its new minutes. */
export function withDoubtfulSpend(before: SqlBudget['doubtfulSpend'], compute: Compute): SqlBudget['doubtfulSpend'] {
  const point = compute.points.at(-1);
  const { rpuSeconds = 0, until = 0 } = before ?? {};
  if (!point || point.until <= until || isFullHalfHour(point, compute) !== 'perhaps') return before;
  const share = Math.min(1, (point.until - until) / HALF_HOUR_MS);
  return { rpuSeconds: rpuSeconds + share * point.rpuSeconds, until: point.until };
}

/** Whether the time that the point at this index speaks for was billed throughout. */
function busyAtPoint(compute: Compute, index: number): Busy | undefined {
  const { points, capacity } = compute;
  const point = points[index];
  if (!point) return undefined;
  const { until, isHalfHourly } = point;
  const full = isFullHalfHour(point, compute);
  if (full === 'yes' || (full === 'perhaps' && ranQueriesThroughout(point, compute))) return { until, isLevel: false };

  const run = runEndingAt(points, index, isHalfHourly ? 2 : STEADY_MINUTES);
  const mayBeMinutes = !isHalfHourly && !capacity.isRolling;
  const isLevel = run && (areLevelHalfHours(run, capacity) || (mayBeMinutes && areFullMinutes(run, capacity)));
  return isLevel ? { until, isLevel } : undefined;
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
  return busy.isLevel && isOurs ? undefined : { ...busy, until: Math.min(busy.until, now) };
}

/** The span in which looks are shown to have been free, if the workgroup is busy. For a command, which has no stored state. */
export function freeSpan(
  metrics: ComputeMetrics,
  baseRpu: number | undefined,
  now: Instant,
): { from: Instant; until: Instant } | undefined {
  const points = computePointsOf(metrics);
  const capacity = capacityOf(learnFrom(points, {}, baseRpu, now), { baseRpu }, now);
  const busy = busyNow({ points, capacity }, [], now);
  return busy && { from: busy.until - HALF_HOUR_MS - PROOF_MS, until: busy.until - PROOF_MS };
}

/**
 * Looks at even gaps of up to half an hour could keep a rolling sum level for ever, so the last of each hour is left
 * out. Which one goes by the clock, so that two stages cannot take turns.
 */
export function couldKeepSumLevel({ isLevel }: Busy, gapsMs: number[], now: Instant): boolean {
  const isLastOfHour = (gapMs: number) =>
    gapMs < HALF_HOUR_MS + 2 * MINUTE_MS && now % HOUR_MS >= HOUR_MS - (isHalfHour(gapMs) ? HALF_HOUR_MS : gapMs);
  return isLevel && gapsMs.some(isLastOfHour);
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
): Record<'unsettled' | 'paid' | 'doubtful', Instant[]> {
  const points = looks.length > 0 ? compute.points : [];
  const ends = points.flatMap((_, index) => busyAtPoint(compute, index)?.until ?? []);
  const isBusyAfter = (at: Instant) => ends.some((until) => until > at && until - at <= HALF_HOUR_MS + MINUTE_MS);
  const isProven = (at: Instant) =>
    ends.some((until) => until >= at + PROOF_MS && until < at + PROOF_MS + HALF_HOUR_MS);
  const newestAt = points.at(-1)?.at ?? 0;
  const isKnown = (at: Instant) => now - at > PROOF_MS + LONGEST_WAIT_MS || newestAt >= at + PROOF_MS;
  const open = looks.filter((at) => !isProven(at));
  return {
    unsettled: open.filter((at) => !isKnown(at)),
    paid: open.filter((at) => isKnown(at) && !isBusyAfter(at)),
    doubtful: open.filter((at) => isKnown(at) && isBusyAfter(at)),
  };
}
