// Turns arrival times into weighted gaps, and decides whether they are enough to learn from.
import { DAY_MS, type Instant } from '../core/time.ts';
import { HALF_HOUR_MS, inSameHalfHour } from './arrivals.ts';
import { indexAbove, median, sample, sum } from './sorted.ts';

/** The time constant with which a gap's weight decays as it gets older. */
const WEIGHT_DECAY_MS = 35 * DAY_MS;
/** One gap adds at most this to the age of earlier ones, or a rare feed or a long outage would leave them no weight. */
const MAX_AGEING_MS = 1.5 * DAY_MS;
const MONTH_MS = 30 * DAY_MS;
/** Rates are taken over at least this span, so that one outage in a first week does not count as four a month. */
const MIN_EVIDENCE_MS = 28 * DAY_MS;
const MIN_SPAN_MS = 4 * DAY_MS;
/** A new pace differs from the old by this factor, and by so many standard deviations of either. */
const CHANGE_FACTOR = 1.8;
const CHANGE_DEVIATIONS = 2.5;

/** A real wait between two arrivals. */
export interface Gap {
  start: Instant;
  end: Instant;
  /** How many times a month such a gap is to be expected. Recent gaps count for more. */
  perMonth: number;
}

export interface History {
  /** Since the rhythm last changed. */
  arrivals: Instant[];
  gaps: Gap[];
  first: Instant;
  last: Instant;
}

/** What there is to learn from, or undefined while that is too little. */
export function historyOf(remembered: Instant[]): History | undefined {
  const all = gapsOf(remembered);
  const gaps = all.slice(lastPaceChange(all));
  const [first, last] = [gaps[0]?.start, remembered.at(-1)];
  if (first === undefined || last === undefined || last - first < MIN_SPAN_MS) return undefined;
  weigh(gaps);
  const history = { arrivals: remembered.slice(indexAbove(remembered, first) - 1), gaps, first, last };
  return showsRhythm(history) ? history : undefined;
}

export function lengthOf(gap: Gap): number {
  return gap.end - gap.start;
}

/** The length of the gap in which a random moment typically falls: a day, for a daily burst of many files. */
export function timeWeightedGap({ gaps }: History): number {
  const share = (gap: Gap) => gap.perMonth * Math.min(lengthOf(gap), MAX_AGEING_MS);
  const stride = gaps.reduce((total, gap) => total + share(gap), 0) / 31;
  const lengths: number[] = [];
  let covered = stride / 2;
  for (const gap of gaps) {
    for (covered += share(gap); covered >= stride; covered -= stride) lengths.push(lengthOf(gap));
  }
  return median(lengths);
}

export function medianGap({ gaps }: History): number {
  return median(sample(gaps).map(lengthOf));
}

/** Two times in one half hour make no gap, since `rememberArrivals` may have dropped arrivals between them. */
function gapsOf(arrivals: Instant[]): Gap[] {
  const gaps: Gap[] = [];
  for (let index = 1; index < arrivals.length; index++) {
    const start = arrivals[index - 1] ?? 0;
    const end = arrivals[index] ?? 0;
    if (!inSameHalfHour(start, end)) gaps.push({ start, end, perMonth: Number.NaN });
  }
  return gaps;
}

/** Sets each gap's `perMonth`. */
function weigh(gaps: Gap[]): void {
  let weight = 1;
  let evidenceMs = 0;
  for (let index = gaps.length - 1; index >= 0; index--) {
    const gap = gaps[index] as Gap;
    const ageingMs = Math.min(lengthOf(gap), MAX_AGEING_MS);
    gap.perMonth = weight;
    evidenceMs += weight * ageingMs;
    weight *= 1 - ageingMs / WEIGHT_DECAY_MS;
  }
  const months = Math.max(evidenceMs, MIN_EVIDENCE_MS) / MONTH_MS;
  for (const gap of gaps) gap.perMonth /= months;
}

/** Ten days with files, or five busy ones, or a few gaps of one length. A backfill is none of these. */
function showsRhythm(history: History): boolean {
  const { gaps, first, last } = history;
  if (gaps.length > (10 * DAY_MS) / HALF_HOUR_MS) return true;
  const gapsByDay = new Map<number, number>();
  for (const gap of gaps) {
    const day = Math.floor(gap.end / DAY_MS);
    gapsByDay.set(day, (gapsByDay.get(day) ?? 0) + 1);
    if (gapsByDay.size >= 10) return true;
  }
  if ([...gapsByDay.values()].filter((total) => total >= 6).length >= 5) return true;
  const usualMs = timeWeightedGap(history);
  const steady = gaps.map(lengthOf).filter((lengthMs) => Math.abs(lengthMs / usualMs - 1) < 0.2);
  // Monday to Friday alone would be taken for daily.
  return steady.length >= 4 && sum(steady) >= Math.max(0.8 * (last - first), 5.5 * DAY_MS);
}

/** The index of the gap at which the feed last became clearly faster or slower, or 0. One long gap is not enough. */
function lastPaceChange(gaps: Gap[]): number {
  const logs: number[] = [];
  for (const gap of gaps) logs.push(Math.log(lengthOf(gap)));
  const total = sum(logs);
  const last = gaps.at(-1)?.end ?? 0;
  let best = { index: 0, explained: 0, shift: 0 };
  let before = 0;
  for (let index = 1; index <= logs.length - 4; index++) {
    before += logs[index - 1] ?? 0;
    const after = logs.length - index;
    const shift = (total - before) / after - before / index;
    const explained = (shift * shift * index * after) / logs.length;
    if (explained > best.explained) best = { index, explained, shift };
  }
  if (Math.abs(best.shift) < Math.log(CHANGE_FACTOR) || best.index < 4) return 0;
  // A faster pace must have lasted through a weekend, and a slower one for longer than a weekend.
  const lastedMs = last - (gaps[best.index]?.end ?? last);
  if (lastedMs < (best.shift < 0 ? 7 : 3) * DAY_MS) return 0;
  const scatter = Math.max(deviation(logs.slice(0, best.index)), deviation(logs.slice(best.index)));
  if (Math.abs(best.shift) < CHANGE_DEVIATIONS * scatter) return 0;
  return best.index + lastPaceChange(gaps.slice(best.index));
}

function deviation(values: number[]): number {
  const mean = sum(values) / values.length;
  return Math.sqrt(values.reduce((squares, value) => squares + (value - mean) ** 2, 0) / values.length);
}
