// ComputeSeconds beside ComputeCapacity. AWS's pages give the first as each minute's, as a point every half hour, and
// as a rolling sum of 30 minutes. They do not say whether the second, an average, takes in the time spent idle.

import type { FreeMetrics } from '../core/facts.ts';
import { type Instant, MINUTE_MS } from '../core/time.ts';
import { HALF_HOUR_MS } from '../patterns/arrivals.ts';
import { sum } from '../patterns/sorted.ts';

export const HALF_HOUR_SECONDS = 30 * 60;

export type ComputeMetrics = Pick<FreeMetrics, 'computeSeconds' | 'computeCapacity' | 'queriesRunning'>;

export interface ComputePoint {
  /** CloudWatch dates a point from the start of its period. */
  at: Instant;
  until: Instant;
  isHalfHourly: boolean;
  rpuSeconds: number;
  /** What ComputeCapacity gave for that period, which may be a figure for each of its minutes. */
  rpus: number[];
  rpu?: number;
}

/** Both metrics are read with a period of a minute. */
export function minutesOf({ at, until }: Pick<ComputePoint, 'at' | 'until'>): Instant[] {
  return Array.from({ length: (until - at) / MINUTE_MS }, (_, index) => at + index * MINUTE_MS);
}

export function computePointsOf({ computeSeconds, computeCapacity }: ComputeMetrics): ComputePoint[] {
  // The two metrics need not become readable together.
  const capacityUntil = computeCapacity.at(-1)?.at ?? Infinity;
  const ready = computeSeconds.filter(({ at, value }) => at <= capacityUntil || value === 0);
  const capacityAt = new Map(computeCapacity.map(({ at, value }) => [at, value]));
  return ready.map(({ at, value }, index) => {
    const neighbours = [ready[index - 1], ready[index + 1]];
    const isHalfHourly = neighbours.every((other) => !other || Math.abs(other.at - at) >= HALF_HOUR_MS);
    const until = at + (isHalfHourly ? HALF_HOUR_MS : MINUTE_MS);
    const rpus = minutesOf({ at, until }).flatMap((minute) => capacityAt.get(minute) ?? []);
    return {
      at,
      until,
      isHalfHourly,
      rpuSeconds: value,
      rpus,
      rpu: rpus.length > 0 ? sum(rpus) / rpus.length : undefined,
    };
  });
}

/** So many points up to the one at this index, unless one of them is missing. */
export function runEndingAt(points: ComputePoint[], index: number, count: number): ComputePoint[] | undefined {
  const run = points.slice(Math.max(0, index + 1 - count), index + 1);
  const isWhole = run.length === count && run.every(({ at }, each) => each === 0 || at === run[each - 1]?.until);
  return isWhole ? run : undefined;
}
