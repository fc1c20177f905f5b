import { expect, test } from 'vitest';
import { days, hours, minutes, untimed } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack, transcriptOf } from '../support/scenario.ts';

/** The deployed handlers, checking hourly so that weeks pass quickly. It starts on a Tuesday at 08:00. */
async function watch({ job = '{}', warehouse: keys = '', quirks, prepare } = {}) {
  const sandbox = await startSandbox({ transport: 'direct' });
  const warehouse = sandbox.addWorkgroup('analytics-wg', { quirks });
  const orders = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  (prepare ?? (() => orders.seedHistory([sandbox.clock.now() - hours(1)])))(orders, sandbox.clock.now());
  const config = `
schedule: 1h
slack: { webhookParameter: /ingest-watch/slack, remindEvery: never }
warehouses: [{ workgroup: analytics-wg, jobs: { orders_in: ${job} }${keys} }]`;
  await deployStack(sandbox, { config });
  const transcript = transcriptOf(sandbox);
  await sandbox.advance(minutes(70));
  return { sandbox, warehouse, orders, config, transcript };
}

test('a rejected file stays open past its deletion and the seven days of history, until it is acknowledged', async () => {
  const { sandbox, orders, config, transcript } = await watch();
  const key = orders.deliver('broken.csv', { bad: true });
  await sandbox.advance(days(1));
  expect(untimed(transcript())).toEqual([
    'slack 🔴 Load failed: dev/orders_in',
    'ALARM analytics-wg/job/dev/orders_in (paged)',
  ]);

  orders.bucket.delete(key);
  orders.deliver('good.csv');
  await sandbox.advance(days(9));
  expect(transcript()).toEqual([]);
  expect((await cli(sandbox, 'check --no-stage', { config })).exitCode).toBe(0);
  expect((await cli(sandbox, 'check', { config })).exitCode).toBe(1);

  await cli(sandbox, ['ack', 'dev/orders_in', '--stage', 'prod', '--why', 'sent again as good.csv']);
  await sandbox.advance(days(2));
  expect(untimed(transcript())).toEqual([
    'slack ⚪ Acknowledged: Load failed: dev/orders_in',
    'OK analytics-wg/job/dev/orders_in (paged)',
  ]);
});

test('a file that Redshift never saw stalls the job, and is lost when a lifecycle rule takes it', async () => {
  const { sandbox, orders, transcript } = await watch();
  orders.bucket.notifies = false;
  const key = orders.deliver('missed.csv');
  orders.bucket.notifies = true;
  await sandbox.advance(days(8));
  expect(untimed(transcript())).toEqual([
    'slack 🔴 Job stalled: dev/orders_in',
    'ALARM analytics-wg/job/dev/orders_in (paged)',
  ]);

  orders.bucket.delete('orders/part-0000001.csv');
  await sandbox.advance(days(1));
  expect(transcript()).toEqual([]);
  orders.bucket.delete(key);
  await sandbox.advance(days(1));
  expect(untimed(transcript())).toEqual(['slack 🔴 File lost: dev/orders_in']);

  orders.bucket.notifies = false;
  orders.copyByHand([orders.deliver('missed.csv')]);
  await sandbox.advance(days(2));
  expect(untimed(transcript())).toEqual([
    'slack ✅ Resolved: Job stalled: dev/orders_in; ✅ Resolved: File lost: dev/orders_in',
    'OK analytics-wg/job/dev/orders_in (paged)',
  ]);
});

test('a key that is overwritten after Redshift has forgotten it is still known to have been loaded', async () => {
  const { sandbox, orders, transcript } = await watch();
  await sandbox.advance(days(8));
  const key = orders.deliver('part-0000001.csv');
  await sandbox.advance(days(1));
  expect(untimed(transcript())).toEqual(['slack 🟡 File overwritten: dev/orders_in']);
  orders.copyByHand([key]);
  await sandbox.advance(days(2));
  expect(untimed(transcript())).toEqual([
    'slack 🔵 File loaded twice: dev/orders_in; ✅ Resolved: File overwritten: dev/orders_in',
  ]);
});

test('after a wipe of the history, files loaded since the last look are unverified and not stalled', async () => {
  const { sandbox, warehouse, orders, transcript } = await watch();
  orders.deliver('before-the-wipe.csv');
  await sandbox.advance(minutes(5));
  warehouse.wipeHistory();
  await sandbox.advance(days(2));
  expect(untimed(transcript())).toEqual(['slack 🟡 Files unverified: dev/orders_in']);
  const { json } = await cli(sandbox, 'files orders_in --stage prod --json');
  expect(json.files.map(({ state }) => state)).toEqual(['unverified', 'loaded']);
});

test('a weekday feed is quiet over weekends with no configuration, and late on the day that it misses', async () => {
  const isWeekday = (time) => ![0, 6].includes(new Date(time).getUTCDay());
  const { sandbox, orders, transcript } = await watch({
    prepare(job, now) {
      const times = Array.from({ length: 35 }, (_, day) => now - days(35 - day) + hours(4) + minutes((day * 7) % 20));
      job.seedHistory(times.filter(isWeekday));
    },
  });
  const deliver = () => isWeekday(sandbox.clock.now()) && orders.deliver();
  const deliveries = sandbox.clock.every(days(1), deliver, Date.parse('2026-12-15T12:10Z'));
  await sandbox.advance(days(7));
  expect(transcript()).toEqual([]);

  deliveries.cancel();
  await sandbox.advance(days(8));
  expect(transcript()).toEqual(['+7d 13:00 slack 🟡 Source silent: dev/orders_in']);
  orders.deliver();
  await sandbox.advance(hours(2));
  expect(untimed(transcript())).toEqual(['slack ✅ Resolved: Source silent: dev/orders_in']);
});

test('a declared calendar pages for a missed day and not for a holiday', async () => {
  const job = '{ expect: { cron: "0 6 * * 1-5", timezone: America/New_York, grace: 2h, except: [2026-12-17] } }';
  const { sandbox, orders, transcript } = await watch({
    job,
    prepare: (each, now) => each.seedHistory([now - hours(21)]),
  });
  for (const day of [15, 16, 18, 22]) sandbox.clock.at(Date.parse(`2026-12-${day}T10:40Z`), () => orders.deliver());
  await sandbox.advance(days(7.5));
  expect(transcript()).toEqual([
    '+6d 13:00 slack 🔴 Source silent: dev/orders_in',
    '+6d 13:01 ALARM analytics-wg/job/dev/orders_in (paged)',
    '+7d 11:00 slack ✅ Resolved: Source silent: dev/orders_in',
    '+7d 11:01 OK analytics-wg/job/dev/orders_in (paged)',
  ]);
});

test('a missed file among random keys in a big prefix is found by the sweep, in few calls a check', async () => {
  const { sandbox, orders, transcript } = await watch({
    prepare(job, now) {
      job.bucket.seed(70_000, (index) => ({ key: `orders/${(index * 7919) % 70_001}.csv`, at: now - days(90) }));
      job.seedHistory([now - hours(1)], () => '0.5.csv');
    },
  });
  const listCalls = new Map();
  sandbox.onCall(({ action }) => {
    if (action.startsWith('s3:')) listCalls.set(sandbox.clock.now(), (listCalls.get(sandbox.clock.now()) ?? 0) + 1);
  });
  orders.bucket.notifies = false;
  orders.deliver('555.5.csv');
  await sandbox.advance(days(1));
  expect(untimed(transcript())).toEqual([
    'slack 🔴 Job stalled: dev/orders_in',
    'ALARM analytics-wg/job/dev/orders_in (paged)',
  ]);
  // The first sweep, and the one that a missed file starts, are hurried.
  expect([...listCalls.values()].filter((calls) => calls > 6).length).toBeLessThanOrEqual(4);
  expect(Math.max(...listCalls.values())).toBeLessThanOrEqual(50);
});
