// Tells whether others keep a workgroup billed, so that a look adds nothing.
// AWS's pages give ComputeSeconds as each minute's, as a point every half hour, and as a rolling sum of 30 minutes.
// Both signs here mean a busy workgroup under all three, and the monitor's own looks must pass for neither.

import type { FreeMetrics, MetricPoint } from '../core/facts.ts';
import { DAY_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import type { SqlBudget } from './sql-budget.ts';

const FULL_SHARE = 0.95;
const HALF_HOUR_MINUTES = 30;
/** Longer than one look stays in a rolling sum. */
const STEADY_MINUTES = 35;
/** How late a point may become readable. */
export const LONGEST_METRIC_DELAY_MS = 20 * MINUTE_MS;
const LONGEST_WAIT_MS = HALF_HOUR_MINUTES * MINUTE_MS + LONGEST_METRIC_DELAY_MS;
const CAPACITY_KEPT_MS = 7 * DAY_MS;

type ComputeMetrics = Pick<FreeMetrics, 'computeSeconds' | 'computeCapacity'>;

/** From when the workgroup's billed seconds are read: far enough back to settle a look that was taken as free. */
export function computeWindowStart({ presumedFree }: SqlBudget, now: Instant): Instant {
  return Math.max(now - DAY_MS, Math.min(now, presumedFree[0] ?? now) - LONGEST_WAIT_MS - STEADY_MINUTES * MINUTE_MS);
}

/** The end of the time that the point at this index speaks for, if that time was billed throughout. */
function billedUntil(
  { computeSeconds, computeCapacity }: ComputeMetrics,
  index: number,
  rpu: number,
  paid: Instant[] = [],
): Instant | undefined {
  const { at, value } = computeSeconds[index] as MetricPoint;
  const highestRpu = Math.max(rpu, ...computeCapacity.map((each) => each.value));
  if (value >= FULL_SHARE * highestRpu * 60 * HALF_HOUR_MINUTES) {
    const gapMs = at - (computeSeconds[index - 1]?.at ?? 0);
    // CloudWatch dates a point from the start of its period.
    return at + (gapMs >= HALF_HOUR_MINUTES * MINUTE_MS ? HALF_HOUR_MINUTES : 1) * MINUTE_MS;
  }
  // A full minute, and no more. In a rolling sum, each look would come on top of it.
  const isOneMinute = (point: MetricPoint) =>
    [rpu, computeCapacity.find((each) => each.at === point.at)?.value ?? rpu].some(
      (each) => Math.abs(point.value / (each * 60) - 1) <= 1 - FULL_SHARE,
    );
  const recent = computeSeconds.slice(Math.max(0, index + 1 - STEADY_MINUTES), index + 1);
  const isUnbroken = recent[0]?.at === at - (STEADY_MINUTES - 1) * MINUTE_MS;
  // But a look that comes just as the one before drops out of a rolling sum leaves it level.
  const isOurs = paid.some(
    (look) =>
      at - look < STEADY_MINUTES * MINUTE_MS &&
      paid.some((before) => Math.abs((look - before) / MINUTE_MS - HALF_HOUR_MINUTES) < 2),
  );
  return isUnbroken && !isOurs && recent.every(isOneMinute) ? at + MINUTE_MS : undefined;
}

/** Up to when the workgroup is known to have been busy, if the newest points say that it is. */
export function busyUntil(metrics: ComputeMetrics, rpu: number, now: Instant, paid?: Instant[]): Instant | undefined {
  const { length } = metrics.computeSeconds;
  // The newest minute may not be whole yet.
  const isUnfinished = (metrics.computeSeconds.at(-1)?.at ?? 0) > now - 2 * MINUTE_MS;
  const index = length - (isUnfinished ? 2 : 1);
  const until = index < 0 ? undefined : billedUntil(metrics, index, rpu, paid);
  return until !== undefined && now - until < LONGEST_WAIT_MS ? Math.min(until, now) : undefined;
}

/** Every stage keeps off the workgroup for the last five minutes of each hour. If their looks were filling it, that shows. */
export function isHandsOff(now: Instant): boolean {
  return Math.floor(now / MINUTE_MS) % 60 >= 55;
}

/** The metrics run behind, so the last look of a busy spell may have been paid after all. Gives each look's outcome, once known. */
export function settlePresumed(
  looks: Instant[],
  metrics: ComputeMetrics,
  rpu: number,
  now: Instant,
): { unsettled: Instant[]; paid: Instant[] } {
  const ends =
    looks.length > 0 ? metrics.computeSeconds.flatMap((_, index) => billedUntil(metrics, index, rpu) ?? []) : [];
  // A look fills a minute, and the point after that minute shows whether others went on.
  const open = looks.filter(
    (at) => !ends.some((until) => until > at && until - at <= (HALF_HOUR_MINUTES + 1) * MINUTE_MS),
  );
  const newestAt = metrics.computeSeconds.at(-1)?.at ?? 0;
  const isKnown = (at: Instant) => now - at > LONGEST_WAIT_MS || newestAt > at + MINUTE_MS;
  return { unsettled: open.filter((at) => !isKnown(at)), paid: open.filter(isKnown) };
}

/** The highest of a week, since an average over idle time would make looks seem cheap. */
export function capacitySeen(
  { seenCapacity }: SqlBudget,
  { computeCapacity }: ComputeMetrics,
  now: Instant,
): SqlBudget['seenCapacity'] {
  const rpu = Math.ceil(Math.max(0, ...computeCapacity.map(({ value }) => value)));
  const stands = seenCapacity && seenCapacity.rpu > rpu && now - seenCapacity.at < CAPACITY_KEPT_MS;
  return rpu === 0 || stands ? seenCapacity : { rpu, at: now };
}
