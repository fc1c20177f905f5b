// How many paid looks a workgroup gets, and how many it has left.

import type { BudgetSettings } from '../config/settings.ts';
import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import type { SqlBudget } from './sql-budget.ts';

/** Assumed while nothing gives a workgroup's capacity: AWS's default, and a dear one. */
const DEFAULT_RPU = 128;
export const DEFAULT_LOOKS_PER_DAY = 12;
const DEFAULT_USD_PER_DAY = 1;
const SHARE_OF_OWN_SPENDING = 0.1;
const CARRY_OVER_MS = 7 * DAY_MS;
/** However small the default budget, a new warehouse starts with enough for its first look and two suspicions. */
const FIRST_LOOKS = 3;
/** A place each for a routine look, a suspicion and the look that ends a busy spell. */
const LEAST_LIMIT_WITH_SPARE_PLACE = 3;

export interface Allowance {
  rpu: number;
  usdPerLook: number;
  /** On average. It may be a fraction. */
  perDay: number;
  /** With those that a tenth of its other work pays for, which a limit in dollars does not allow. */
  mostPerDay: number;
  /** What the dollars alone would buy. */
  affordablePerDay: number;
  /** The most in any 24 hours, by the limits that the user has set. */
  mostInDay: number;
}

/** What is known of a workgroup's size and use. */
export interface Workload {
  rpu?: number;
  /** By ComputeCapacity, for a workgroup that reports none. */
  seenRpu?: number;
  /** For how many minutes a day its own loads keep it billed. */
  loadMinutesPerDay?: number;
}

export function workloadOf({ seenCapacity, loadTime }: SqlBudget, baseRpu: number | undefined): Workload {
  return { rpu: baseRpu, seenRpu: seenCapacity?.rpu, loadMinutesPerDay: loadTime?.minutesPerDay };
}

/** A look bills a minute, so a tenth of the workgroup's own minutes is a tenth of its spending, whatever its capacity. */
export function allowanceOf(budget: BudgetSettings, workload: Workload): Allowance {
  const { rpu = budget.rpu ?? workload.seenRpu ?? DEFAULT_RPU, loadMinutesPerDay = 0 } = workload;
  const usdPerLook = (rpu * budget.usdPerRpuHour) / 60;
  const bought = (usd: number) => Math.round((usd / usdPerLook) * 1e6) / 1e6;
  const setInUsd = budget.usdPerDay === undefined ? undefined : bought(budget.usdPerDay);
  const affordablePerDay = setInUsd ?? Math.max(bought(DEFAULT_USD_PER_DAY), SHARE_OF_OWN_SPENDING * loadMinutesPerDay);
  // A limit below the price of one look is kept over several days.
  const mostInDay = Math.min(budget.looksPerDay ?? Infinity, Math.max(1, Math.floor(setInUsd ?? Infinity)));
  const perDay = Math.min(budget.looksPerDay ?? DEFAULT_LOOKS_PER_DAY, affordablePerDay, mostInDay);
  const mostPerDay = setInUsd === undefined ? (budget.looksPerDay ?? DEFAULT_LOOKS_PER_DAY) : perDay;
  return { rpu, usdPerLook, perDay, mostPerDay, affordablePerDay, mostInDay };
}

export function withinDay(looks: Instant[], now: Instant): Instant[] {
  return looks.filter((at) => now - at < DAY_MS);
}

function isLimitBelowOneLook({ mostInDay, perDay }: Allowance): boolean {
  return mostInDay === 1 && perDay < 1;
}

/** The most that can be saved up. */
function mostSaved({ perDay }: Allowance): number {
  return Math.max(1, (perDay * CARRY_OVER_MS) / DAY_MS);
}

/** The looks that have been earned and not spent. It is negative after looks that only later turned out to be paid. */
export function looksSaved({ spentThrough, paid }: SqlBudget, allowance: Allowance, now: Instant): number {
  const { perDay } = allowance;
  const firstLooks = isLimitBelowOneLook(allowance) ? 1 : Math.max(FIRST_LOOKS, perDay);
  if (spentThrough === undefined) return firstLooks - withinDay(paid, now).length;
  return Math.min(mostSaved(allowance), ((now - spentThrough) / DAY_MS) * perDay);
}

/** The looks that the user's own limits still allow. One that was taken as free counts until it is shown to have been. */
export function looksWithinLimit(sqlBudget: SqlBudget, allowance: Allowance, now: Instant): number {
  const { paid, doubtful = [], presumedFree } = sqlBudget;
  const inDay = allowance.mostInDay - withinDay([...paid, ...doubtful], now).length;
  const room = isLimitBelowOneLook(allowance) ? Math.min(inDay, looksSaved(sqlBudget, allowance, now)) : inDay;
  return room - presumedFree.length;
}

/**
 * Any free look may turn out to be paid, so paid looks leave it a place within a limit that is set.
 * A smaller limit would then have no place for a suspicion, so it keeps one only while a busy spell is likely.
 */
function placesKeptForFreeLooks({ busySpell }: SqlBudget, { mostInDay }: Allowance, now: Instant): number {
  const wasBusy = busySpell !== undefined && now - busySpell.until < DAY_MS;
  return Number(mostInDay >= LEAST_LIMIT_WITH_SPARE_PLACE || (mostInDay > 1 && wasBusy));
}

/** The paid looks that could be taken now. */
export function looksInHand(sqlBudget: SqlBudget, allowance: Allowance, now: Instant): number {
  const room = looksWithinLimit(sqlBudget, allowance, now) - placesKeptForFreeLooks(sqlBudget, allowance, now);
  return Math.min(looksSaved(sqlBudget, allowance, now), room);
}

/** The most paid looks that could ever be in hand. No rule may wait for more. */
export function mostLooksInHand(allowance: Allowance): number {
  const { mostInDay } = allowance;
  return Math.min(mostSaved(allowance), mostInDay - Number(mostInDay >= LEAST_LIMIT_WITH_SPARE_PLACE));
}

/**
 * Whether a tenth of the last busy spell would buy the look that ended it, and a day's looks too. The default budget
 * allows that, and else a workgroup that is busy by day would have no look left for a failure at night.
 */
export function doesSpellPayForLook({ busySpell, misjudged }: SqlBudget, { perDay, mostPerDay }: Allowance): boolean {
  if (!busySpell) return false;
  const earned = (SHARE_OF_OWN_SPENDING * (busySpell.until - busySpell.since)) / MINUTE_MS;
  return earned >= perDay + 1 && perDay + misjudged.length + 1 <= mostPerDay;
}

/**
 * A workgroup that zero-ETL keeps busy and that scales has the same sums as an idle one with a few large queries. A look
 * is free in the first, and within a tenth of the spending in the second. It leaves room for the looks that are earned.
 */
export function doesDoubtfulSpendPayForLook(
  { doubtfulSpend, paid }: SqlBudget,
  allowance: Allowance,
  now: Instant,
): boolean {
  const { rpu, perDay, mostPerDay } = allowance;
  const { rpuSeconds = 0, until = 0 } = doubtfulSpend ?? {};
  const mayBeBusy = now - until < HOUR_MS;
  return (
    mayBeBusy &&
    SHARE_OF_OWN_SPENDING * rpuSeconds >= rpu * 60 &&
    withinDay(paid, now).length + 1 + perDay <= mostPerDay
  );
}

/** A debt is of so many looks, and must not grow when the budget is raised. */
export function withRate(sqlBudget: SqlBudget, { perDay }: Allowance, now: Instant): SqlBudget {
  const { spentThrough = now, earnedPerDay = perDay } = sqlBudget;
  const owed = spentThrough > now && { spentThrough: Math.round(now + ((spentThrough - now) * earnedPerDay) / perDay) };
  return { ...sqlBudget, ...owed, earnedPerDay: perDay };
}

/**
 * Debits these looks. The account is opened once SQL has shown what the workgroup earns, or its first looks are spent.
 * Looks that are waived count as paid, and take none of the saved ones.
 */
export function withLooksPaid(
  sqlBudget: SqlBudget,
  looks: Instant[],
  allowance: Allowance,
  now: Instant,
  isWaived = false,
): SqlBudget {
  const paid = withinDay([...sqlBudget.paid, ...looks], now);
  if (isWaived) return { ...sqlBudget, paid };
  const left = looksSaved(sqlBudget, allowance, now) - looks.length;
  const isOpen = sqlBudget.spentThrough !== undefined || sqlBudget.loadTime !== undefined || left < 1;
  const spentThrough = isOpen ? Math.round(now - (left / allowance.perDay) * DAY_MS) : undefined;
  return { ...sqlBudget, spentThrough, paid };
}
