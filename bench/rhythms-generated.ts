import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS, toDate } from '../shared/core/time.ts';

const START = Date.UTC(2026, 0, 5);

type Random = () => number;

interface Schedule {
  days: number;
  everyMs: number;
  /** After midnight UTC. */
  offsetMs?: number;
  /** The mean of a start-up delay that drifts from day to day and has a long tail. */
  jitterMs: number;
  /** The chance that the run at this time delivers. */
  chance?: (time: Instant) => number;
  /** Files by hand, at any time. */
  extrasPerMonth?: number;
  /** Follows a local clock, which goes forward after nine weeks and back after thirty. */
  summerTime?: boolean;
}

/** A linear congruential generator, so that the figures can be repeated. */
function seeded(seed: number): Random {
  let state = Math.imul(seed, 2654435761) >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state + 0.5) / 2 ** 32;
  };
}

function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
}

/** A value for each step of time that wanders around 0, with a deviation of 1. */
function wander(random: Random, stepMs: number, memory: number): (time: Instant) => number {
  const values = [normal(random)];
  return (time) => {
    const step = Math.max(0, Math.floor((time - START) / stepMs));
    while (values.length <= step)
      values.push(memory * (values.at(-1) ?? 0) + Math.sqrt(1 - memory ** 2) * normal(random));
    return values[step] ?? 0;
  };
}

/** Every schedule has an outage of about four hours, on average once in 80 days. */
function run(random: Random, schedule: Schedule): Instant[] {
  const { days, everyMs, offsetMs = 0, jitterMs, chance = () => 1, extrasPerMonth = 0, summerTime } = schedule;
  const load = wander(random, DAY_MS, 0.95);
  const times: Instant[] = [];
  let downUntil = 0;
  for (let slot = START + offsetMs; slot < START + days * DAY_MS; slot += everyMs) {
    if (random() < everyMs / (80 * DAY_MS)) downUntil = slot + 4 * HOUR_MS * Math.exp(normal(random));
    if (slot < downUntil || random() > chance(slot)) continue;
    const isSummer = summerTime && slot > START + 62 * DAY_MS && slot < START + 209 * DAY_MS;
    times.push(slot - (isSummer ? HOUR_MS : 0) + jitterMs * Math.exp(0.3 * load(slot) + 0.5 * normal(random)));
  }
  for (let extra = 0; extra < (extrasPerMonth * days) / 30; extra++) times.push(START + random() * days * DAY_MS);
  return times;
}

const onDays = (weekdays: number[], chance: number) => (time: Instant) =>
  weekdays.includes(toDate(time).getUTCDay()) ? chance : 0;
const onWeekdays = (chance: number) => onDays([1, 2, 3, 4, 5], chance);
const hourOf = (time: Instant) => toDate(time).getUTCHours();
const logistic = (value: number) => 1 / (1 + Math.exp(-value));
const minutes = (total: number) => total * MINUTE_MS;
const hours = (total: number) => total * HOUR_MS;
const DAILY = { days: 300, everyMs: DAY_MS, offsetMs: hours(6), jitterMs: minutes(15) };

const RHYTHMS: Record<string, (random: Random) => Instant[]> = {
  'every 10 min, late and skipping': (random) =>
    run(random, { days: 70, everyMs: minutes(10), jitterMs: minutes(4), chance: () => 0.9 }),
  'every 20 min, in spells': (random) => {
    const spell = wander(random, hours(6), 0.95);
    const chance = (time: Instant) => logistic(1.3 * spell(time) - 1 + Math.sin((hourOf(time) * Math.PI) / 12));
    return run(random, { days: 150, everyMs: minutes(20), jitterMs: minutes(4), chance });
  },
  'at random in office hours': (random) => {
    const chance = (time: Instant) => (hourOf(time - hours(8)) >= 8 && hourOf(time - hours(8)) < 18 ? 0.3 : 0);
    const inOffice = (time: Instant) => onWeekdays(chance(time))(time - hours(8));
    return run(random, { days: 120, everyMs: minutes(10), jitterMs: minutes(2), chance: inOffice, summerTime: true });
  },
  hourly: (random) => run(random, { days: 120, everyMs: hours(1), jitterMs: minutes(6), chance: () => 0.995 }),
  'hourly, thin at night': (random) => {
    const chance = (time: Instant) => (hourOf(time) < 9 ? 0.15 : 0.9);
    return run(random, { days: 150, everyMs: hours(1), jitterMs: minutes(6), chance });
  },
  'hourly on weekdays': (random) =>
    run(random, { days: 120, everyMs: hours(1), jitterMs: minutes(3), chance: (t) => onWeekdays(0.99)(t - hours(5)) }),
  'every 6 h': (random) =>
    run(random, { days: 200, everyMs: hours(6), jitterMs: minutes(15), chance: () => 0.995, extrasPerMonth: 1 }),
  'three times a day, unevenly': (random) => {
    const chance = (time: Instant) => ([5, 13, 17].includes(hourOf(time)) ? 0.99 : 0);
    return run(random, { days: 200, everyMs: hours(1), jitterMs: minutes(12), chance, summerTime: true });
  },
  daily: (random) => run(random, { ...DAILY, chance: () => 0.99, extrasPerMonth: 1 }),
  'daily, when something changed': (random) => run(random, { ...DAILY, chance: () => 0.8 }),
  'a nightly batch of many files': (random) =>
    run(random, { ...DAILY, days: 150 }).flatMap((time) =>
      [0, 1, 2, 3, 4].map((part) => time + part * random() * minutes(8)),
    ),
  'weekdays, with holidays': (random) =>
    run(random, { ...DAILY, offsetMs: hours(21), jitterMs: minutes(40), chance: onWeekdays(0.96), summerTime: true }),
  'Tuesday to Saturday': (random) =>
    run(random, { ...DAILY, offsetMs: hours(1), chance: onDays([2, 3, 4, 5, 6], 0.97) }),
  weekly: (random) => run(random, { ...DAILY, days: 500, jitterMs: hours(1), chance: onDays([1], 0.98) }),
  'hourly, then daily, then every 4 h': (random) => {
    const everyHours = (time: Instant) => [1, 24, 4][Math.floor((time - START) / (70 * DAY_MS))] ?? 1;
    const chance = (time: Instant) => Number(hourOf(time) % everyHours(time) === 0);
    return run(random, { days: 210, everyMs: hours(1), jitterMs: minutes(8), chance });
  },
  'daily, moved by five hours': (random) =>
    run(random, DAILY).map((time) => (time > START + 150 * DAY_MS ? time + hours(5) : time)),
};

/** Each rhythm's name with its arrival times, distinct and in order. */
export function generateRhythms(seed: number): [string, Instant[]][] {
  return Object.entries(RHYTHMS).map(([name, generate], index) => {
    const times = generate(seeded(seed * 100 + index)).map((time) => Math.round(time / SECOND_MS) * SECOND_MS);
    return [name, [...new Set(times)].sort((a, b) => a - b)];
  });
}
