// What is known of a workgroup's capacity, and how far ComputeCapacity can be taken at its word.
import { DAY_MS, type Instant } from '../core/time.ts';
import { type ComputePoint, HALF_HOUR_SECONDS, runEndingAt } from './compute-points.ts';
import type { SqlBudget } from './sql-budget.ts';

export const LEAST_RPU = 4;
const RPU_STEP = 8;
const KEPT_MS = 7 * DAY_MS;
/** One odd point, such as two that fell into the same minute, shows nothing. */
const MINUTES_TO_SHOW = 5;

export interface Capacity {
  /** AWS gives none with AI-driven scaling. */
  baseRpu?: number;
  /** The setting `budget.rpu`. */
  setRpu?: number;
  /** The highest ComputeCapacity of a week. */
  seenRpu?: number;
  /** The capacity at which the present busy spell has been shown to run without a break. */
  floorRpu?: number;
  /** Whether ComputeCapacity has been shown to leave out idle time. If it did not, any half hour would be full by its own figure. */
  omitsIdleTime?: boolean;
  /** Whether ComputeSeconds has been shown to be a rolling sum. */
  isRolling?: boolean;
}

type Learned = Pick<SqlBudget, 'seenCapacity' | 'capacityOmitsIdleTime' | 'seenRollingAt'>;

/** Whether a workgroup can run at this capacity. An average mostly falls between those. */
export function isOffered(rpu: number): boolean {
  return rpu === LEAST_RPU || (rpu > 0 && rpu % RPU_STEP === 0);
}

/** The highest of a week, since an average over idle time would make looks seem cheap. */
function highestSeen({ seenCapacity }: Learned, points: ComputePoint[], now: Instant): Learned['seenCapacity'] {
  const rpu = Math.ceil(Math.max(0, ...points.flatMap(({ rpus }) => rpus)));
  const stands = seenCapacity && seenCapacity.rpu > rpu && now - seenCapacity.at < KEPT_MS;
  return rpu === 0 || stands ? seenCapacity : { rpu, at: now };
}

/** Notes what these points show of the capacity, and of how AWS reckons the two metrics. */
export function learnFrom(points: ComputePoint[], before: Learned, baseRpu: number | undefined, now: Instant): Learned {
  function isShown(isSign: (point: ComputePoint, rpu: number) => boolean): boolean {
    const signs = points.filter((point) => point.rpuSeconds > 0 && point.rpu && isSign(point, lowestRpu(point)));
    return signs.some((point, index) => point.isHalfHourly || runEndingAt(signs, index, MINUTES_TO_SHOW));
  }
  const isMostlyIdle = ({ rpuSeconds }: ComputePoint, rpu: number) =>
    rpu >= LEAST_RPU && rpuSeconds < (rpu * HALF_HOUR_SECONDS) / 4;
  const isOverAMinute = ({ rpuSeconds, isHalfHourly }: ComputePoint, rpu: number) =>
    !isHalfHourly && rpuSeconds > Math.max(rpu, baseRpu ?? 0) * 90;
  return {
    seenCapacity: highestSeen(before, points, now),
    capacityOmitsIdleTime: before.capacityOmitsIdleTime || isShown(isMostlyIdle),
    seenRollingAt: isShown(isOverAMinute) ? now : before.seenRollingAt,
  };
}

function lowestRpu({ rpus }: ComputePoint): number {
  return Math.min(...rpus.filter((rpu) => rpu > 0));
}

export function capacityOf(
  { seenCapacity, capacityOmitsIdleTime, seenRollingAt = -Infinity }: Learned,
  known: Pick<Capacity, 'baseRpu' | 'setRpu' | 'floorRpu'>,
  now: Instant,
): Capacity {
  const isRolling = now - seenRollingAt < KEPT_MS;
  return { ...known, seenRpu: seenCapacity?.rpu, omitsIdleTime: capacityOmitsIdleTime, isRolling };
}
