// What is known of a workgroup's capacity, and how far ComputeCapacity can be taken at its word.
import type { MetricPoint } from '../core/facts.ts';
import { DAY_MS, type Instant } from '../core/time.ts';
import { type ComputePoint, HALF_HOUR_SECONDS, minutesOf, runEndingAt } from './compute-points.ts';
import type { SqlBudget } from './sql-budget.ts';

const RPU_STEP = 8;
/** It is offered only as a base capacity that AWS reports. */
export const SMALLEST_RPU = 4;
const KEPT_MS = 7 * DAY_MS;
/** One odd point, such as two that fell into the same minute, shows nothing. */
const MINUTES_TO_SHOW = 5;

export interface Capacity {
  /** AWS gives none with AI-driven scaling. */
  baseRpu?: number;
  /** The setting `budget.rpu`. */
  setRpu?: number;
  /** Whether ComputeCapacity has been shown to leave out idle time. If it did not, any half hour would be full by its own figure. */
  omitsIdleTime?: boolean;
  /** Whether ComputeSeconds has been shown to be a rolling sum. */
  isRolling?: boolean;
}

type Shown = NonNullable<SqlBudget['computeShown']>;

/** Whether the workgroup can run at this capacity. An average mostly falls between those. */
export function canRunAt(rpu: number, baseRpu?: number): boolean {
  return rpu === baseRpu || (rpu > (baseRpu ?? 0) && rpu % RPU_STEP === 0);
}

function lowestRpu({ rpus }: ComputePoint): number {
  return Math.min(...rpus.filter((rpu) => rpu > 0));
}

/** No average over idle time would give this capacity beside so little use. */
function isMostlyIdleAt(rpu: number, { rpuSeconds }: ComputePoint): boolean {
  return rpuSeconds < (rpu * HALF_HOUR_SECONDS) / 4;
}

/** Looks are priced at the highest capacity of a week. What may be an average over idle time would make them seem cheap. */
export function capacitySeen(
  { seenCapacity }: SqlBudget,
  { computeCapacity, points, isBusy }: { computeCapacity: MetricPoint[]; points: ComputePoint[]; isBusy: boolean },
  now: Instant,
): SqlBudget['seenCapacity'] {
  const pointAt = new Map(points.flatMap((point) => minutesOf(point).map((minute) => [minute, point] as const)));
  function mayBeAverage({ at, value }: MetricPoint): boolean {
    const point = pointAt.get(at);
    return point !== undefined && !isMostlyIdleAt(value, point);
  }
  const real = computeCapacity.filter((each) => canRunAt(each.value) && (isBusy || !mayBeAverage(each)));
  const rpu = Math.max(0, ...real.map(({ value }) => value));
  const stands = seenCapacity && seenCapacity.rpu > rpu && now - seenCapacity.at < KEPT_MS;
  return rpu === 0 || stands ? seenCapacity : { rpu, at: now };
}

/** Notes what these points show of how AWS reckons the two metrics. */
export function learnFrom(points: ComputePoint[], before: Shown, baseRpu: number | undefined, now: Instant): Shown {
  function shownAt(isSign: (point: ComputePoint) => boolean): Instant | undefined {
    const signs = points.filter(isSign);
    const isShown = signs.some((point, index) => point.isHalfHourly || runEndingAt(signs, index, MINUTES_TO_SHOW));
    return isShown ? now : undefined;
  }
  const isReal = (point: ComputePoint) =>
    point.rpuSeconds > 0 && canRunAt(lowestRpu(point), baseRpu) && isMostlyIdleAt(lowestRpu(point), point);
  const isTooLow = (point: ComputePoint) =>
    lowestRpu(point) < (baseRpu ?? RPU_STEP) && !canRunAt(lowestRpu(point), SMALLEST_RPU);
  const isOverAMinute = ({ rpuSeconds, rpu = 0, isHalfHourly }: ComputePoint) =>
    !isHalfHourly && rpu > 0 && rpuSeconds > Math.max(rpu, baseRpu ?? 0) * 90;
  return {
    realCapacityAt: shownAt(isReal) ?? before.realCapacityAt,
    tooLowCapacityAt: shownAt(isTooLow) ?? before.tooLowCapacityAt,
    rollingSumAt: shownAt(isOverAMinute) ?? before.rollingSumAt,
  };
}

export function capacityOf(
  { realCapacityAt, tooLowCapacityAt, rollingSumAt }: Shown,
  stated: Pick<Capacity, 'baseRpu' | 'setRpu'>,
  now: Instant,
): Capacity {
  const isRecent = (at = -Infinity) => now - at < KEPT_MS;
  const omitsIdleTime = isRecent(realCapacityAt) && !isRecent(tooLowCapacityAt);
  return { ...stated, omitsIdleTime, isRolling: isRecent(rollingSumAt) };
}
