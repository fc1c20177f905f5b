import { describe, expect, test } from 'vitest';
import { check, configFor, days, deliverUnseen, hours, minutes, untimed, withOrders } from '../../support/check.ts';
import { cli, temporaryFile } from '../../support/cli.ts';
import { startSandbox } from '../../support/sandbox.ts';
import { deployStack, transcriptOf } from '../../support/scenario.ts';

const SOURCE = 's3://acme-drop/orders/';

async function recover(sandbox, ...args) {
  return cli(sandbox, ['recover', 'orders_in', '--json', '--out', await temporaryFile('out'), ...args]);
}

describe('what counts as proof of a load', () => {
  test("not another job's load into a table of the same name", async () => {
    const { sandbox, warehouse, orders } = await withOrders();
    warehouse.addJob('staging_in', { source: SOURCE, table: 'staging.orders' });
    orders.stall();
    orders.deliver();
    await sandbox.advance(minutes(20));
    expect((await check(sandbox)).problems).toEqual(['job-stalled dev/orders_in']);
  });

  test('not the queue of a job that was dropped, nor the lack of a job', async () => {
    const { sandbox, warehouse, orders } = await withOrders();
    orders.stall();
    orders.deliver('queued.csv');
    orders.drop();
    orders.deliver('between.csv');
    await sandbox.advance(hours(1));
    warehouse.addJob('orders_in', { source: SOURCE }).deliver('after.csv');
    await sandbox.advance(hours(1));
    expect((await recover(sandbox)).json.missed.sort()).toEqual(['orders/between.csv', 'orders/queued.csv']);
  });

  test("a COPY by hand of a manual job's overwritten key", async () => {
    const { sandbox, orders } = await withOrders();
    const config = configFor('jobs: { orders_in: { mode: manual } }');
    const key = orders.deliver('part-0000001.csv');
    await sandbox.advance(hours(1));
    expect((await check(sandbox, { config })).problems).toEqual(['file-overwritten dev/orders_in']);
    orders.copyByHand([key]);
    expect((await check(sandbox, { config })).problems).toEqual([]);
  });

  test('the one load of a key that was replaced while queued', async () => {
    const { sandbox, orders } = await withOrders();
    orders.deliver('a.csv');
    await sandbox.advance(10_000);
    orders.deliver('a.csv');
    await sandbox.advance(hours(1));
    expect((await check(sandbox)).findings).toEqual([]);
  });
});

describe('what counts as proof of a miss', () => {
  test('not a record of files that has outlived the history of COPYs by hand', async () => {
    const { sandbox, orders } = await withOrders({ quirks: { fileRecordsExpire: false } });
    const keys = [orders.deliver('bad.csv', { bad: true }), ...deliverUnseen(orders, 'unseen.csv')];
    await sandbox.advance(minutes(20));
    orders.deliver('bad.csv');
    orders.copyByHand(keys);
    await sandbox.advance(days(8));
    const { missed, unverified } = (await recover(sandbox)).json;
    expect([missed, unverified.sort()]).toEqual([[], keys]);
  });

  test('not a wiped history, whatever since: says', async () => {
    const { sandbox, warehouse, orders } = await withOrders();
    warehouse.wipeHistory();
    await sandbox.advance(minutes(1));
    orders.deliver();
    await sandbox.advance(minutes(20));
    const result = await check(sandbox, { config: configFor('jobs: { orders_in: { since: 2026-12-01 } }') });
    expect([result.exitCode, result.problems]).toEqual([3, ['cannot-see dev/orders_in']]);
  });
});

describe('with the memory of a stack', () => {
  async function watch(prepare, job = '{}') {
    const sandbox = await startSandbox({ transport: 'direct' });
    const warehouse = sandbox.addCluster('reporting');
    const orders = warehouse.addJob('orders_in', { source: SOURCE });
    orders.seedHistory([days(10), hours(1)].map((ageMs) => sandbox.clock.now() - ageMs));
    const prepared = prepare?.(warehouse);
    const config = `schedule: 1h
slack: { webhookParameter: /ingest-watch/slack }
warehouses: [{ cluster: reporting, jobs: { orders_in: ${job} } }]`;
    await deployStack(sandbox, { config });
    const transcript = transcriptOf(sandbox);
    await sandbox.advance(minutes(70));
    return { sandbox, orders, prepared, heard: () => untimed(transcript()) };
  }
  const STALLED = ['slack 🔴 Job stalled: dev/orders_in', 'ALARM reporting/job/dev/orders_in (paged)'];

  test('a key from before the scope that is written again is overwritten, not missed', async () => {
    const { sandbox, orders, heard } = await watch();
    const key = orders.deliver('part-0000001.csv');
    await sandbox.advance(hours(2));
    expect(heard()).toEqual(['slack 🟡 File overwritten: dev/orders_in']);
    expect((await recover(sandbox, '--stage', 'prod')).json).toMatchObject({ missed: [], overwritten: [key] });
  });

  test('no file is forgotten before a listing has had the chance to show it', async () => {
    const { sandbox, orders, heard } = await watch();
    orders.bucket.listable = false;
    deliverUnseen(orders, 'missed.csv');
    await sandbox.advance(minutes(40));
    orders.seedHistory(Array.from({ length: 6100 }, (_, index) => sandbox.clock.now() - minutes(30) + index * 200));
    await sandbox.advance(hours(1));
    orders.bucket.listable = true;
    await sandbox.advance(hours(2));
    expect(heard()).toEqual(STALLED);
  });

  test("the alert's command uses it, and an acknowledged file can still be recovered", async () => {
    const { sandbox, orders, heard } = await watch();
    const keys = deliverUnseen(orders, 'missed.csv');
    await sandbox.advance(hours(1));
    expect(JSON.stringify(sandbox.slack().messages)).toContain(
      'recover dev/orders_in --cluster reporting --stage prod',
    );
    await cli(sandbox, 'ack dev/orders_in --why tomorrow');
    expect((await recover(sandbox, '--stage', 'prod')).json).toMatchObject({ missed: [], acknowledged: keys });
    expect(heard()).toEqual(STALLED);
  });

  test('a stall does not end when its COPY starts, but when that has loaded', async () => {
    const { sandbox, orders, heard } = await watch();
    orders.stall();
    orders.deliver();
    await sandbox.advance(hours(1));
    orders.loadMs = hours(3);
    orders.unstall();
    await sandbox.advance(hours(2.5));
    expect(heard()).toEqual(STALLED);
    await sandbox.advance(hours(2));
    expect(heard()).toEqual([
      'slack ✅ Resolved: Job stalled: dev/orders_in',
      'OK reporting/job/dev/orders_in (paged)',
    ]);
  });

  test('a job that comes back is not silent for the time that its prefix went unlisted', async () => {
    const { sandbox, orders, prepared: warehouse, heard } = await watch((each) => each, '{ expect: { every: 3h } }');
    orders.drop();
    await sandbox.advance(hours(3));
    orders.copyByHand([orders.deliver()]);
    warehouse.addJob('orders_in', { source: SOURCE });
    await sandbox.advance(hours(1));
    expect(heard().filter((line) => line.startsWith('slack'))).toEqual([
      'slack 🔴 Job missing: dev/orders_in',
      'slack ✅ Resolved: Job missing: dev/orders_in',
    ]);
  });

  test('a failed table has not recovered while it is only being tried again', async () => {
    const { sandbox, prepared: shop, heard } = await watch((warehouse) => warehouse.addReplica('shop'));
    for (const state of ['Failed', 'ResyncInitiated', 'Failed']) {
      shop.setTable('sales.orders', state, 'No primary key');
      await sandbox.advance(hours(1));
    }
    expect(heard()).toEqual(['slack 🔴 Tables failed: shop', 'ALARM reporting/integration/shop-db (paged)']);
  });
});
