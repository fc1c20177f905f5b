import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { generateRhythms } from '../../bench/rhythms-generated.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import type { Expectation } from '../../shared/config/schema.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import { rememberArrivals } from '../../shared/patterns/arrivals.ts';
import { declaredDeadline } from '../../shared/patterns/declared.ts';
import { learnDeadline } from '../../shared/patterns/learned.ts';
import { replay } from '../../shared/patterns/replay.ts';

const MONDAY = Date.UTC(2026, 0, 5);
const day = (days: number, hours = 0) => MONDAY + days * DAY_MS + hours * HOUR_MS;
const every = (stepMs: number, from: number, until: number) =>
  Array.from({ length: Math.floor((until - from) / stepMs) + 1 }, (_, index) => from + index * stepMs);
const isWeekday = (time: number) => new Date(time).getUTCDay() % 6 !== 0;
const learn = (times: number[]) => learnDeadline(rememberArrivals([], times));
const hoursAllowed = (times: number[]) => ((learn(times)?.dueAt ?? Number.NaN) - Math.max(...times)) / HOUR_MS;

function expectHoursAllowed(times: number[], above: number, below: number): void {
  expect(hoursAllowed(times)).toBeGreaterThan(above);
  expect(hoursAllowed(times)).toBeLessThan(below);
}

describe('remembered arrivals', () => {
  test('are the same however they are batched, and offering them again changes nothing', () => {
    const burst = fc.tuple(fc.nat(150 * 24), fc.array(fc.nat(3600), { maxLength: 40, size: 'max' }));
    const batches = fc
      .array(burst, { maxLength: 60, size: 'max' })
      .map((bursts) => bursts.map(([hour, seconds]) => seconds.map((second) => day(0, hour) + second * SECOND_MS)));
    fc.assert(
      fc.property(batches, (all) => {
        const known = all.reduce(rememberArrivals, []);
        expect(known).toEqual(rememberArrivals([], all.flat()));
        for (const batch of all) expect(rememberArrivals(known, batch)).toBe(known);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test('stay few, and span a month, for a file every 20 seconds', () => {
    const known = rememberArrivals([], every(20 * SECOND_MS, day(0), day(40) + 7 * MINUTE_MS));
    expect(known.length).toBeLessThanOrEqual(3000);
    expect(known[0]).toBeLessThan(day(10));
    expect(known.at(-1)).toBe(day(40) + 7 * MINUTE_MS);
    expect(learnDeadline(known)).toMatchObject({ words: 'several times a minute', dueAt: day(40) + 37 * MINUTE_MS });
  });
});

describe('a learned deadline', () => {
  test.each([0, 1, 2, 3, 4, 5, 6])('needs only five hourly days, from weekday %i', (start) => {
    for (const hour of [0, 7, 13, 23])
      expectHoursAllowed(every(HOUR_MS, day(start, hour), day(start + 5, hour - 1)), 1.35, 2);
  });

  test.each([
    ['daily', every(DAY_MS, day(0, 6), day(6, 6)), 24.4, 30, 'daily around 06:00 UTC'],
    ['long daily', every(DAY_MS, day(0, 6), day(90, 6)), 24.4, 25, 'daily around 06:00 UTC'],
    ['weekly', every(7 * DAY_MS, day(2, 9), day(100)), 168.4, 180, 'Wednesdays around 09:00 UTC'],
    ['every other day', every(2 * DAY_MS, day(0), day(70)), 48.4, 52, 'about every 2 d'],
    ['monthly', [0, 1, 2, 3, 4, 5, 6].map((month) => Date.UTC(2026, month, 1)), 31 * 24, 36 * 24, 'about monthly'],
    ['weekday', every(DAY_MS, day(0, 17), day(25, 17)).filter(isWeekday), 72.4, 75, 'weekdays around 17:00 UTC'],
  ])('gives a punctual %s feed a margin', (_, times, above, below, words) => {
    expectHoursAllowed(times, above, below);
    expect(learn(times)?.words).toBe(words);
  });

  test.each([
    ['nothing', []],
    ['a handful of irregular files', [day(0), day(1, 3), day(1, 9), day(4), day(9, 5), day(11), day(20)]],
    ['a backfill', every(10 * SECOND_MS, day(0), day(1, 6))],
    ['a backfill and a few files', [...every(MINUTE_MS, day(0), day(0, 20)), day(3), day(5, 4), day(9)]],
  ])('is not drawn from %s', (_, times) => {
    expect(learn(times)).toBeUndefined();
  });

  test('is not tightened by a backfill', () => {
    const daily = every(DAY_MS, day(0, 6), day(30, 6));
    expect(learn([...daily, ...every(MINUTE_MS, day(30, 7), day(30, 15))])?.dueAt).toBeGreaterThan(day(31, 6));
    expectHoursAllowed([...daily, ...every(MINUTE_MS, day(20, 7), day(20, 15))], 24, 27);
  });

  test.each([0.4, 5, 16, 100])('is not loosened by an outage of %d days', (days) => {
    for (const [stepMs, below] of [
      [HOUR_MS, 3],
      [DAY_MS, 27],
    ] as const) {
      const back = day(Math.ceil(30 + days));
      const times = [...every(stepMs, day(0), back - days * DAY_MS), ...every(stepMs, back, back + 9 * DAY_MS)];
      for (const { after, due = Infinity } of replay(times).deadlines.filter((each) => each.after >= back)) {
        expect(due - after).toBeLessThan(below * HOUR_MS);
      }
    }
  });

  test('is not loosened by an outage in the first week', () => {
    const times = every(HOUR_MS, day(0), day(8, 12)).filter((time) => time < day(1, 13) || time > day(2, 20));
    expectHoursAllowed(times, 1.35, 2);
  });

  test.each([
    ['slower', HOUR_MS, DAY_MS, 'daily around 00:00 UTC', 4],
    ['faster', DAY_MS, HOUR_MS, 'about hourly', 0],
  ])('adopts a %s rhythm within nine days', (_, beforeMs, afterMs, words, mostAlerts) => {
    const times = [...every(beforeMs, day(0), day(30) - 1), ...every(afterMs, day(30), day(39))];
    expectHoursAllowed(times, afterMs / HOUR_MS, afterMs / HOUR_MS + 3);
    expect(learn(times)?.words).toBe(words);
    expect(replay(times).alerts.length).toBeLessThanOrEqual(mostAlerts);
  });

  test('follows a daily file to a new hour', () => {
    const times = [...every(DAY_MS, day(0, 6), day(40)), ...every(DAY_MS, day(40, 11), day(60))];
    expect(replay(times).alerts.length).toBeLessThanOrEqual(3);
    expectHoursAllowed(times, 24, 31);
  });

  test.each([0, -8, 10])('sits out every weekend but the first, %i hours from UTC', (zoneHours) => {
    const local = (times: number[]) => times.filter(isWeekday).map((time) => time - zoneHours * HOUR_MS);
    const hourly = every(HOUR_MS, day(0), day(23, 12));
    const inOffice = hourly.filter((time) => Math.abs(new Date(time).getUTCHours() - 13) <= 4);
    for (const times of [local(hourly), local(inOffice)]) {
      expect(replay(times).alerts.filter(({ due }) => due > day(8))).toEqual([]);
      expectHoursAllowed(times, 1, 3);
    }
    expect(replay(local(every(DAY_MS, day(0, 17), day(60)))).alerts).toEqual([]);
  });

  test('keeps every weekday of a feed that now and then runs late or takes a holiday', () => {
    const times = new Map(generateRhythms(13)).get('weekdays, with holidays') ?? [];
    expect(learn(times)?.words).toMatch(/^weekdays around/);
  });

  test('is near while a feed is busy, and further off as it slows down', () => {
    const busyGaps = new Array<number>(31).fill(1);
    const cycle = [...busyGaps, 2, 3, 5, 8, 12, 18];
    const endingWith = (lastGaps: number[]) => {
      let hours = 0;
      return [...new Array(15).fill(cycle).flat(), ...lastGaps].map((gap) => {
        hours += gap;
        return day(0, hours);
      });
    };
    expectHoursAllowed(endingWith(busyGaps), 1, 9);
    expectHoursAllowed(endingWith(cycle.slice(0, -1)), 18, 25);
  });

  test('of a frequent feed in office hours is near by day, and waits out nights and weekends', () => {
    const inOffice = (time: number) => isWeekday(time) && Math.abs(new Date(time).getUTCHours() - 13) <= 4;
    const until = (last: number) => every(30 * MINUTE_MS, day(0), last).filter(inOffice);
    expectHoursAllowed(until(day(58, 12)), 0.5, 2);
    expectHoursAllowed(until(day(58, 17.5)), 15.5, 18);
    expectHoursAllowed(until(day(60, 17.5)), 63.5, 66);
  });

  test('takes three empty Mondays for a day off, unless the feed misses other days too', () => {
    const without = (missed: number[]) =>
      every(DAY_MS, day(0, 6), day(55, 6)).filter((time) => !missed.some((each) => time === day(each, 6)));
    const mondays = [35, 42, 49];
    expect(learn(without(mondays))?.words).not.toMatch(/^daily/);
    expect(learn(without([...mondays, 8, 16, 24, 32]))?.words).toBe('daily around 06:00 UTC');
  });

  test('learns that weekends have stopped', () => {
    const times = every(DAY_MS, day(0, 6), day(120)).filter((time) => time < day(56) || isWeekday(time));
    expect(replay(times).alerts.length).toBeLessThanOrEqual(2);
  });
});

test.each(generateRhythms(1))('the pin for "%s" is accepted, and would not have paged', (_, times) => {
  const recent = times.filter((time) => time > (times.at(-1) ?? 0) - 45 * DAY_MS).slice(-1000);
  const config = parseConfig(`warehouses: [{ workgroup: main, jobs: { feed: { expect: ${learn(recent)?.pin} } } }]`);
  const pinned = config.warehouses[0]?.jobs.feed?.expect as Expectation;
  const paged = recent.filter((next, index) => {
    const isLongGap = next - (recent[index - 1] ?? next) > 30 * MINUTE_MS;
    return isLongGap && declaredDeadline(pinned, recent.slice(0, index), next).silent;
  });
  expect(paged).toEqual([]);
});
