import { DAY_MS, describeSpan, HOUR_MS, isoTime, MINUTE_MS } from '../core/time.ts';
import { type History, lengthOf, medianGap, timeWeightedGap } from './history.ts';
import { median, sample } from './sorted.ts';
import { dayShare, type Week } from './week.ts';

const DAY_NAMES = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const EVERY_DAY = [0, 1, 2, 3, 4, 5, 6];
const EVERY_HOUR = Array.from({ length: 24 }, (_, hour) => hour);

/** A rhythm as a person would put it, in UTC. It is for the description and the suggested `expect:`, not for deadlines. */
export interface Timetable {
  /** `slot`: one delivery on each of its days. `uneven`: several, punctual but at unequal gaps. */
  kind: 'slot' | 'uneven' | 'steady' | 'irregular';
  gapMs: number;
  /** The weekdays, from 0 for Sunday, on which files come in all of these hours. */
  days: number[];
  hours: number[];
  minute: number;
}

export function timetableOf(history: History, week: Week, marginMs: number): Timetable {
  const timeWeightedMs = timeWeightedGap(history);
  const slotMs = timeWeightedMs > 18 * HOUR_MS && timeWeightedMs < 8 * DAY_MS ? slotOf(history) : undefined;
  if (slotMs !== undefined) {
    const hour = Math.floor(slotMs / HOUR_MS);
    const days = daysWith(week, hour);
    // Every other day, say, keeps a time of day but no weekdays.
    if (days.length < 7 || timeWeightedMs < 1.5 * DAY_MS) {
      return { kind: 'slot', gapMs: DAY_MS, days, hours: [hour], minute: (slotMs % HOUR_MS) / MINUTE_MS };
    }
  }

  const gapMs = timeWeightedMs > 8 * DAY_MS ? timeWeightedMs : medianGap(history);
  const lengths = sample(history.gaps.filter((gap) => gapMs < DAY_MS || lengthOf(gap) > HOUR_MS * 12)).map(lengthOf);
  const alike = lengths.filter(
    (lengthMs) => Math.abs(lengthMs - gapMs) <= Math.max(gapMs / 4, Math.min(gapMs / 2, 15 * MINUTE_MS), MINUTE_MS),
  );
  const isEven = alike.length >= 0.7 * lengths.length;
  if (gapMs > 18 * HOUR_MS) {
    return { kind: isEven ? 'steady' : 'irregular', gapMs, days: EVERY_DAY, hours: EVERY_HOUR, minute: 0 };
  }
  const timetable = { gapMs, ...workingHours(week, gapMs), minute: 0 };
  const hasBursts = timeWeightedMs > 3 * gapMs && timetable.hours.length === 24;
  if (isEven && !hasBursts) return { kind: 'steady', ...timetable };
  return { kind: gapMs > 2 * HOUR_MS && marginMs < gapMs / 2 ? 'uneven' : 'irregular', ...timetable };
}

/** The time of day at which recent deliveries began, to five minutes, if they keep to one. */
function slotOf({ gaps }: History): number | undefined {
  const starts = gaps.filter((gap) => lengthOf(gap) > 12 * HOUR_MS).map((gap) => gap.end);
  const recent = starts.slice(-9);
  const offsetsFrom = (anchor: number) => recent.map((time) => timeOfDay(time - anchor + DAY_MS / 2) - DAY_MS / 2);
  const keepsTo = (anchor: number) => offsetsFrom(anchor).filter((offset) => Math.abs(offset) < 4 * HOUR_MS).length;
  const anchor = recent.findLast((time) => keepsTo(time) >= 0.75 * recent.length);
  if (anchor === undefined) return undefined;
  return timeOfDay(Math.round((anchor + median(offsetsFrom(anchor))) / (5 * MINUTE_MS)) * 5 * MINUTE_MS);
}

function timeOfDay(time: number): number {
  return ((time % DAY_MS) + DAY_MS) % DAY_MS;
}

function daysWith(week: Week, hour: number): number[] {
  return EVERY_DAY.filter((day) => dayShare(week, day * 24 + hour) > 0);
}

/** One cron line cannot cross midnight UTC on some days only, so this keeps the larger part of the feed's day. */
function workingHours(week: Week, gapMs: number): Pick<Timetable, 'days' | 'hours'> {
  const busy = EVERY_HOUR.filter((hour) => (week.hours[hour] ?? 0) > 0.5);
  const days = daysWith(week, busy[busy.length >> 1] ?? 0);
  const hours = busy.filter((hour) => days.every((day) => dayShare(week, day * 24 + hour) > 0));
  const longestRestMs =
    Math.max(...busy.map((hour, index) => (busy[index + 1] ?? 24 + (busy[0] ?? 0)) - hour)) * HOUR_MS;
  const restsAtNight = longestRestMs > Math.max(4 * HOUR_MS, 1.4 * gapMs);
  return { days, hours: days.length === 7 && !restsAtNight ? EVERY_HOUR : hours };
}

export function describeTimetable({ kind, gapMs, days, hours, minute }: Timetable): string {
  if (kind === 'slot') {
    const time = isoTime((hours[0] ?? 0) * HOUR_MS + minute * MINUTE_MS).slice(11, 16);
    return `${days.length === 7 ? 'daily' : describeDays(days)} around ${time} UTC`;
  }
  if (kind === 'uneven') return `at set times ${days.length === 7 ? 'each day' : `on ${describeDays(days)}`}`;
  const pace = kind === 'steady' ? describePace(gapMs) : `irregularly, typically ${roundedSpan(gapMs)} apart`;
  if (days.length < 7) return `${pace} on ${describeDays(days)}`;
  return hours.length < 24 ? `${pace}, with quiet hours each day` : pace;
}

function describePace(gapMs: number): string {
  if (gapMs < MINUTE_MS) return 'several times a minute';
  const names: [number, string][] = [
    [HOUR_MS, 'hourly'],
    [DAY_MS, 'daily'],
    [7 * DAY_MS, 'weekly'],
    [30 * DAY_MS, 'monthly'],
  ];
  const name = names.find(([lengthMs]) => Math.abs(gapMs / lengthMs - 1) < 0.12)?.[1];
  return `about ${name ?? `every ${roundedSpan(gapMs)}`}`;
}

function roundedSpan(spanMs: number): string {
  const unitMs = [DAY_MS, HOUR_MS, 5 * MINUTE_MS, MINUTE_MS].find((unit) => spanMs >= 1.75 * unit) ?? 1;
  return describeSpan(Math.round(spanMs / unitMs) * unitMs);
}

function describeDays(days: number[]): string {
  if (days.join() === '1,2,3,4,5') return 'weekdays';
  const [first = 0, last = 0] = [days[0], days.at(-1)];
  if (days.length > 2 && last - first === days.length - 1) return `${DAY_NAMES[first]} to ${DAY_NAMES[last]}`;
  return days.map((day) => `${DAY_NAMES[day]}s`).join(', ');
}
