// The ways to predict a feed's next file. Each gives a deadline, and a cost by which learned.ts picks one.
import { DAY_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { HALF_HOUR_MS } from './arrivals.ts';
import { type Gap, type History, lengthOf } from './history.ts';
import { chooseMargin, type Margin } from './margin.ts';
import { insertSorted, median, sample } from './sorted.ts';
import type { Clock } from './week.ts';

const MIN_MARGIN_MS = 25 * MINUTE_MS;
/** The pace is recent gaps as a multiple of the usual gap, in a moving average over about this many. */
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

/** Expects the next file after the median gap. The clock decides whether quiet hours and days off count as time. */
export function forecastByGap({ gaps, last }: History, clock: Clock): Forecast {
  const lengthOn = (gap: Gap) => clock.read(gap.end) - clock.read(gap.start);
  const examples = sample(gaps);
  const usual = median(examples.map(lengthOn));
  const delays: number[] = [];
  for (const gap of gaps) delays.push(lengthOn(gap) - usual);
  const margin = chooseMargin(gaps, delays, minMargin(usual, gaps.length));
  const dueAfter = (time: Instant) => clock.when(clock.read(time) + usual + margin.size);
  return forecast(dueAfter(last), margin, median(examples.map((gap) => dueAfter(gap.start) - gap.end)));
}

/** For a feed with busy and slow periods at no fixed times: the margin is multiplied by how slow the last gaps were. */
export function forecastByPace({ gaps, last }: History, usualMs: number): Forecast {
  const unitMs = Math.max(usualMs, MINUTE_MS);
  const [slowdowns, delays] = [new Array<number>(gaps.length), new Array<number>(gaps.length)];
  let pace = 1;
  let longestMs = 0;
  for (let index = 0; index < gaps.length; index++) {
    const lengthMs = lengthOf(gaps[index] as Gap);
    const slowdown = Math.max(1, pace);
    slowdowns[index] = slowdown;
    delays[index] = (lengthMs - usualMs) / slowdown;
    pace += (Math.min(lengthMs / unitMs, PACE_LIMIT * slowdown) - pace) / PACE_GAPS;
    longestMs = Math.max(longestMs, lengthMs);
  }
  const margin = chooseMargin(gaps, delays, minMargin(usualMs, gaps.length));
  const sampledSlowdowns = sample(slowdowns);
  const detectionDelays = sample(delays).map((delay, index) => (margin.size - delay) * (sampledSlowdowns[index] ?? 1));
  // A feed that keeps slowing down must not push its own deadline ever further away.
  const marginNowMs = Math.min(margin.size * Math.max(1, pace), Math.max(margin.size, 1.25 * longestMs));
  return forecast(last + usualMs + marginNowMs, margin, median(detectionDelays));
}

/**
 * Expects the next file at the time of day (its slot) at which it came on recent working days. The clock skips days
 * off. Gives two forecasts: one from a few days, which follows a drift, and one from many, which averages out jitter.
 */
export function forecastsBySlot(history: History, clock: Clock, slotGapMs: number): Forecast[] {
  const readings: number[] = [];
  for (const time of history.arrivals) {
    const reading = clock.read(time);
    // The clock stands still on a day off, and a file that came then says nothing about working days.
    if (clock.read(time + 1) > reading) readings.push(reading);
  }
  const gaps = history.gaps.filter((gap) => clock.read(gap.start) >= (readings[0] ?? Infinity) + 2 * DAY_MS);
  if (gaps.length < 4) return [];

  const moments = [...gaps.map((gap) => gap.start), history.last].map(clock.read);
  const ends = gaps.map((gap) => clock.read(gap.end));
  return expectedAfter(moments, readings, slotGapMs).map((expected) => {
    const delays = ends.map((end, index) => end - (expected[index] ?? 0));
    const margin = chooseMargin(gaps, delays, minMargin(slotGapMs, gaps.length));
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
  const expectations: number[] = [];
  for (const moment of moments) {
    // Looking from a little later keeps a file that came early from being expected again.
    const from = moment + 0.4 * slotGapMs;
    let found = 0;
    expectations[0] = moment + slotGapMs;
    let fewDaysMedian = moment + slotGapMs;
    for (let day = 0; day < cursors.length && found < MANY_DAYS; day++) {
      const then = from - (day + 1) * DAY_MS;
      let cursor = cursors[day] ?? 0;
      while (cursor < readings.length && (readings[cursor] ?? 0) <= then) cursor++;
      cursors[day] = cursor;
      const waitMs = (readings[cursor] ?? Infinity) - then;
      // Skips a day on which nothing came, and one from before the history began.
      if (waitMs >= DAY_MS || cursor === 0) continue;
      insertSorted(expectations, found++, from + waitMs);
      if (found <= FEW_DAYS) fewDaysMedian = expectations[found >> 1] ?? 0;
    }
    byFewDays.push(fewDaysMedian);
    byManyDays.push(expectations[found >> 1] ?? 0);
  }
  return [byFewDays, byManyDays];
}

/** `detectionDelayMs` is how long after the next file the deadline typically fell. */
function forecast(dueAt: Instant, margin: Margin, detectionDelayMs: number): Forecast {
  return {
    dueAt,
    marginMs: margin.size,
    cost: Math.log(Math.max(detectionDelayMs, margin.size / 2)) + margin.alertCost,
  };
}

/** Even a feed that has never been late gets this margin, and a wider one while few gaps are known. */
function minMargin(usualMs: number, gapCount: number): number {
  return Math.max(Math.min(usualMs / 2, MIN_MARGIN_MS), HALF_HOUR_MS - usualMs, usualMs / 60, usualMs / 2 / gapCount);
}
