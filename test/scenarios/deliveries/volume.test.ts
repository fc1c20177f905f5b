import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../shared/config/parse.ts';
import { judgeVolume } from '../../../shared/patterns/volume.ts';
import { days, hours, minutes } from '../../support/check.ts';
import { cli, temporaryFile } from '../../support/cli.ts';
import { names, paged, resolved, SMALL_LIMITS, startFiles } from '../files/setup.ts';
import { DROP, dailyFeed, ENDED, HEADER, twiceDaily } from './setup.ts';

describe('a learned drop', () => {
  it.each([
    ['a file with only its header', HEADER, '30 bytes'],
    ['an empty file, which is no silence', { rows: 0, size: 0 }, '0 bytes'],
  ])('is told for %s, and a usual delivery ends it', async (_, content, size) => {
    const { orders, elapse, lastText } = await dailyFeed();
    orders.deliver('today.csv', content);
    expect(await elapse(hours(24))).toEqual([DROP]);
    expect(lastText()).toContain(`holds ${size}, where 5.93 kB to 10.8 kB is usual: orders/today.csv`);
    orders.deliver('tomorrow.csv');
    expect(await elapse(hours(2))).toEqual([ENDED]);
  });

  it('costs no SQL', async () => {
    const { warehouse, orders, elapse } = await dailyFeed('', { kind: 'workgroup' });
    const statements = warehouse.statements.length;
    orders.bucket.put('orders/today.csv', { rows: 0, size: 0 });
    expect([await elapse(hours(2)), warehouse.statements.length]).toEqual([[DROP], statements]);
  });

  it('ends with an ack, which does not cover the next delivery', async () => {
    const { orders, elapse, ack } = await dailyFeed();
    orders.deliver('today.csv', HEADER);
    await elapse(hours(2));
    await ack('orders_in');
    expect(await elapse(hours(22))).toEqual([expect.stringContaining('Acknowledged: Volume drop')]);
    orders.deliver('tomorrow.csv', HEADER);
    expect(await elapse(hours(2))).toEqual([DROP]);
  });

  it('is not covered by an ack that was given while the delivery was arriving', async () => {
    const { orders, elapse, ack } = await dailyFeed();
    orders.deliver('today.csv', HEADER);
    orders.deliver('test.csv', { bad: true, size: 10 });
    await elapse(minutes(5));
    await ack('orders_in');
    expect((await elapse(hours(2))).join()).toContain('🟡 Volume drop');
  });

  it('of a steady feed is covered only by an ack that followed it', async () => {
    const { sandbox, orders, watch, elapse, ack } = await startFiles({ schedule: '1h' });
    orders.seedHistory(Array.from({ length: 360 }, (_, index) => sandbox.now() - hours(360 - index)));
    orders.deliver();
    sandbox.clock.after(hours(1), () => orders.deliver());
    await watch(minutes(70));
    orders.deliver('test.csv', { bad: true, size: 10 });
    await elapse(minutes(40));
    await ack('orders_in');
    let content = HEADER;
    sandbox.clock.every(hours(1), () => orders.deliver(undefined, content));
    expect((await elapse(hours(6))).join()).toContain('🟡 Volume drop');
    await ack('orders_in');
    expect(await elapse(hours(3))).toEqual([expect.stringContaining('Acknowledged: Volume drop')]);
    content = { rows: 0, size: 0 };
    expect(await elapse(hours(3))).toEqual([DROP]);
  });

  it('is told for empty files that outlast a holiday, as soon as data is overdue', async () => {
    const top = 'calendars: { feasts: { dates: [2026-12-15] } }\nholidays: [feasts]';
    const { sandbox, orders, watch, elapse } = await startFiles({ schedule: '1h', top });
    orders.seedHistory(Array.from({ length: 360 }, (_, index) => sandbox.now() - hours(360 - index)));
    sandbox.clock.every(hours(1), () => orders.deliver(undefined, { rows: 0, size: 0 }));
    await watch(hours(15));
    expect(await elapse(hours(3) + minutes(5))).toEqual([DROP]);
  });

  it('is told for the first empty file of an hourly feed, which is no silence', async () => {
    const { sandbox, orders, watch, elapse } = await startFiles();
    orders.seedHistory(Array.from({ length: 360 }, (_, index) => sandbox.now() - hours(360 - index)));
    orders.deliver();
    await watch(hours(1));
    orders.deliver('empty.csv', { rows: 0, size: 0 });
    expect(await elapse(hours(1))).toEqual([DROP]);
    orders.deliver();
    expect(await elapse(hours(1))).toEqual([ENDED]);
  });

  it('is not hidden by a delivery that came eight hours late the day before', async () => {
    const { orders, elapse } = await dailyFeed('expect: none');
    await elapse(hours(8));
    orders.deliver('late.csv');
    await elapse(hours(16));
    orders.deliver('on-time.csv', HEADER);
    expect(await elapse(hours(2))).toEqual([DROP]);
  });

  it('is told after five holidays, whose small deliveries are not learned', async () => {
    const top = 'calendars: { feasts: { dates: [2026-12-15, 2026-12-16, 2026-12-17, 2026-12-18, 2026-12-19] } }';
    const { orders, elapse } = await dailyFeed('holidays: [feasts]', { top });
    for (const name of names(5)) {
      orders.deliver(name, HEADER);
      expect(await elapse(days(1))).toEqual([]);
    }
    orders.deliver('back.csv', HEADER);
    expect(await elapse(hours(2))).toEqual([DROP]);
  });

  it('is not called resolved when its size becomes the usual one', async () => {
    const { orders, elapse, lastText } = await dailyFeed();
    orders.deliver('0.csv', { rows: 20 });
    for (const day of [1, 2, 3, 4, 5])
      orders.warehouse.clock.after(days(day), () => orders.deliver(`${day}.csv`, { rows: 20 }));
    expect(await elapse(days(5) + hours(2))).toEqual([DROP, expect.stringContaining('No longer applies: Volume drop')]);
    expect(lastText()).toContain('now taken as usual');
  });

  it('is not told with `volume: none`, and then an empty file is silence', async () => {
    const { orders, elapse } = await dailyFeed('volume: none');
    orders.deliver('today.csv', { rows: 0, size: 0 });
    expect(await elapse(hours(4))).toEqual(['slack 🟡 Source silent: dev/orders_in']);
  });

  it('counts each file once, past every limit and though it is sent again', async () => {
    const { orders, elapse, check } = await dailyFeed('', { limits: SMALL_LIMITS });
    const keys = names(10).map((name) => orders.deliver(name, { rows: 1, size: 80 }));
    await elapse(hours(4));
    for (const key of keys) orders.bucket.put(key, orders.bucket.get(key));
    await elapse(hours(4));
    for (const args of [[], ['--no-stage']])
      expect((await check(...args)).finding('volume-drop').evidence.bytes).toBe(800);
  });
});

describe('a declared volume', () => {
  it.each([
    ['minBytes: 5kB', HEADER, '30 bytes, where at least 5 kB is declared'],
    ['minRows: 50', { rows: 0, size: 9000 }, '0 rows, where at least 50 are declared'],
  ])('pages: %s', async (declared, content, words) => {
    const { orders, elapse, lastText } = await dailyFeed(`volume: { ${declared} }`);
    orders.deliver('today.csv', content);
    expect(await elapse(hours(3))).toEqual(paged('Volume drop'));
    expect(lastText()).toContain(words);
    orders.deliver('the-rest.csv');
    expect(await elapse(hours(3))).toEqual(resolved('Volume drop'));
  });

  it('is met by the repair of a file that was cut short', async () => {
    const { orders, elapse } = await dailyFeed('volume: { minBytes: 5kB }');
    const key = orders.deliver('today.csv', { bad: true, size: 80 });
    expect((await elapse(hours(2))).join()).toContain('Volume drop');
    orders.copyByHand([orders.bucket.put(key).key]);
    expect((await elapse(hours(2))).join()).toMatch(/Resolved: Volume drop.*OK reporting/);
  });

  it.each([
    ['only its header', HEADER],
    ['nothing', { rows: 0, size: 0 }],
  ])("is held against each slot of a schedule, where the day's second file holds %s", async (_, content) => {
    const { orders, elapse } = await twiceDaily('volume: { minBytes: 5kB }');
    orders.deliver('afternoon.csv', content);
    expect(await elapse(hours(3))).toEqual(paged('Volume drop'));
  });

  it('adds up the rows of more parts than a ledger keeps', async () => {
    const { orders, elapse, check } = await dailyFeed('volume: { minRows: 50 }', { limits: { recentFiles: 2 } });
    for (const name of names(12)) orders.deliver(name, { rows: 4 });
    await elapse(hours(3));
    expect((await check()).finding('volume-drop').evidence.rows).toBe(48);
  });

  it.each([
    ['10MB', 10_000_000],
    ['1.5 KiB', 1536],
    ['500', 500],
  ])('reads %s', (text, minBytes) => {
    const config = parseConfig(`warehouses: [{ cluster: a, jobs: { b: { volume: { minBytes: ${text} } } } }]`);
    expect(config.warehouses[0].jobs.b.volume).toEqual({ minBytes });
  });
});

it('a drop does not end as a recovery because it has widened the margin', () => {
  const whole = [...Array(9).fill(8000), ...Array(6).fill(4000)].map((bytes, day) => ({
    ...{ firstAt: days(day), lastAt: days(day), bytes },
  }));
  let verdict = judgeVolume({ whole: whole.slice(0, 10), gapMs: days(1) });
  expect(verdict.drop).toBeDefined();
  for (let total = 11; verdict.drop; total++)
    verdict = judgeVolume({ whole: whole.slice(0, total), gapMs: days(1) }, verdict);
  expect(verdict.isAdopted).toBe(true);
});

it('a drop to nothing does not end because its days have widened the margin', () => {
  const whole = Array.from({ length: 8 * 24 }, (_, hour) => ({
    ...{ firstAt: hours(hour), lastAt: hours(hour), bytes: hour < 5 * 24 ? 8000 : 0 },
  }));
  const before = { drop: { since: days(5), low: 4000 }, emptied: whole[5 * 24] };
  expect(judgeVolume({ whole, gapMs: hours(1) }, before).drop).toEqual(before.drop);
});

it('backtest shows the drops in a listing, empty files too', async () => {
  const { sandbox } = await startFiles();
  const line = (day: number) =>
    `2026-11-${String(day + 1).padStart(2, '0')} 06:00:00 ${day === 20 ? 0 : '1.0 MiB'} in/${day}.csv`;
  const file = await temporaryFile('listing.txt', Array.from({ length: 25 }, (_, day) => line(day)).join('\n'));
  expect((await cli(sandbox, `backtest ${file} --json`)).json.volumeAlerts).toMatchObject([
    { at: '2026-11-21T06:20:00Z', bytes: 0 },
  ]);
  expect((await cli(sandbox, `backtest ${file}`)).stdout).toContain('0 bytes, where 777 kB to 1.42 MB is usual');
});
