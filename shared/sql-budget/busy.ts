import type { MetricPoint } from '../core/facts.ts';
import { DAY_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { withinDay } from './allowance.ts';
import type { SqlBudget } from './sql-budget.ts';

/** How long a metric's point may take to become readable. */
export const METRIC_DELAY_MS = 5 * MINUTE_MS;
const BUSY_MINUTES = 15;
const COMPUTE_WINDOW_MS = 30 * MINUTE_MS;
const FULL_SHARE = 0.95;

/** From when the workgroup's billed seconds are read: far enough back to settle every look taken on trust. */
export function computeWindowStart({ presumedFree }: SqlBudget, now: Instant): Instant {
  return Math.max(now - DAY_MS, Math.min(now - COMPUTE_WINDOW_MS, (presumedFree[0] ?? now) - 2 * MINUTE_MS));
}

function wasFull(computeSeconds: MetricPoint[], baseRpu: number, from: Instant, minutes: number): boolean {
  const first = Math.floor(from / MINUTE_MS) * MINUTE_MS;
  const inSpan = computeSeconds.filter(({ at }) => at >= first && at < first + minutes * MINUTE_MS);
  return inSpan.filter(({ value }) => value >= FULL_SHARE * baseRpu * 60).length >= minutes;
}

/** Billed for every second of a quarter of an hour. A monitor's looks fill only one minute in five. */
export function isBusy(computeSeconds: MetricPoint[], baseRpu: number, now: Instant): boolean {
  const newest = computeSeconds.at(-1)?.at ?? 0;
  if (now - newest > METRIC_DELAY_MS + 2 * MINUTE_MS) return false;
  // The newest minute may not be over yet.
  return wasFull(computeSeconds, baseRpu, newest - BUSY_MINUTES * MINUTE_MS, BUSY_MINUTES);
}

/**
 * Every stage keeps off the workgroup for the same five minutes of each half hour. If their looks were filling a gap
 * in other people's work, the gap shows then.
 */
export function isHandsOff(now: Instant): boolean {
  return Math.floor(now / MINUTE_MS) % 30 >= 25;
}

/** The metrics run behind, so the last look of a busy spell may have been paid after all. This debits it. */
export function debitPresumedFree(
  sqlBudget: SqlBudget,
  computeSeconds: MetricPoint[],
  baseRpu: number,
  now: Instant,
): SqlBudget {
  const due = sqlBudget.presumedFree.filter((at) => now - at > METRIC_DELAY_MS + 3 * MINUTE_MS);
  const paid = due.filter((at) => !wasFull(computeSeconds, baseRpu, at - MINUTE_MS, 3));
  return {
    ...sqlBudget,
    presumedFree: sqlBudget.presumedFree.filter((at) => !due.includes(at)),
    misjudged: withinDay([...sqlBudget.misjudged, ...paid], now),
    paid: withinDay([...sqlBudget.paid, ...paid], now),
  };
}
