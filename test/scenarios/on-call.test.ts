import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { cli } from '../support/cli.ts';
import { startWatching } from '../support/watching.ts';

describe('paging', () => {
  it('pages for a second stalled job while the first is open, and once for each', async () => {
    const { warehouse, until } = await startWatching({ jobs: ['prices_in'] });
    const [orders, prices] = warehouse.jobs;
    orders.stall();
    orders.deliver();
    expect(await until('08:35')).toEqual([
      '08:30 slack 🔴 Job stalled: dev/orders_in',
      '08:31 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    prices.stall();
    prices.deliver();
    expect(await until('09:00')).toEqual([
      '08:55 slack 🔴 Job stalled: dev/prices_in',
      '08:56 ALARM reporting/job/dev/prices_in (paged)',
    ]);
    orders.unstall();
    prices.unstall();
    expect(await until('09:15')).toEqual([
      '09:05 slack ✅ Resolved: Job stalled: dev/orders_in; ✅ Resolved: Job stalled: dev/prices_in',
      '09:06 OK reporting/job/dev/orders_in (paged)',
      '09:06 OK reporting/job/dev/prices_in (paged)',
    ]);
  });

  it('keeps an alarm in its state while the monitor is blind', async () => {
    const { warehouse, orders, until } = await startWatching();
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:20')).toEqual([
      '08:15 slack 🔴 Load failed: dev/orders_in',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    warehouse.grant('none');
    orders.copyByHand([`${orders.prefix}bad.csv`]);
    expect(await until('09:30')).toEqual(['08:35 slack 🟡 Cannot see: reporting', '09:21 ALARM reporting/blind']);
  });

  it('tells a paused cluster as one problem, whatever waits behind it', async () => {
    const { warehouse, until } = await startWatching({ jobs: ['a', 'b', 'c'] });
    warehouse.pause();
    for (const job of warehouse.jobs) job.deliver();
    expect(await until('09:00')).toEqual([
      '08:15 slack 🔴 Warehouse unavailable: reporting',
      '08:16 ALARM reporting/warehouse/warehouse-unavailable (paged)',
    ]);
    warehouse.resume();
    expect(await until('09:30')).toEqual([
      '09:05 slack ✅ Resolved: Warehouse unavailable: reporting',
      '09:06 OK reporting/warehouse/warehouse-unavailable (paged)',
    ]);
  });

  it('mutes a maintenance window, and alerts when it is overrun', async () => {
    const settings = 'maintenance: [{ cron: "15 8 * * *", for: 45m }]';
    const { sandbox, warehouse, orders, until } = await startWatching({ settings });
    await sandbox.advanceTo('08:16');
    warehouse.pause();
    orders.deliver();
    expect(await until('08:59')).toEqual([]);
    expect(await until('09:11')).toEqual([
      '09:00 slack 🔴 Warehouse unavailable: reporting',
      '09:01 ALARM reporting/warehouse/warehouse-unavailable (paged)',
    ]);
    warehouse.resume();
    expect(await until('09:40')).toEqual([
      '09:15 slack ✅ Resolved: Warehouse unavailable: reporting',
      '09:16 OK reporting/warehouse/warehouse-unavailable (paged)',
    ]);
  });

  it('follows the threshold and severity of a feed, and reminds', async () => {
    const { warehouse, until } = await startWatching({
      jobs: ['clicks_in'],
      slack: 'remindEvery: 1h',
      settings: 'jobs: { orders_in: { thresholds: { stall: 5m } }, clicks_in: { severity: warning } }',
    });
    for (const job of warehouse.jobs) {
      job.stall();
      job.deliver();
    }
    expect(await until('09:30')).toEqual([
      '08:20 slack 🔴 Job stalled: dev/orders_in',
      '08:21 ALARM reporting/job/dev/orders_in (paged)',
      '08:30 slack 🟡 Job stalled: dev/clicks_in',
      '09:20 slack 🔴 Still open: Job stalled: dev/orders_in',
    ]);
  });

  it('is not flooded by a feed that flaps', async () => {
    const { sandbox, shop, until } = await startWatching({ replica: true });
    for (let round = 0; round < 6; round++) {
      shop.setState('ErrorState');
      await sandbox.advance(10 * MINUTE_MS);
      shop.setState('CdcRefreshState');
      await sandbox.advance(10 * MINUTE_MS);
    }
    expect(await until('12:20')).toEqual([
      '08:15 slack 🔴 Replication error: shop',
      '08:16 ALARM reporting/integration/shop-db (paged)',
      '08:25 slack ✅ Resolved: Replication error: shop',
      '08:26 OK reporting/integration/shop-db (paged)',
      '08:35 slack 🔴 Replication error: shop',
      '08:36 ALARM reporting/integration/shop-db (paged)',
      '08:45 slack ✅ Resolved: Replication error: shop',
      '08:46 OK reporting/integration/shop-db (paged)',
      '08:55 slack 🔴 Replication error: shop',
      '08:56 ALARM reporting/integration/shop-db (paged)',
      '12:05 slack ✅ Resolved: Replication error: shop',
      '12:06 OK reporting/integration/shop-db (paged)',
    ]);
  });

  it('tells forty failed tables as one, and none that is ignored', async () => {
    const settings = 'replicas: { shop: { ignoreTables: [sales.audit_log] } }';
    const { sandbox, shop, until } = await startWatching({ replica: true, settings });
    const fail = (table: string) => shop.setTable(table, 'Failed', 'The table has no primary key');
    fail('sales.audit_log');
    shop.integration.setStatus('needs_attention');
    expect(await until('08:30')).toEqual([]);
    for (let index = 0; index < 40; index++) fail(`sales.table_${index}`);
    expect(await until('08:45')).toEqual([
      '08:35 slack 🔴 Tables failed: shop',
      '08:36 ALARM reporting/integration/shop-db (paged)',
    ]);
    expect(sandbox.slack().messages.at(-1)?.text).toContain('40 tables');
  });
});

describe('the ways to end an alert', () => {
  it('ack accepts the present files, and a new one alerts again', async () => {
    const { sandbox, orders, until } = await startWatching();
    expect((await cli(sandbox, 'ack orders_in --why early')).exitCode).toBe(2);
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:21')).toEqual([
      '08:15 slack 🔴 Load failed: dev/orders_in',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    expect((await cli(sandbox, 'ack orders_in')).stderr).toContain('--why');
    expect((await cli(sandbox, ['ack', 'orders_in', '--why', 'a test file'])).stdout).toContain('bad.csv');
    expect(await until('08:41')).toEqual([
      '08:25 slack ⚪ Acknowledged: Load failed: dev/orders_in',
      '08:26 OK reporting/job/dev/orders_in (paged)',
    ]);
    orders.deliver('worse.csv', { bad: true });
    expect(await until('08:50')).toEqual([
      '08:45 slack 🔴 Load failed: dev/orders_in',
      '08:46 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    const [{ acknowledgements }] = (await cli(sandbox, 'status --json')).json.warehouses;
    expect(acknowledgements).toMatchObject([{ who: expect.stringContaining('engineer'), why: 'a test file' }]);
  });

  it('silence holds back Slack and the alarm, and expires', async () => {
    const { sandbox, orders, until } = await startWatching();
    expect((await cli(sandbox, 'silence orders_in --why vendor')).stderr).toContain('--for 4h');
    expect((await cli(sandbox, 'silence orders_in --for 90d --why vendor')).exitCode).toBe(2);
    expect((await cli(sandbox, 'silence nobody --for 1h --why vendor')).exitCode).toBe(2);
    expect((await cli(sandbox, 'silence orders_in --end')).stderr).toContain('There is no silence');
    expect((await cli(sandbox, 'silence orders_in --for 30m --why vendor --json')).json.until).toBe(
      '2026-12-15T08:41:00Z',
    );
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:44')).toEqual([]);
    expect(await until('08:50')).toEqual([
      '08:45 slack 🔴 Load failed: dev/orders_in',
      '08:46 ALARM reporting/job/dev/orders_in (paged)',
    ]);
  });

  it('a dropped job stays watched until it is retired, which may come first', async () => {
    const { sandbox, warehouse, alarms, until } = await startWatching({ jobs: ['old_in'] });
    await cli(sandbox, 'retire old_in --why replaced');
    expect(await until('08:21')).toEqual([]);
    for (const job of [...warehouse.jobs]) job.drop();
    expect(await until('08:41')).toEqual([
      '08:25 slack 🔴 Job missing: dev/orders_in',
      '08:26 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    expect(alarms('/job/')).toEqual(['dev/orders_in']);
    await cli(sandbox, 'retire orders_in --why dropped');
    expect(await until('08:50')).toEqual(['08:45 slack ⚪ Retired: Job missing: dev/orders_in']);
    expect(alarms('/job/')).toEqual([]);
  });

  it('a recreated integration ends its own incident, under its own alarm', async () => {
    const { warehouse, shop, alarms, until } = await startWatching({ replica: true });
    shop.integration.delete();
    expect(await until('08:21')).toEqual([
      '08:11 slack 🔴 Integration missing: shop-db',
      '08:12 ALARM reporting/integration/shop-db (paged)',
    ]);
    warehouse.addReplica('shop');
    expect(await until('08:35')).toEqual([
      '08:25 slack ✅ Resolved: Integration missing: shop-db',
      '08:26 OK reporting/integration/shop-db (paged)',
    ]);
    expect(alarms('/integration/shop')).toHaveLength(1);
  });

  it('a deleted warehouse stays watched until it is retired, and is watched again if it comes back', async () => {
    const { sandbox, warehouse, alarms, until } = await startWatching({ discover: true });
    sandbox.addCluster('other').addReplica('shop');
    warehouse.delete();
    expect(await until('08:31')).toEqual([
      '08:15 slack 🔴 Warehouse unavailable: reporting',
      '08:16 ALARM reporting/warehouse/warehouse-unavailable (paged)',
    ]);
    await cli(sandbox, 'retire reporting --why deleted');
    expect(await until('08:51')).toEqual(['08:35 slack ⚪ Retired: Warehouse unavailable: reporting']);
    expect(alarms('/reporting/')).toEqual([]);
    const watched = async () => (await cli(sandbox, 'status --json')).json.warehouses.map(({ name }) => name);
    expect(await watched()).toEqual(['other']);

    sandbox.addCluster('reporting').addJob('orders_in');
    expect(await until('09:10')).toEqual([]);
    expect(await watched()).toEqual(['other', 'reporting']);
  });
});

describe('status', () => {
  it("shows the stack's view and its age, and asks the warehouse nothing", async () => {
    const { sandbox, warehouse, orders, until } = await startWatching();
    expect(await cli(sandbox, 'status')).toMatchObject({ exitCode: 0 });
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:22')).toEqual([
      '08:15 slack 🔴 Load failed: dev/orders_in',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    const statements = warehouse.statements.length;
    const { stdout, exitCode } = await cli(sandbox, 'status');
    expect(stdout).toContain('Checked 2 min ago.');
    expect(stdout).toContain('critical Load failed: dev/orders_in');
    expect([exitCode, warehouse.statements.length]).toEqual([1, statements]);
  });

  it('says plainly that a stage is not deployed', async () => {
    const { sandbox } = await startWatching();
    expect(await cli(sandbox, 'status --stage staging')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('Stage staging is not deployed in us-east-1'),
    });
  });
});
