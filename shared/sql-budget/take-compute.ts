import type { Settings } from '../config/settings.ts';
import type { Instant } from '../core/time.ts';
import { HALF_HOUR_MS } from '../patterns/arrivals.ts';
import { allowanceOf, doesSpellPayForLook, withinDay, withLooksPaid, withRate, workloadOf } from './allowance.ts';
import { type Busy, busyNow, isCapacityInDoubt, settlePresumed, withDoubtfulSpend } from './busy.ts';
import { capacityOf, capacitySeen, learnFrom } from './capacity.ts';
import { type ComputeMetrics, computePointsOf } from './compute-points.ts';
import type { SqlDecisionInput } from './decide.ts';
import type { SqlBudget } from './sql-budget.ts';

/** A short break does not end a busy spell. */
function spellWith({ busySpell }: SqlBudget, { until }: Busy, scheduleMs: number): SqlBudget['busySpell'] {
  const goesOn = busySpell && until - busySpell.until <= scheduleMs + HALF_HOUR_MS;
  return { since: goesOn ? busySpell.since : until, until };
}

/** Takes in what the compute metrics say: the capacity, whether others keep the workgroup busy, and what our looks cost. */
export function takeCompute(
  before: SqlBudget,
  metrics: ComputeMetrics | undefined,
  { baseRpu, budget, scheduleMs }: { baseRpu?: number } & Pick<Settings, 'budget' | 'scheduleMs'>,
  now: Instant,
): Pick<SqlDecisionInput, 'sqlBudget' | 'allowance' | 'busy'> {
  const { computeSeconds = [], computeCapacity = [], queriesRunning } = metrics ?? {};
  const points = computePointsOf({ computeSeconds, computeCapacity });
  const computeShown = learnFrom(points, before.computeShown ?? {}, baseRpu, now);
  const compute = { points, queriesRunning, capacity: capacityOf(computeShown, { baseRpu, setRpu: budget.rpu }, now) };

  // Metrics that cannot be read show nothing, so a look waits for as long as they would still reach back to it.
  const waiting = metrics ? [] : withinDay(before.presumedFree, now);
  const due = before.presumedFree.filter((at) => !waiting.includes(at));
  const { unsettled, paid, doubtful } = settlePresumed(due, compute, now);
  const busy = busyNow(compute, [...before.paid, ...paid], now);

  const seenCapacity = capacitySeen(before, { computeCapacity, points, isBusy: busy !== undefined }, now);
  const allowance = allowanceOf(budget, workloadOf({ ...before, seenCapacity }, baseRpu));
  const account = withRate(before, allowance, now);
  const isOpening = account.spentThrough === undefined;
  const isWaived = !isOpening && doesSpellPayForLook(account, allowance);
  const debited = paid.length > 0 || isOpening ? withLooksPaid(account, paid, allowance, now, isWaived) : account;
  const sqlBudget: SqlBudget = {
    ...debited,
    seenCapacity,
    computeShown,
    presumedFree: [...unsettled, ...waiting],
    misjudged: withinDay([...before.misjudged, ...paid], now),
    doubtful: withinDay([...(before.doubtful ?? []), ...doubtful], now),
    busySpell: busy ? spellWith(before, busy, scheduleMs) : before.busySpell,
    doubtfulSpend: withDoubtfulSpend(before.doubtfulSpend, compute),
    isCapacityInDoubt: metrics ? isCapacityInDoubt(compute) : before.isCapacityInDoubt,
  };
  return { sqlBudget, allowance, busy };
}
