import type { Settings } from '../config/settings.ts';
import type { Instant } from '../core/time.ts';
import { HALF_HOUR_MS } from '../patterns/arrivals.ts';
import { allowanceOf, withinDay, withLooksPaid, workloadOf } from './allowance.ts';
import { type Busy, busyNow, isCapacityInDoubt, settlePresumed } from './busy.ts';
import { capacityOf, learnFrom } from './capacity.ts';
import { type ComputeMetrics, computePointsOf } from './compute-points.ts';
import type { SqlDecisionInput } from './decide.ts';
import type { SqlBudget } from './sql-budget.ts';

type Spell = SqlBudget['busySpell'];

/** The busy spell that the newest point may belong to. A short break does not end one. */
function spellGoingOn({ busySpell }: SqlBudget, newestUntil: Instant, scheduleMs: number): Spell {
  return busySpell && newestUntil - busySpell.until <= scheduleMs + HALF_HOUR_MS ? busySpell : undefined;
}

/** A capacity becomes the spell's floor only once a look has added nothing to it. */
function spellWith(spell: Spell, { until, rpu }: Busy, wasLookFree: boolean): Spell {
  const floorRpu = wasLookFree && rpu ? Math.min(rpu, spell?.floorRpu ?? rpu) : spell?.floorRpu;
  return { since: spell?.since ?? until, until, floorRpu };
}

/** Takes in what the compute metrics say: the capacity, whether others keep the workgroup busy, and what our looks cost. */
export function takeCompute(
  before: SqlBudget,
  metrics: ComputeMetrics | undefined,
  { baseRpu, budget, scheduleMs }: { baseRpu?: number } & Pick<Settings, 'budget' | 'scheduleMs'>,
  now: Instant,
): Pick<SqlDecisionInput, 'sqlBudget' | 'allowance' | 'busy'> {
  const points = metrics ? computePointsOf(metrics) : [];
  const sized = { ...before, ...learnFrom(points, before, baseRpu, now) };
  const allowance = allowanceOf(budget, workloadOf(sized, baseRpu));
  const spell = spellGoingOn(before, points.at(-1)?.until ?? now, scheduleMs);
  const capacity = capacityOf(sized, { baseRpu, setRpu: budget.rpu, floorRpu: spell?.floorRpu }, now);
  const compute = { points, capacity, queriesRunning: metrics?.queriesRunning };
  const { free, unsettled, paid, doubtful } = settlePresumed(sized.presumedFree, compute, now);
  const busy = busyNow(compute, [...sized.paid, ...paid], now);
  const isOpening = sized.spentThrough === undefined;
  const sqlBudget: SqlBudget = {
    ...(paid.length > 0 || isOpening ? withLooksPaid(sized, paid, allowance, now) : sized),
    presumedFree: unsettled,
    misjudged: withinDay([...sized.misjudged, ...paid], now),
    doubtful: withinDay([...(sized.doubtful ?? []), ...doubtful], now),
    busySpell: busy ? spellWith(spell, busy, free.length > 0) : before.busySpell,
    isCapacityInDoubt: metrics ? isCapacityInDoubt(compute) : sized.isCapacityInDoubt,
  };
  return { sqlBudget, allowance, busy };
}
