// Days of a workgroup's compute metrics, minute by minute, with the decision on SQL taken at each tick.
import { MINUTE_MS } from '../../shared/core/time.ts';
import { sum } from '../../shared/patterns/sorted.ts';
import { computeWindowStart } from '../../shared/sql-budget/busy.ts';
import { decideOnSql } from '../../shared/sql-budget/decide.ts';
import { debit } from '../../shared/sql-budget/outcome.ts';
import { NEW_SQL_BUDGET, type SqlBudget } from '../../shared/sql-budget/sql-budget.ts';
import { takeCompute } from '../../shared/sql-budget/take-compute.ts';

const START = Date.parse('2026-12-15T00:00:00Z');
export const DAY = 1440;

/** For each reading of ComputeSeconds: a point's first minute and its length, and the minutes between points. */
export const READINGS = { 'each-minute': [0, 1, 1], 'half-hourly': [0, 30, 30], rolling: [-29, 30, 1] };

export interface Days {
  reading: string;
  /** The capacity at which others' work runs in this minute, or 0. */
  rpuAt: (minute: number) => number;
  days?: number;
  baseRpu?: number;
  isBaseReported?: boolean;
  countsIdleTime?: boolean;
  /** Whether that work shows in QueriesRunning. */
  isQueryAt?: (minute: number) => boolean;
  lateMinutes?: number;
  tickMinutes?: number;
  budget?: object;
  isUnreadAt?: (minute: number) => boolean;
  isSuspiciousAt?: (minute: number) => boolean;
}

/** The minutes of the looks, by whether they truly added to the bill, and of those that were decided on as paid. */
export function looksOver(given: Days) {
  const { reading, rpuAt, days = 2, baseRpu = 128, lateMinutes = 4, tickMinutes = 5, isQueryAt = () => true } = given;
  const [first, length, step] = READINGS[reading];
  const looks = new Set<number>();
  const billedRpu = (minute: number) => rpuAt(minute) || (looks.has(minute) ? baseRpu : 0);
  const points = new Map();
  function pointAt(minute: number) {
    if (points.has(minute)) return points.get(minute);
    const rpus = Array.from({ length }, (_, each) => billedRpu(minute + first + each)).filter(Boolean);
    const average = given.countsIdleTime ? Math.ceil(sum(rpus) / length) : sum(rpus) / (rpus.length || 1);
    const at = START + minute * MINUTE_MS;
    return points.set(minute, { seconds: { at, value: sum(rpus) * 60 }, rpu: { at, value: average } }).get(minute);
  }
  function metricsAt(tick: number, sqlBudget: SqlBudget) {
    const from = (computeWindowStart(sqlBudget, START + tick * MINUTE_MS) - START) / MINUTE_MS;
    const minutes = Array.from({ length: tick - lateMinutes - from }, (_, index) => from + index);
    const ready = minutes.filter((minute) => minute % step === 0 && minute + step <= tick - lateMinutes).map(pointAt);
    const running = minutes.filter((minute) => looks.has(minute) || (rpuAt(minute) && isQueryAt(minute)));
    return {
      computeSeconds: ready.map(({ seconds }) => seconds),
      computeCapacity: ready.map(({ rpu }) => rpu),
      queriesRunning: sqlBudget.isCapacityInDoubt
        ? running.map((each) => ({ at: START + each * MINUTE_MS, value: 1 }))
        : [],
    };
  }

  const workgroup = {
    baseRpu: given.isBaseReported ? baseRpu : undefined,
    budget: { usdPerRpuHour: 0.375, ...given.budget },
    scheduleMs: tickMinutes * MINUTE_MS,
  };
  const chosen: number[] = [];
  let sqlBudget: SqlBudget = { ...NEW_SQL_BUDGET, loadTime: { minutesPerDay: 0, asOf: START } };
  let answeredAt: number | undefined;
  for (let tick = 0; tick < days * DAY; tick += tickMinutes) {
    const now = START + tick * MINUTE_MS;
    const input = {
      ...takeCompute(sqlBudget, given.isUnreadAt?.(tick) ? undefined : metricsAt(tick, sqlBudget), workgroup, now),
      ...{ now, answeredAt, scheduleMs: workgroup.scheduleMs, hasDelivery: true, deliveriesPerDay: 24 },
      ...{ provisioned: false, isUnwatched: false, partlyBlind: false },
      suspicions: given.isSuspiciousAt?.(tick) ? [{ topic: 'failed loads', since: now, why: 'a load failed' }] : [],
    };
    const decision = decideOnSql(input);
    sqlBudget = { ...debit(input, decision), unanswered: 0 };
    if (decision.look === 'no') continue;
    looks.add(tick);
    answeredAt = now;
    if (decision.look === 'paid') chosen.push(tick);
  }
  return { free: [...looks].filter(rpuAt), paid: [...looks].filter((minute) => !rpuAt(minute)), chosen };
}
