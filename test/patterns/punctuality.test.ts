import { describe, expect, it } from 'vitest';
import { rememberArrivals } from '../../shared/patterns/arrivals.ts';
import { learnDueAt } from '../../shared/patterns/learned.ts';
import { declaredRhythm, judgeDeliveries, learnedRhythm } from '../../shared/patterns/punctuality.ts';
import { days, hours, minutes } from '../support/check.ts';

const MONDAY = Date.parse('2026-11-02T00:00Z');
const declared = (expect) => declaredRhythm({ timezone: 'UTC', except: [], ...expect });

/** As checks that are `stepMs` apart would judge them. */
function judge(
  rhythm,
  arrivals: number[],
  from: number,
  until: number,
  stepMs: number,
  keep = (come: number[]) => come,
) {
  let cursor = { through: from };
  const all = [];
  for (let now = from; cursor.through < until; now += stepMs) {
    const judged = judgeDeliveries(rhythm, keep(arrivals.filter((at) => at <= now)), cursor, Math.min(now, until));
    all.push(...judged.due);
    cursor = judged.cursor;
  }
  return { due: all.length, onTime: all.filter(({ isOnTime }) => isOnTime).length };
}

describe.each([minutes(35), days(40)])('with checks %d ms apart', (stepMs) => {
  it('a slot is met once, by a delivery of many parts or an early one, and each missed slot counts', () => {
    const parts = [0, 1, 2].map((part) => MONDAY + days(1) + hours(6) + minutes(part));
    const arrivals = [MONDAY + hours(6), ...parts, MONDAY + days(2) + hours(5.5), MONDAY + days(7) + hours(9)];
    const rhythm = declared({ cron: '0 6 * * 1-5', except: ['2026-11-06'] });
    expect(judge(rhythm, arrivals, MONDAY + hours(12), MONDAY + days(8), stepMs)).toEqual({ due: 4, onTime: 2 });
  });

  it('a day of silence weighs as much as a day of deliveries', () => {
    const arrivals = Array.from({ length: 7 }, (_, index) => MONDAY + hours(4 * index));
    const rhythm = declared({ every: hours(4), grace: minutes(30) });
    expect(judge(rhythm, arrivals, MONDAY, MONDAY + hours(49), stepMs)).toEqual({ due: 12, onTime: 6 });
  });

  it('a learned feed misses what it had the week before, and so nothing at the weekend', () => {
    const weekdays = Array.from({ length: 24 }, (_, day) => MONDAY + days(day) + hours(6)).filter(
      (at) => new Date(at).getUTCDay() % 6,
    );
    const rhythm = learnedRhythm(learnDueAt, days(1), []);
    expect(judge(rhythm, weekdays, MONDAY + days(21), MONDAY + days(30), stepMs)).toEqual({ due: 7, onTime: 3 });
  });
});

describe.each([
  { every: minutes(2), grace: minutes(3) },
  { cron: '*/2 * * * *', grace: minutes(1) },
])('a feed that is due every two minutes, by %o', (expectation) => {
  const all = Array.from({ length: 181 }, (_, index) => MONDAY + minutes(2 * index));
  const judged = (arrivals: number[], stepMs: number) =>
    judge(declared(expectation), arrivals, MONDAY, MONDAY + hours(6), stepMs, (come) => rememberArrivals([], come));

  it('has each delivery judged by hourly checks', () => {
    expect(judged(all, hours(1))).toEqual({ due: 180, onTime: 180 });
  });

  it('is not called late for arrivals that are no longer kept', () => {
    const { due, onTime } = judged(all, hours(6));
    expect([due - onTime, onTime >= 48]).toEqual([0, true]);
  });

  it('is still late for a silence that reaches beyond a half hour', () => {
    const { due, onTime } = judged(all.toSpliced(40, 30), hours(6));
    expect(due - onTime).toBeGreaterThanOrEqual(12);
  });
});
