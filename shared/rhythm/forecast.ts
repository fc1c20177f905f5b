import { DAY_MS, type Instant, MINUTE_MS } from '../time.ts';
import { CELL_MS } from './arrivals.ts';
import { type Gap, type History, lengthOf } from './history.ts';
import { chooseMargin, type Margin } from './margin.ts';
import { insertSorted, median, sample } from './sorted.ts';
import type { Clock } from './week.ts';

const LEAST_MARGIN_MS = 25 * MINUTE_MS;
/** The pace is a moving average over about this many gaps. */
const PACE_GAPS = 4;
/** One gap, such as an outage, counts as at most this many times the pace. */
const PACE_LIMIT = 6;
const FEW_DAYS = 5;
const MANY_DAYS = 11;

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
  const delays: number[] = [];
  for (const gap of gaps) delays.push(lengthOn(gap) - usual);
  const margin = chooseMargin(gaps, delays, leastMargin(usual, gaps.length));
  const dueAfter = (time: Instant) => clock.when(clock.read(time) + usual + margin.size);
  return forecast(dueAfter(last), margin, median(examples.map((gap) => dueAfter(gap.start) - gap.end)));
}

/** For a feed that comes in spells: allows less while files come thick and fast, and more in a lull. */
export function forecastByPace({ gaps, last }: History, usualMs: number): Forecast {
  const unitMs = Math.max(usualMs, MINUTE_MS);
  const [paces, delays] = [new Array<number>(gaps.length), new Array<number>(gaps.length)];
  let pace = 1;
  let longestMs = 0;
  for (let index = 0; index < gaps.length; index++) {
    const lengthMs = lengthOf(gaps[index] as Gap);
    const stretch = Math.max(1, pace);
    paces[index] = stretch;
    delays[index] = (lengthMs - usualMs) / stretch;
    pace += (Math.min(lengthMs / unitMs, PACE_LIMIT * stretch) - pace) / PACE_GAPS;
    longestMs = Math.max(longestMs, lengthMs);
  }
  const margin = chooseMargin(gaps, delays, leastMargin(usualMs, gaps.length));
  const pacesThen = sample(paces);
  const slacks = sample(delays).map((delay, index) => (margin.size - delay) * (pacesThen[index] ?? 1));
  // A feed that is petering out must not push its own deadline ever further away.
  const stretchedMs = Math.min(margin.size * Math.max(1, pace), Math.max(margin.size, 1.25 * longestMs));
  return forecast(last + usualMs + stretchedMs, margin, median(slacks));
}

/**
 * Expects the next file at the time of day at which it came on recent days, which the clock has without days off.
 * Gives a forecast from a few days, which follows a drift, and one from many, which sees through jitter.
 */
export function forecastsBySlot(history: History, clock: Clock, slotGapMs: number): Forecast[] {
  const readings: number[] = [];
  for (const time of history.arrivals) {
    const reading = clock.read(time);
    // A file on a day off sets no precedent.
    if (clock.read(time + 1) > reading) readings.push(reading);
  }
  const gaps = history.gaps.filter((gap) => clock.read(gap.start) >= (readings[0] ?? Infinity) + 2 * DAY_MS);
  if (gaps.length < 4) return [];

  const moments = [...gaps.map((gap) => gap.start), history.last].map(clock.read);
  const ends = gaps.map((gap) => clock.read(gap.end));
  return expectedAfter(moments, readings, slotGapMs).map((expected) => {
    const delays = ends.map((end, index) => end - (expected[index] ?? 0));
    const margin = chooseMargin(gaps, delays, leastMargin(slotGapMs, gaps.length));
    return forecast(clock.when((expected.at(-1) ?? 0) + margin.size), margin, margin.size - median(delays));
  });
}

/**
 * For each moment, in order, when the next file would come if its day went like the days before: the median of a few
 * such days, and of many. This is the hot loop of a backtest, hence the cursors and the one reused list.
 */
function expectedAfter(moments: number[], readings: number[], slotGapMs: number): [number[], number[]] {
  const [byFewDays, byManyDays]: [number[], number[]] = [[], []];
  const cursors = new Int32Array(2 * MANY_DAYS);
  const precedents: number[] = [];
  for (const moment of moments) {
    // Looking from a little later keeps a file that came early from being expected again.
    const from = moment + 0.4 * slotGapMs;
    let found = 0;
    precedents[0] = moment + slotGapMs;
    let fewDaysMedian = moment + slotGapMs;
    for (let day = 0; day < cursors.length && found < MANY_DAYS; day++) {
      const then = from - (day + 1) * DAY_MS;
      let cursor = cursors[day] ?? 0;
      while (cursor < readings.length && (readings[cursor] ?? 0) <= then) cursor++;
      cursors[day] = cursor;
      const waitMs = (readings[cursor] ?? Infinity) - then;
      // A day on which nothing came is no precedent, nor is one from before the history.
      if (waitMs >= DAY_MS || cursor === 0) continue;
      insertSorted(precedents, found++, from + waitMs);
      if (found <= FEW_DAYS) fewDaysMedian = precedents[found >> 1] ?? 0;
    }
    byFewDays.push(fewDaysMedian);
    byManyDays.push(precedents[found >> 1] ?? 0);
  }
  return [byFewDays, byManyDays];
}

/** `slackMs` is how long after the next file the deadline typically fell. */
function forecast(dueAt: Instant, margin: Margin, slackMs: number): Forecast {
  return { dueAt, marginMs: margin.size, cost: Math.log(Math.max(slackMs, margin.size / 2)) + margin.alertCost };
}

/** Even a feed that has never been late gets this much, and more while there is little to go by. */
function leastMargin(usualMs: number, gapCount: number): number {
  return Math.max(Math.min(usualMs / 2, LEAST_MARGIN_MS), CELL_MS - usualMs, usualMs / 60, usualMs / 2 / gapCount);
}
