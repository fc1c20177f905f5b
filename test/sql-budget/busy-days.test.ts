import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY, type Days, looksOver, READINGS } from '../support/busy-days.ts';

const HOUR = 60;
/** Where in a cycle of this length a minute falls. Minutes before the first check are negative. */
const phase = (minute: number, length: number) => ((minute % length) + length) % length;
/** Between 16 and 64 RPU, and never level for a half hour. */
const scaling = (minute: number) => 16 * (1 + phase(Math.floor(minute / 7) ** 2 + Math.floor(minute / 13), 4));
const isBurst = (minute: number) => phase(minute, 23) < 5;

const longestGap = (looks: number[], from: number, until: number) =>
  Math.max(
    ...[...looks.filter((at) => at > from && at < until), until].map((at, index, all) => at - (all[index - 1] ?? from)),
  );
const mostInDay = (looks: number[]) =>
  Math.max(...looks.map((now) => looks.filter((at) => at <= now && now - at < DAY).length));

describe.each(Object.keys(READINGS))('with ComputeSeconds as %s and no base capacity', (reading) => {
  /** The first hour's suspicions use up the limit. */
  const spent = (given: Partial<Days>) =>
    looksOver({
      reading,
      rpuAt: () => 0,
      days: 1,
      baseRpu: 16,
      budget: { looksPerDay: 2 },
      isSuspiciousAt: (minute) => minute < HOUR,
      ...given,
    });

  test.each([
    ['queries, since before the first check', { rpuAt: scaling }],
    ['queries, with idle time in ComputeCapacity', { rpuAt: scaling, countsIdleTime: true }],
    [
      'zero-ETL, from the morning',
      { rpuAt: (minute) => (minute < 4 * HOUR ? 0 : scaling(minute)), isQueryAt: () => false },
    ],
  ])('a workgroup that scales gets free looks while it is kept busy by %s', (_, workload) => {
    expect(longestGap(spent(workload).free, 5 * HOUR, DAY)).toBeLessThanOrEqual(90);
  });

  test.each([
    ['a load every ten minutes', (minute) => (phase(minute, 10) === 2 ? 128 : 0)],
    ['a load every half hour', (minute) => (phase(minute, 30) === 2 ? 128 : 0)],
    ['short queries at a large capacity', (minute) => (isBurst(minute) ? 520 : 0)],
  ])('%s does not pass for a busy workgroup, however ComputeCapacity is averaged', (_, rpuAt) => {
    for (const countsIdleTime of [false, true]) {
      const { paid, chosen } = spent({ rpuAt, countsIdleTime, baseRpu: 128 });
      expect(paid.slice(1).filter((minute) => !chosen.includes(minute))).toEqual([]);
    }
  });

  test('a workgroup that zero-ETL has always kept busy, and that scales, gets a look every few hours', () => {
    const { free } = looksOver({ reading, rpuAt: scaling, baseRpu: 16, countsIdleTime: true, isQueryAt: () => false });
    expect(longestGap(free, 0, 2 * DAY)).toBeLessThanOrEqual(3 * HOUR);
  });

  test.each([
    [{}, 12],
    [{ looksPerDay: 4 }, 4],
    [{ usdPerDay: 2 }, 2],
  ])('an idle workgroup with the same sums stays within a tenth of its spending, and within %j', (budget, most) => {
    for (const everyMinutes of [20, 300]) {
      const rpuAt = (minute: number) => (phase(minute - 1, everyMinutes) < 4 ? 128 : 0);
      const { paid } = looksOver({ reading, rpuAt, countsIdleTime: true, days: 3, tickMinutes: 15, budget });
      expect(mostInDay(paid)).toBeLessThanOrEqual(most);
      // It starts with three, and earns a dollar's or two dollars' worth a day by itself.
      expect(paid.length).toBeLessThanOrEqual(3 + 3 * Math.max(2.5, 1.25 + (0.4 * DAY) / everyMinutes));
    }
  });

  test('a spell that scales earns no look for hours after its end', () => {
    const rpuAt = (minute: number) => (minute < 5 * HOUR ? 8 * scaling(minute) : 0);
    const { chosen } = looksOver({ reading, rpuAt, countsIdleTime: true, days: 0.5 });
    expect(chosen.filter((minute) => minute > 5 * HOUR)).toEqual([]);
  });

  test('bursts that follow a steady spell do not pass for more of it', () => {
    const rpuAt = (minute: number) => (minute < 3 * HOUR ? 16 : phase(minute - 1, 10) < 3 ? 136 : 0);
    expect(spent({ rpuAt, countsIdleTime: true }).paid.length).toBeLessThanOrEqual(3);
  });

  test('the ends of long spells leave the default budget its looks for the night', () => {
    const rpuAt = (minute: number) => (phase(minute, DAY) < 12 * HOUR && phase(minute - 60, 6 * HOUR) < 178 ? 128 : 0);
    const isSuspiciousAt = (minute: number) => phase(minute, DAY) === 21 * HOUR;
    const { chosen } = looksOver({ reading, rpuAt, days: 3, isSuspiciousAt });
    expect(chosen.filter(isSuspiciousAt)).toHaveLength(3);
  });

  test('a look is not taken for paid because the metrics cannot be read', () => {
    const isUnreadAt = (minute: number) => phase(minute, 3 * HOUR) >= 2 * HOUR;
    const { free } = looksOver({ reading, rpuAt: () => 128, days: 1, isUnreadAt });
    expect(longestGap(free, 0, DAY)).toBeLessThanOrEqual(100);
  });

  test('a long spell gets looks after the end of a short one has passed the limit', () => {
    const isBusy = (minute: number) => (minute >= 2 * HOUR && minute < 160) || minute > 4 * HOUR;
    const { paid, free } = spent({
      rpuAt: (minute) => (isBusy(minute) ? 16 : 0),
      lateMinutes: 15,
      isSuspiciousAt: () => true,
    });
    expect(paid).toHaveLength(3);
    expect(longestGap(free, 9 * HOUR, DAY)).toBeLessThanOrEqual(90);
  });

  test('whatever the spells, no look is paid for by choice past a limit, and those that end them keep to it on average', () => {
    const cycle = fc.record({ busy: fc.integer({ min: 35, max: 400 }), idle: fc.integer({ min: 20, max: 300 }) });
    const property = fc.property(cycle, fc.integer({ min: 2, max: 4 }), ({ busy, idle }, looksPerDay) => {
      const rpuAt = (minute: number) => (phase(minute, idle + busy) < idle ? 0 : 16);
      const days = 4;
      const { paid, chosen } = spent({
        rpuAt,
        days,
        tickMinutes: 15,
        budget: { looksPerDay },
        isSuspiciousAt: () => true,
      });
      expect(
        Math.max(...chosen.map((now) => paid.filter((at) => at <= now && now - at < DAY).length)),
      ).toBeLessThanOrEqual(looksPerDay);
      expect(mostInDay(paid)).toBeLessThanOrEqual(looksPerDay + 2);
      expect(paid.length).toBeLessThanOrEqual(days * looksPerDay + 3);
    });
    fc.assert(property, { seed: 1, numRuns: 6 });
  });
});
