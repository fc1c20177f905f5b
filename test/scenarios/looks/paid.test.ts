import { describe, expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { cli } from '../../support/cli.ts';
import { startSandbox } from '../../support/sandbox.ts';
import { deployStack, transcriptOf } from '../../support/scenario.ts';
import { bursts, clockTime, hourlyUntil, lastReport, paidReasons, told, watch, withBudget } from './setup.ts';

describe('an idle workgroup', () => {
  test('gets one burst for four hours of hourly files, which until then are unverified', async () => {
    const { sandbox, warehouse, orders } = await watch();
    const transcript = transcriptOf(sandbox);
    orders.seedHistory(hourlyUntil(sandbox.now()));
    orders.deliverEvery(HOUR_MS, sandbox.now() + 11 * MINUTE_MS);
    await sandbox.advanceTo('11:00');
    const { feeds, sql } = await lastReport(sandbox);
    expect(feeds[0].unverified).toEqual({ files: 3, since: Date.parse('2026-12-15T08:11:00Z') });
    expect([feeds[0].verifiedAt, sql.asOf].map(clockTime)).toEqual(['08:05', '08:05']);
    expect((await cli(sandbox, 'status')).stdout).toContain('dev/orders_in: 3 files unverified, for up to 2 h 49 min.');

    await sandbox.advanceTo('12:30');
    expect(bursts(warehouse)).toEqual(['08:05', '12:05']);
    expect(warehouse.compute.billedSeconds().added).toBe(120);
    expect(transcript()).toEqual([]);
  });

  test('has each of a few files verified soon after it lands, and no look between', async () => {
    const { sandbox, orders } = await watch();
    for (const time of ['10:11', '17:41']) await sandbox.advanceTo(time).then(() => orders.deliver());
    await sandbox.advanceTo('23:00');
    expect(paidReasons(sandbox).slice(1)).toEqual(['10:30 verifying a delivery', '18:00 verifying a delivery']);
  });

  test('is unknown once a file has gone unverified for six hours', async () => {
    const { sandbox, orders } = await watch({}, { config: withBudget('looksPerDay: 2') });
    await sandbox.advanceTo('08:11');
    orders.deliver();
    await sandbox.advanceTo('14:06');
    expect((await cli(sandbox, 'status')).exitCode).toBe(0);
    await sandbox.advanceTo('14:16');
    const { exitCode, json } = await cli(sandbox, 'status --json');
    expect([exitCode, json.warehouses[0].feeds.map(({ status }) => status)]).toEqual([3, ['unknown', 'healthy']]);
    expect(told(sandbox)).toEqual([]);
  });

  test.each([true, false])('of 128 RPU (reported: %s) earns a tenth of its own loads', async (reportsCapacity) => {
    const { sandbox, orders } = await watch({ rpu: 128, quirks: { reportsCapacity } });
    orders.seedHistory(hourlyUntil(sandbox.now(), 20 * MINUTE_MS));
    await sandbox.advanceTo('08:11');
    expect((await lastReport(sandbox)).sql.budget.limit).toBeCloseTo(7.2, 0);
  });

  test('keeps its budget when a restore has left it only hours of history', async () => {
    const { sandbox, warehouse, orders } = await watch({ rpu: 128 }, { config: '{ schedule: 1h }' });
    orders.seedHistory(hourlyUntil(sandbox.now(), 10 * MINUTE_MS));
    await sandbox.advance(23 * HOUR_MS);
    warehouse.wipeHistory();
    orders.deliverEvery(HOUR_MS);
    await sandbox.advance(6 * HOUR_MS);
    expect((await lastReport(sandbox)).sql.budget.limit).toBe(12);
  });

  test('is billed no more than its minute when every statement is too slow', async () => {
    const { sandbox, warehouse } = await watch();
    for (const view of [
      'load_history',
      'copy_job',
      'copy_job_detail',
      'copy_job_info',
      'load_error_detail',
      'load_detail',
    ])
      warehouse.viewFaults[`sys_${view}`] = 10 * MINUTE_MS;
    await sandbox.advanceTo('08:30');
    expect(sandbox.logs.filter(({ message }) => message === 'Could not cancel a statement')).toEqual([]);
    expect(warehouse.compute.billedSeconds().added).toBe(60 * bursts(warehouse).length);
  });

  test('with AI-driven scaling has its looks priced by ComputeCapacity', async () => {
    const { sandbox } = await watch({ rpu: 16, quirks: { reportsCapacity: false } });
    await sandbox.advanceTo('08:21');
    expect((await lastReport(sandbox)).sql.budget.limit).toBe(10);
  });

  test('pages for no plain COPY that fails, and for no metrics that are late', async () => {
    const { sandbox, orders } = await watch({}, { config: withBudget('looksPerDay: 2') }, 15 * MINUTE_MS);
    const transcript = transcriptOf(sandbox);
    orders.deliverEvery(HOUR_MS, sandbox.now() + 11 * MINUTE_MS);
    for (const time of ['09:12', '10:12', '11:12', '12:12']) {
      await sandbox.advanceTo(time);
      orders.copyByHand([orders.bucket.put(`exports/${time}.csv`, { bad: true }).key], { table: 'staging.exports' });
    }
    await sandbox.advanceTo('13:30');
    expect(transcript()).toEqual([]);
  });

  test('opens, closes and publishes nothing false over a dozen checks without SQL', async () => {
    const { sandbox, warehouse, orders, prices } = await watch({}, { config: withBudget('looksPerDay: 2') });
    const transcript = transcriptOf(sandbox);
    orders.deliver('broken.csv', { bad: true });
    await sandbox.advanceTo('08:04:50');
    // SQL finds it in the queue, and that old fact must not ripen into a stall.
    prices.deliver();
    await sandbox.advanceTo('08:11');
    expect(transcript()).toEqual([
      '08:05 slack 🔴 Load failed: dev/orders_in',
      '08:06 ALARM analytics-wg/job/dev/orders_in (paged)',
    ]);

    prices.deliverEvery(10 * MINUTE_MS);
    await sandbox.advanceTo('09:11');
    expect(bursts(warehouse)).toEqual(['08:05']);
    expect(transcript()).toEqual([]);
    const published = (name: string) =>
      sandbox.home.metrics.find(name).flatMap(({ points }) => points.map(({ value }) => value));
    expect(published('LoadErrors')).toEqual(Array(14).fill(1));
    expect(published('StalledJobs').filter(Boolean)).toEqual([]);
  });

  test('at 128 RPU starts with three looks, after which a suspicion is a warning until SQL can tell', async () => {
    const { sandbox, warehouse, orders, prices } = await watch({ rpu: 128 });
    const stock = warehouse.addJob('stock_in');
    for (const [time, job] of [
      ['08:11', orders],
      ['09:11', prices],
      ['10:11', stock],
    ]) {
      await sandbox.advanceTo(time).then(() => job.deliver('broken.csv', { bad: true }));
    }
    await sandbox.advance(22 * HOUR_MS);
    expect(told(sandbox).filter((line) => !line.includes('Still open'))).toEqual([
      '08:20 🔴 Load failed: dev/orders_in',
      '09:20 🔴 Load failed: dev/prices_in',
      '10:20 🟡 Load failed (unconfirmed): dev/stock_in',
      expect.stringMatching(/^03:\d\d 🔴 .*: Load failed: dev\/stock_in/),
    ]);
    expect(warehouse.compute.billedSeconds().added).toBe(4 * 60);
  });

  test.each([
    ['Job stalled', ({ orders }) => orders.stall(), ({ orders }) => orders.unstall()],
    ['Job missing', ({ orders }) => orders.drop(), ({ warehouse }) => warehouse.addJob('orders_in').deliver('new.csv')],
  ])('at 128 RPU spends its last look on a load that may have mended a problem: %s', async (title, harm, mend) => {
    const scene = await watch({ rpu: 128 });
    await scene.sandbox.advanceTo('08:11');
    harm(scene);
    if (title === 'Job stalled') scene.orders.deliver();
    else scene.prices.deliver('broken.csv', { bad: true });
    await scene.sandbox.advanceTo('10:01');
    mend(scene);
    await scene.sandbox.advanceTo('10:30');
    expect(told(scene.sandbox).at(-1)).toBe(`10:10 ✅ Resolved: ${title}: dev/orders_in`);
  });

  test('is debited for a look that crashes, backs off, and is not green meanwhile', async () => {
    const { sandbox, warehouse, orders } = await watch({}, { mayFail: true });
    await sandbox.advanceTo('08:11');
    orders.deliver('broken.csv', { bad: true });
    sandbox.onCall(({ action }) => (action === 'redshift-data:ExecuteStatement' ? 'crash-after' : undefined));
    await sandbox.advanceTo('09:00');
    expect(bursts(warehouse)).toEqual(['08:05', '08:20', '08:25', '08:45']);
    const { sql } = await lastReport(sandbox);
    expect(sql).toMatchObject({ budget: { spent: 4 } });
    expect(told(sandbox)).toEqual(['08:40 🟡 Cannot see: analytics-wg']);
  });

  test('whose loads AWS does not count finds a failed load at its routine look, and says so', async () => {
    const { sandbox, orders } = await watch({ quirks: { jobLoadsCounted: false } });
    orders.seedHistory(hourlyUntil(sandbox.now()));
    orders.deliverEvery(HOUR_MS);
    await sandbox.advanceTo('09:11');
    orders.deliver('broken.csv', { bad: true });
    await sandbox.advanceTo('12:30');
    expect(told(sandbox)).toEqual(['12:05 🔴 Load failed: dev/orders_in']);
    expect((await lastReport(sandbox)).sql.budget.loadsCounted).toBe('no');
    expect((await cli(sandbox, 'status')).stdout).toContain("AWS's metrics do not count this workgroup's loads");
  });

  test('learns at its first look that AWS counts its loads, and so suspects a stall', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    const orders = sandbox.addWorkgroup('analytics-wg', { rpu: 128 }).addJob('orders_in');
    orders.seedHistory(hourlyUntil(sandbox.now()));
    orders.deliverEvery(HOUR_MS, sandbox.now() + 11 * MINUTE_MS);
    await sandbox.advanceTo('08:51');
    await deployStack(sandbox);
    await sandbox.advanceTo('10:00');
    orders.stall();
    await sandbox.advanceTo('11:00');
    expect(told(sandbox)).toEqual([expect.stringMatching(/^10:\d\d 🔴 Job stalled: dev\/orders_in/)]);
  });

  test('has a failed load told, though a file that came with it has loaded', async () => {
    const { sandbox, orders } = await watch();
    orders.seedHistory(hourlyUntil(sandbox.now()));
    await sandbox.advanceTo('08:11');
    orders.deliver('good.csv');
    await sandbox.advanceTo('08:12');
    orders.deliver('broken.csv', { bad: true });
    await sandbox.advanceTo('09:00');
    expect(told(sandbox)).toEqual(['08:20 🔴 Load failed: dev/orders_in']);
  });

  test('has a failed load told, though a job that once rejected a file delivers at the same time', async () => {
    const { sandbox, orders, prices } = await watch();
    await sandbox.advanceTo('08:11');
    orders.deliver('broken.csv', { bad: true });
    await sandbox.advanceTo('09:01');
    orders.deliver('good.csv');
    prices.deliver('broken.csv', { bad: true });
    await sandbox.advanceTo('09:15');
    expect(told(sandbox)).toEqual(['08:20 🔴 Load failed: dev/orders_in', '09:10 🔴 Load failed: dev/prices_in']);
  });

  test('has a recovery confirmed soon after the COPY that mends it', async () => {
    const { sandbox, orders } = await watch();
    const key = orders.deliver('broken.csv', { bad: true });
    await sandbox.advanceTo('10:01');
    orders.copyByHand([orders.bucket.put(key).key]);
    await sandbox.advanceTo('10:30');
    expect(told(sandbox)).toEqual([
      '08:05 🔴 Load failed: dev/orders_in',
      '10:10 ✅ Resolved: Load failed: dev/orders_in',
    ]);
    expect(JSON.stringify(sandbox.slack().messages.at(-1))).toContain('until 2026-12-15 10:01 UTC');
  });
});

describe('a new problem is told at once while others are open', () => {
  test('of each kind of file', async () => {
    const { sandbox, warehouse, orders, prices } = await watch();
    const [stock, refunds, users] = ['stock_in', 'refunds_in', 'users_in'].map((name) => warehouse.addJob(name));
    const loadedKey = users.deliver();
    orders.deliver('broken.csv', { bad: true });
    const steps = {
      '08:31': () => prices.deliver('broken.csv', { bad: true }),
      '09:01': () => [stock.stall(), stock.deliver('waiting.csv')],
      '09:31': () => [refunds.setAuto(false), refunds.deliver()],
      '10:01': () => users.bucket.put(loadedKey),
      '10:31': () => stock.bucket.delete(`${stock.prefix}waiting.csv`),
    };
    for (const [time, step] of Object.entries(steps)) await sandbox.advanceTo(time).then(step);
    await sandbox.advanceTo('11:00');
    expect(told(sandbox)).toEqual([
      '08:05 🔴 Load failed: dev/orders_in',
      '08:40 🔴 Load failed: dev/prices_in',
      '09:20 🔴 Job stalled: dev/stock_in',
      '09:50 🟡 Job paused: dev/refunds_in',
      '10:20 🟡 File overwritten: dev/users_in',
      expect.stringMatching(/^10:35 🔴 File lost: dev\/stock_in/),
    ]);
  });

  test('of each kind of zero-ETL', async () => {
    const { sandbox, warehouse } = await watch();
    const [shop, crm, erp, billing] = ['shop', 'crm', 'erp', 'billing'].map((name) => warehouse.addReplica(name));
    shop.setTable('public.orders', 'Failed');
    const steps = {
      '08:31': () => crm.setTable('public.orders', 'Synced', 'Duplicate rows detected'),
      '09:01': () => erp.setState('ErrorState'),
      '09:31': () => billing.stall(),
      '10:01': () => crm.integration.setStatus('failed'),
    };
    for (const [time, step] of Object.entries(steps)) await sandbox.advanceTo(time).then(step);
    await sandbox.advanceTo('10:15');
    expect(told(sandbox)).toEqual([
      '08:05 🔴 Tables failed: shop',
      '08:45 🔴 Tables failed: crm',
      '09:10 🔴 Replication error: erp',
      '09:50 🟡 Replication lagging: billing',
      '10:01 🔴 Integration failed: crm-db',
    ]);
  });
});
