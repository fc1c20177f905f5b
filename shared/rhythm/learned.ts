import { DAY_MS, type Instant } from '../time.ts';
import { CELL_MS } from './arrivals.ts';
import { type Forecast, forecastByGap, forecastByPace, forecastsBySlot } from './forecast.ts';
import { type History, historyOf, prevailingGap, usualGap } from './history.ts';
import { pinFor } from './pin.ts';
import { describeTimetable, timetableOf } from './timetable.ts';
import { activityClock, WALL_CLOCK, type Week, weekOf, workdayClock } from './week.ts';

/** A forecast with more to fit flatters itself on the history, and must win by this much. */
const HANDICAP = { pace: 0.1, activity: 0.2 };
/** With more gaps than this, files are too frequent to have slots of their own. */
const MAX_SLOTTED_GAPS = 360;

export interface Deadline {
  dueAt: Instant;
  /** The rhythm, such as `about hourly` or `weekdays around 17:00 UTC`. */
  words: string;
  /** A value for `expect:` in the configuration that would not have paged on the history. */
  pin?: string;
}

/** When the feed is silent if nothing more comes, from what `rememberArrivals` kept. Undefined while learning. */
export function learnDeadline(arrivals: Instant[]): Deadline | undefined {
  const learned = learn(arrivals);
  if (!learned) return undefined;
  const { history, week, dueAt, marginMs } = learned;
  const timetable = timetableOf(history, week, marginMs);
  return { dueAt, words: describeTimetable(timetable), pin: pinFor(history, timetable, marginMs) };
}

/** The `dueAt` of `learnDeadline`, without the cost of describing it. */
export function learnDueAt(arrivals: Instant[]): Instant | undefined {
  return learn(arrivals)?.dueAt;
}

function learn(arrivals: Instant[]): (Forecast & { history: History; week: Week }) | undefined {
  const history = historyOf(arrivals);
  if (!history) return undefined;
  const week = weekOf(history);
  const best = forecasts(history, week).reduce((a, b) => (b.cost < a.cost ? b : a));
  // The history does not show gaps within a half hour, so one of them may be normal.
  return { ...best, dueAt: Math.round(Math.max(best.dueAt, history.last + CELL_MS)), history, week };
}

function forecasts(history: History, week: Week): Forecast[] {
  const { gaps, first, last } = history;
  const usualMs = usualGap(history);
  const all = [forecastByGap(history, WALL_CLOCK), handicap(forecastByPace(history, usualMs), HANDICAP.pace)];

  const isFrequent = gaps.length > (3 * (last - first)) / DAY_MS;
  const hasLulls = [...week.days, ...week.hours].some((share) => share < 1);
  if (isFrequent && hasLulls) all.push(handicap(forecastByGap(history, activityClock(week)), HANDICAP.activity));

  if (gaps.length <= MAX_SLOTTED_GAPS && usualMs < 8 * DAY_MS) {
    const clock = workdayClock(week);
    const slotGapMs = Math.min(DAY_MS, prevailingGap(history));
    all.push(...forecastsBySlot(history, clock, slotGapMs));
    // Files close together may be one delivery, or each have a slot.
    if (usualMs < slotGapMs / 2) all.push(...forecastsBySlot(history, clock, usualMs));
  }
  return all;
}

function handicap(forecast: Forecast, extraCost: number): Forecast {
  return { ...forecast, cost: forecast.cost + extraCost };
}
