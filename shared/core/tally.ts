// What a feed did on each day. A check counts only what no earlier one has, and the history adds the counts up.
import { joinSpans, type Span, spansWithin, utcDatesOf, utcDay } from './spans.ts';
import { type Instant, SECOND_MS } from './time.ts';

/** How often each number of seconds occurred, to two digits, so that a median can be taken of a sum. */
export interface Durations {
  counts: Record<string, number>;
  worstSeconds: number;
}

const SUMMED = ['files', 'bytes', 'rejectedFiles', 'loadedFiles', 'rows', 'deliveriesDue', 'deliveriesOnTime'] as const;

/** `rows` and `delay` are of the `loadedFiles`, whose COPY is on record. */
export interface DayTally extends Partial<Record<(typeof SUMMED)[number], number>> {
  delay?: Durations;
  lag?: Durations;
  /** The latest check that found a delivery of this day late. */
  lateFoundAt?: Instant;
}

export interface Tally {
  /** When nothing can have escaped the count. */
  seen: Span[];
  /** By UTC date. */
  days: Record<string, DayTally>;
}

/** By `subjectKey`. */
export type Tallies = Record<string, Tally>;

export function durationOf(spanMs: number): Durations {
  const seconds = Math.max(0, Math.round(spanMs / SECOND_MS));
  return { counts: { [Number(seconds.toPrecision(2))]: 1 }, worstSeconds: seconds };
}

export function medianSeconds({ counts, worstSeconds }: Durations): number {
  // Keys that are whole numbers come in their order.
  const entries = Object.entries(counts);
  let left = entries.reduce((total, [, times]) => total + times, 0) / 2;
  for (const [seconds, times] of entries) {
    left -= times;
    if (left <= 0) return Math.min(Number(seconds), worstSeconds);
  }
  return worstSeconds;
}

/** Changes `total`, and keeps nothing of `more`. */
export function addToDay(total: DayTally, more: DayTally): DayTally {
  for (const key of SUMMED) if (more[key] !== undefined) total[key] = (total[key] ?? 0) + more[key];
  for (const key of ['delay', 'lag'] as const) {
    if (!more[key]) continue;
    total[key] ??= { counts: {}, worstSeconds: 0 };
    const { counts, worstSeconds } = total[key];
    for (const [seconds, times] of Object.entries(more[key].counts)) counts[seconds] = (counts[seconds] ?? 0) + times;
    total[key].worstSeconds = Math.max(worstSeconds, more[key].worstSeconds);
  }
  if (more.lateFoundAt) total.lateFoundAt = Math.max(total.lateFoundAt ?? 0, more.lateFoundAt);
  return total;
}

export function countOn(days: Tally['days'], date: string, more: DayTally): void {
  days[date] = addToDay(days[date] ?? {}, more);
}

export function sumTallies(all: Tallies[]): Tallies {
  const total: Tallies = {};
  for (const [key, { seen, days }] of all.flatMap((each) => Object.entries(each))) {
    total[key] ??= { seen: [], days: {} };
    total[key].seen.push(...seen);
    for (const [date, day] of Object.entries(days)) countOn(total[key].days, date, day);
  }
  for (const tally of Object.values(total)) tally.seen = joinSpans(tally.seen);
  return total;
}

export function datesIn(tallies: Tallies): string[] {
  const dates = Object.values(tallies).flatMap(({ seen, days }) => [...seen.flatMap(utcDatesOf), ...Object.keys(days)]);
  return [...new Set(dates)].sort();
}

export function talliesOn(tallies: Tallies, date: string): Tallies {
  const entries = Object.entries(tallies).flatMap(([key, tally]) => {
    const [seen, day] = [spansWithin(utcDay(date), tally.seen), tally.days[date]];
    return day || seen[0] ? [[key, { seen, days: day ? { [date]: day } : {} }]] : [];
  });
  return Object.fromEntries(entries);
}
