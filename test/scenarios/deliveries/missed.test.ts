import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../shared/config/parse.ts';
import { withSilenceAccepted } from '../../../shared/patterns/excused.ts';
import { learnDueAt } from '../../../shared/patterns/learned.ts';
import { days, hours } from '../../support/check.ts';
import { dailyFeed } from './setup.ts';

describe.each([
  ['learned', '', '🟡'],
  ['declared', 'expect: { cron: "0 9 * * *" }, ', '🔴'],
])('a missed delivery of a %s rhythm', (_, rhythm, mark) => {
  const silent = expect.stringContaining(`slack ${mark} Source silent`);
  const inSlack = (lines: string[]) => lines.filter((line) => line.startsWith('slack'));

  it('is not told on a holiday, and is on the day after', async () => {
    const top = 'calendars: { feasts: { dates: [2026-12-15, 2026-12-16] } }';
    const { elapse } = await dailyFeed(`${rhythm}holidays: [feasts]`, { top });
    expect(await elapse(hours(47))).toEqual([]);
    expect(inSlack(await elapse(hours(4)))).toEqual([silent]);
  });

  it('can be accepted, and the next is due as usual', async () => {
    const { elapse, ack, status } = await dailyFeed(`${rhythm}volume: none`);
    expect(inSlack(await elapse(hours(13)))).toEqual([silent]);
    await ack('orders_in');
    expect(inSlack(await elapse(hours(10)))).toEqual([expect.stringContaining('Acknowledged: Source silent')]);
    expect(await status()).toBe(0);
    expect(inSlack(await elapse(hours(4)))).toEqual([silent]);
  });
});

it('the next missed delivery after an ack is told in time, where only SQL shows arrivals', async () => {
  const { orders, elapse, ack } = await dailyFeed('expect: { cron: "0 9 * * *" }', { kind: 'workgroup' });
  orders.bucket.listable = false;
  expect((await elapse(hours(13))).join()).toContain('🔴 Source silent');
  await ack('orders_in');
  await elapse(hours(11));
  expect((await elapse(hours(3))).join()).toContain('🔴 Source silent');
});

it.each([1, 8, 40])('after an ack of %i days of silence, a daily file is due at its usual time', (missed) => {
  const nine = Date.parse('2026-11-01T09:00Z');
  const arrivals = Array.from({ length: 21 }, (_, index) => nine - days(20 - index));
  const dueAt = learnDueAt(withSilenceAccepted(arrivals, nine + days(missed) + hours(13)));
  expect(Math.floor((dueAt - nine - days(missed + 1)) / hours(1))).toBe(0);
});

it('a calendar that does not exist is refused, with its line', () => {
  expect(() => parseConfig('calendars: { us: { dates: [] } }\nholidays: [uk]')).toThrow(
    /2.*holidays\[0\]: expected a name/,
  );
});
