// Keeps a bounded list of a feed's arrival times, for the deadline to be learned from.
import { DAY_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { indexAbove } from './sorted.ts';

/** Only the first and last arrival of each half hour are kept, so every gap between half hours stays exact. */
export const HALF_HOUR_MS = 30 * MINUTE_MS;
/** This many of the newest arrivals are all kept, however close together. */
const EXACT_ARRIVALS = 48;
const MAX_ARRIVALS = 3000;
const KEPT_DAYS = 56;
/** A rare feed is remembered for longer: until it has delivered on this many days. */
const KEPT_DELIVERY_DAYS = 24;

export function inSameHalfHour(a: Instant, b: Instant): boolean {
  return Math.floor(a / HALF_HOUR_MS) === Math.floor(b / HALF_HOUR_MS);
}

/** Whether arrivals may have been dropped between the one at `index` and the one before it. */
export function mayBeThinned(arrivals: Instant[], index: number): boolean {
  return index <= arrivals.length - EXACT_ARRIVALS && inSameHalfHour(arrivals[index - 1] ?? 0, arrivals[index] ?? 0);
}

/** Adds arrivals, in any order and with repeats, to a bounded history. Returns `known` itself if nothing changes. */
export function rememberArrivals(known: Instant[], fresh: Instant[]): Instant[] {
  if (fresh.length === 0) return known;
  const oldestFresh = fresh.reduce((oldest, time) => Math.min(oldest, time));
  const untouched = Math.max(0, Math.min(indexAbove(known, oldestFresh), known.length - EXACT_ARRIVALS) - 2);
  const merged = known.slice(0, untouched).concat(keepFirstAndLastOfHalfHours(known.slice(untouched).concat(fresh)));
  const kept = merged.slice(Math.max(oldestNeeded(merged), merged.length - MAX_ARRIVALS));
  return kept.length === known.length && kept.every((time, index) => time === known[index]) ? known : kept;
}

function keepFirstAndLastOfHalfHours(times: Instant[]): Instant[] {
  const distinct = times.sort((a, b) => a - b).filter((time, index) => time !== times[index + 1]);
  return distinct.filter(
    (time, index) =>
      index === 0 ||
      index >= distinct.length - EXACT_ARRIVALS ||
      !inSameHalfHour(distinct[index - 1] ?? time, distinct[index + 1] ?? time),
  );
}

function oldestNeeded(arrivals: Instant[]): number {
  const startOfDay = (time: Instant) => indexAbove(arrivals, Math.floor(time / DAY_MS) * DAY_MS - 1);
  let index = arrivals.length;
  for (let days = 0; days < KEPT_DELIVERY_DAYS && index > 0; days++) index = startOfDay(arrivals[index - 1] ?? 0);
  return Math.min(index, startOfDay((arrivals.at(-1) ?? 0) - KEPT_DAYS * DAY_MS));
}
