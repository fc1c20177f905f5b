import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../shared/config/parse.ts';
import type { Expectation } from '../../shared/config/schema.ts';
import { isoTime } from '../../shared/core/time.ts';
import { declaredDeadline } from '../../shared/patterns/declared.ts';
import { lastWindow } from '../../shared/patterns/windows.ts';

/** `12-15 06:00`, in 2026 and UTC. */
const at = (time: string) => Date.parse(`2026-${time.replace(' ', 'T')}Z`);
const shown = (time: number) => isoTime(time).slice(5, 16).replace('T', ' ');
const warehouse = (keys: string) => parseConfig(`warehouses: [{ workgroup: main, ${keys} }]`).warehouses[0];
const expectation = (yaml: string) =>
  warehouse(`jobs: { feed: { expect: { ${yaml} } } }`)?.jobs.feed?.expect as Expectation;

const DAILY = 'cron: "0 6 * * *", grace: 2h';
const HOURLY = 'cron: "0 * * * *"';
const NEW_YORK = 'timezone: America/New_York';

describe('a declared deadline', () => {
  test.each([
    ['a gap', 'every: 4h', ['12-15 06:00'], '12-15 10:00'],
    ['a gap with grace', 'every: 4h, grace: 30m', ['12-15 06:00'], '12-15 10:30'],
    ['a gap over holidays', 'every: 4h, except: [2026-12-26, 2026-12-25]', ['12-24 23:00'], '12-27 03:00'],
    ['a gap from within a holiday', `every: 4h, ${NEW_YORK}, except: [2026-12-25]`, ['12-25 12:00'], '12-26 09:00'],
    ['a holiday of 25 hours', `every: 4h, ${NEW_YORK}, except: [2026-11-01]`, ['11-01 03:00'], '11-02 08:00'],
    ['a file on the dot', DAILY, ['12-15 06:00'], '12-16 08:00'],
    ['a file one grace early', DAILY, ['12-15 04:00'], '12-16 08:00'],
    ['a file too early', DAILY, ['12-15 03:59'], '12-15 08:00'],
    ['a very late file', DAILY, ['12-15 23:00'], '12-16 08:00'],
    ['a late file within the grace of the next slot', HOURLY, ['12-15 09:02', '12-15 10:50'], '12-15 12:00'],
    ['a late delivery of two files', HOURLY, ['12-15 09:02', '12-15 10:40', '12-15 10:41'], '12-15 12:00'],
    ['an early file once the last slot is met', HOURLY, ['12-15 09:02', '12-15 10:02', '12-15 10:50'], '12-15 13:00'],
    ['files that are always early', HOURLY, ['12-15 08:55', '12-15 09:55', '12-15 10:55'], '12-15 13:00'],
    ['files that are always late', HOURLY, ['12-15 08:40', '12-15 09:40', '12-15 10:40'], '12-15 12:00'],
    [
      'a weekend and a holiday',
      `cron: "0 6 * * 1-5", ${NEW_YORK}, except: [2026-12-25]`,
      ['12-24 11:00'],
      '12-28 12:00',
    ],
    [
      'a holiday in the zone, not in UTC',
      'cron: "0 6 * * *", timezone: Asia/Tokyo, except: [2026-12-25]',
      ['12-23 21:00'],
      '12-25 22:00',
    ],
    ['slots at midnight around a holiday', 'cron: "0 0 * * *", except: [2026-12-25]', ['12-24 00:00'], '12-26 01:00'],
    ['the end of the month', 'cron: "0 6 L * *", grace: 1d', ['01-31 07:00'], '03-01 06:00'],
    ['clocks going forward', `${DAILY}, ${NEW_YORK}`, ['03-07 11:00'], '03-08 12:00'],
    ['a time that clocks skip', `cron: "30 2 * * *", ${NEW_YORK}`, ['03-07 07:30'], '03-08 08:00'],
    ['a time that clocks repeat', `cron: "30 1 * * *", grace: 10m, ${NEW_YORK}`, ['11-01 05:31'], '11-02 06:40'],
  ])('%s', (_, yaml, files, due) => {
    const judge = (now: number) => declaredDeadline(expectation(yaml), files.map(at), now);
    expect(shown(judge(at(due)).dueAt)).toBe(due);
    expect(judge(at(due)).silent).toBe(false);
    expect(judge(at(due) + 1)).toMatchObject({ silent: true, dueAt: at(due) });
    expect(judge(at('12-31 23:59'))).toMatchObject({ silent: true, dueAt: at(due) });
  });

  test('a feed that has never delivered is silent', () => {
    const now = at('12-15 07:00');
    expect(declaredDeadline(expectation('every: 4h'), [], now).silent).toBe(true);
    expect(declaredDeadline(expectation(DAILY), [], now)).toMatchObject({ silent: true, dueAt: at('12-14 08:00') });
  });
});

describe('maintenance windows', () => {
  const windows = warehouse(
    `maintenance: [{ cron: "0 1 * * 0", for: 8h, ${NEW_YORK} }, { cron: "0 7 * * *", for: 1h }]`,
  );

  test.each([
    ['12-13 05:59', '12-12 07:00', '12-12 08:00'],
    ['12-13 06:00', '12-13 06:00', '12-13 14:00'],
    ['12-13 07:30', '12-13 06:00', '12-13 14:00'],
    ['12-14 07:30', '12-14 07:00', '12-14 08:00'],
  ])('at %s, the one that ends last runs from %s to %s', (now, start, end) => {
    expect(lastWindow(windows?.maintenance ?? [], at(now))).toEqual({ start: at(start), end: at(end) });
  });

  test('there may be none', () => {
    expect(lastWindow([], at('12-13 06:00'))).toBeUndefined();
  });
});
