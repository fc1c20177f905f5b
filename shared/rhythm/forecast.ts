import { DAY_MS, type Instant, MINUTE_MS } from '../time.ts';
import { CELL_MS } from './arrivals.ts';
import type { Gap, History } from './history.ts';
import { chooseMargin, type Margin } from './margin.ts';
import { indexAbove, median, sample } from './sorted.ts';
import type { Clock } from './week.ts';

const LEAST_MARGIN_MS = 25 * MINUTE_MS;
/** The pace is a moving average over about this many gaps. */
const PACE_GAPS = 4;
/** One gap, such as an outage, counts as at most this many times the pace. */
const PACE_LIMIT = 6;

export interface Forecast {
  dueAt: Instant;
  marginMs: number;
  /** How it would have done on the history, in slowness and alerts together. Lower is better. */
  cost: number;
}

/** Expects the usual gap, as the clock measures it. */
export function forecastByGap({ gaps, last }: History, clock: Clock): Forecast {
  const lengthOn = (gap: Gap) => clock.read(gap.end) - clock.read(gap.start);
  const examples = sample(gaps);
  const usual = median(examples.map(lengthOn));
  const margin = chooseMargin(gaps, (gap) => lengthOn(gap) - usual, leastMargin(usual, gaps.length));
  const dueAfter = (time: Instant) => clock.when(clock.read(time) + usual + margin.size);
  return forecast(dueAfter(last), margin, median(examples.map((gap) => dueAfter(gap.start) - gap.end)));
}

/** For a feed that comes in spells: allows less while files come thick and fast, and more in a lull. */
export function forecastByPace({ gaps, last }: History, usualMs: number): Forecast {
  const unitMs = Math.max(usualMs, MINUTE_MS);
  const paces = [1];
  let pace = 1;
  for (const { start, end } of gaps) {
    pace += (Math.min((end - start) / unitMs, PACE_LIMIT * Math.max(1, pace)) - pace) / PACE_GAPS;
    paces.push(Math.max(1, pace));
  }
  const delayOf = (gap: Gap, index: number) => (gap.end - gap.start - usualMs) / (paces[index] ?? 1);
  const margin = chooseMargin(gaps, delayOf, leastMargin(usualMs, gaps.length));
  const pacesThen = sample(paces.slice(0, -1));
  const slacks = sample(gaps).map(
    (gap, index) => gap.start + usualMs + margin.size * (pacesThen[index] ?? 1) - gap.end,
  );
  return forecast(last + usualMs + margin.size * Math.max(1, pace), margin, median(slacks));
}

/**
 * Expects the next file at the time of day at which it came on recent days, which the clock has without days off.
 * Gives a forecast from a few days, which follows a drift, and one from many, which sees through jitter.
 */
export function forecastsBySlot(history: History, clock: Clock, slotGapMs: number): Forecast[] {
  const readings = history.arrivals.filter((time) => clock.read(time + 1) > clock.read(time)).map(clock.read);
  const oldest = readings[0] ?? Infinity;
  const gaps = history.gaps.filter((gap) => clock.read(gap.start) >= oldest + 2 * DAY_MS);
  if (gaps.length < 4) return [];

  const precedentsAfter = (time: Instant) => precedents(readings, clock.read(time), slotGapMs, 15);
  const past = gaps.map((gap) => precedentsAfter(gap.start));
  const next = precedentsAfter(history.last);
  return [5, 15].map((days) => {
    const delays = gaps.map((gap, index) => clock.read(gap.end) - median(past[index]?.slice(0, days) ?? []));
    const margin = chooseMargin(gaps, (_, index) => delays[index] ?? 0, leastMargin(slotGapMs, gaps.length));
    return forecast(clock.when(median(next.slice(0, days)) + margin.size), margin, margin.size - median(delays));
  });
}

/** When the next file would come if today went as each earlier day did, the latest day first. Never empty. */
function precedents(readings: number[], now: number, slotGapMs: number, days: number): number[] {
  // Looking from a little later keeps a file that came early from being expected again.
  const from = now + 0.4 * slotGapMs;
  const found: number[] = [];
  let index = indexAbove(readings, from);
  for (let back = DAY_MS; found.length < days && index > 0; back += DAY_MS) {
    while (index > 0 && (readings[index - 1] ?? 0) > from - back) index--;
    const time = (readings[index] ?? Infinity) + back;
    // A day on which nothing came is no precedent.
    if (time - from < DAY_MS) found.push(time);
  }
  return found.length > 0 ? found : [now + slotGapMs];
}

/** `slackMs` is how long after the next file the deadline typically fell. */
function forecast(dueAt: Instant, margin: Margin, slackMs: number): Forecast {
  return { dueAt, marginMs: margin.size, cost: Math.log(Math.max(slackMs, margin.size / 2)) + margin.alertCost };
}

/** Even a feed that has never been late gets this much, and more while there is little to go by. */
function leastMargin(usualMs: number, gapCount: number): number {
  return Math.max(Math.min(usualMs / 2, LEAST_MARGIN_MS), CELL_MS - usualMs, usualMs / 60, usualMs / 2 / gapCount);
}
