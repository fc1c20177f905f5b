// Suggests an `expect:` (a "pin") with which a user can turn a learned rhythm into a declared one, which pages.
import { utcDate } from '../core/spans.ts';
import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS, toDate } from '../core/time.ts';
import { HALF_HOUR_MS } from './arrivals.ts';

import { type History, lengthOf } from './history.ts';
import { indexAbove } from './sorted.ts';
import type { Timetable } from './timetable.ts';

/** Outages and holidays are listed as exceptions rather than allowed for, up to this many dates. */
const MAX_EXCEPTIONS = 5;
/** Under half a day, so that a file is never within the grace of two daily slots. */
const MAX_GRACE_MS = 11 * HOUR_MS;
/** A pin is in UTC, and its feed may follow a local clock that changes by an hour. */
const MIN_GRACE_MS = 90 * MINUTE_MS;
const HEADROOM = 1.15;

/** A value for `expect:` that would not have paged on the history. */
export function pinFor(history: History, timetable: Timetable, marginMs: number): string {
  const { kind, days, hours } = timetable;
  if (kind === 'slot') return cronPin(history, timetable, marginMs) ?? everyPin(history, timetable.gapMs + marginMs);
  if (days.length < 7 || hours.length < 24) {
    // The last file of a day may come an hour or two early, and then nothing meets the last slots.
    for (let dropped = 0; dropped <= Math.min(3, hours.length - 1); dropped++) {
      const pin = cronPin(history, { ...timetable, hours: withoutClosingHours(hours, dropped) }, marginMs);
      if (pin) return pin;
    }
  }
  return everyPin(history, timetable.gapMs + marginMs);
}

function withoutClosingHours(hours: number[], dropped: number): number[] {
  if (dropped === 0) return hours;
  const restAfter = hours.map((hour, index) => (hours[index + 1] ?? 24 + (hours[0] ?? 0)) - hour);
  return withoutClosingHours(hours.toSpliced(restAfter.lastIndexOf(Math.max(...restAfter)), 1), dropped - 1);
}

function cronPin(history: History, timetable: Timetable, marginMs: number): string | undefined {
  const { kind, minute, hours, days } = timetable;
  const slots = slotsOf(history, timetable).map((time) => {
    const index = indexAbove(history.arrivals, time - 1);
    const lateMs = (history.arrivals[index] ?? Infinity) - time;
    const earlyMs = kind === 'slot' ? time - (history.arrivals[index - 1] ?? -Infinity) : Infinity;
    return { time, offMs: Math.min(lateMs, earlyMs) };
  });
  const leastMs = Math.min(Math.max(MIN_GRACE_MS, marginMs), MAX_GRACE_MS);
  const limitMs = Math.min(2 * leastMs, MAX_GRACE_MS);
  const except = new Set(slots.filter((slot) => slot.offMs > limitMs).map((slot) => utcDate(slot.time)));
  if (except.size > MAX_EXCEPTIONS) return undefined;
  const neededMs = Math.max(...slots.filter((slot) => slot.offMs <= limitMs).map((slot) => slot.offMs));
  const graceMs = Math.min(Math.max(leastMs, HEADROOM * neededMs), MAX_GRACE_MS);
  const cron = `${minute} ${cronField(hours, 24)} * * ${cronField(days, 7)}`;
  return `{ cron: "${cron}", grace: ${duration(graceMs)}${exceptions(except)} }`;
}

function slotsOf({ first, last }: History, { days, hours, minute }: Timetable): Instant[] {
  const slots: Instant[] = [];
  for (let day = Math.floor(first / DAY_MS) * DAY_MS; day <= last; day += DAY_MS) {
    if (!days.includes(toDate(day).getUTCDay())) continue;
    for (const hour of hours) slots.push(day + hour * HOUR_MS + minute * MINUTE_MS);
  }
  return slots.filter((slot) => slot > first && slot <= last);
}

function everyPin({ gaps }: History, waitMs: number): string {
  const leastMs = Math.max(waitMs, HALF_HOUR_MS);
  for (let limitMs = 2 * leastMs; ; limitMs *= 2) {
    const usual = gaps.map(lengthOf).filter((lengthMs) => lengthMs <= limitMs);
    const everyMs = Math.max(leastMs, HEADROOM * Math.max(...usual));
    const except = new Set<string>();
    for (const { start, end } of gaps.filter((gap) => lengthOf(gap) > everyMs)) {
      for (let time = start + everyMs; time < end; time += DAY_MS) except.add(utcDate(time));
      except.add(utcDate(end));
    }
    if (except.size <= MAX_EXCEPTIONS) return `{ every: ${duration(everyMs)}${exceptions(except)} }`;
  }
}

function exceptions(dates: Set<string>): string {
  return dates.size > 0 ? `, except: [${[...dates].join(', ')}]` : '';
}

/** `1-5` or `6,12-14`. */
function cronField(values: number[], possible: number): string {
  if (values.length === possible) return '*';
  const ends = values.filter((value) => !values.includes(value + 1));
  const starts = values.filter((value) => !values.includes(value - 1));
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(',');
}

/** Rounded up, as the configuration spells it. */
function duration(spanMs: number): string {
  if (spanMs > 4 * DAY_MS) return `${Math.ceil(spanMs / DAY_MS)}d`;
  if (spanMs > 100 * MINUTE_MS) return `${Math.ceil(spanMs / HOUR_MS)}h`;
  return `${Math.ceil(spanMs / (5 * MINUTE_MS)) * 5}m`;
}
