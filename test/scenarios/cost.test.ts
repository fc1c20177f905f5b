import { describe, expect, test } from 'vitest';
import type { Warehouse, WarehouseOptions } from '../../sandbox/model/warehouse.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { HOUR_MS, isoTime, MINUTE_MS } from '../../shared/core/time.ts';
import { readLastResult } from '../../shared/store/last-result.ts';
import { openTable } from '../../shared/store/table.ts';
import { cli } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack, headings, type StackOptions, transcriptOf } from '../support/scenario.ts';

const clockTime = (time: number) => isoTime(time).slice(11, 16);

/** When the warehouse really got SQL, whatever the product says of it. */
const bursts = (warehouse: Warehouse) => [...new Set(warehouse.statements.map(({ at }) => clockTime(at)))];

const paidReasons = ({ logs }: Sandbox) =>
  logs.filter(({ details }) => details.look === 'paid').map(({ at, details }) => `${clockTime(at)} ${details.reason}`);

const told = (sandbox: Sandbox) => sandbox.slack().messages.map((each) => `${clockTime(each.at)} ${headings(each)}`);

const withBudget = (limits: string) => `{ slack: { webhookParameter: /ingest-watch/slack }, budget: { ${limits} } }`;

/** Two days of arrivals. */
const hourlyUntil = (now: number, gapMs = HOUR_MS) =>
  Array.from(
    { length: (48 * HOUR_MS) / gapMs },
    (_, index) => now - 48 * HOUR_MS + index * gapMs + 11 * MINUTE_MS - gapMs / 2,
  );

async function lastReport(sandbox: Sandbox) {
  const warehouse = {
    kind: 'workgroup',
    name: 'analytics-wg',
    account: sandbox.home.account,
    region: sandbox.home.name,
  } as const;
  return (await readLastResult(openTable(sandbox.runtime(), 'prod'), warehouse)).report;
}

/** A workgroup with two jobs, each of which loaded a file shortly before the first check at 08:05. */
async function watch(options: WarehouseOptions = {}, stackOptions: StackOptions = {}, metricDelayMs = 4 * MINUTE_MS) {
  const sandbox = await startSandbox({ transport: 'direct', metricDelayMs });
  const warehouse = sandbox.addWorkgroup('analytics-wg', options);
  const [orders, prices] = [warehouse.addJob('orders_in'), warehouse.addJob('prices_in')];
  for (const job of [orders, prices]) job.seedHistory([sandbox.now() - 30 * MINUTE_MS]);
  const stack = await deployStack(sandbox, stackOptions);
  return { sandbox, warehouse, orders, prices, stack };
}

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

describe('free looks', () => {
  test('are taken of a cluster on every check', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    const cluster = sandbox.addCluster();
    cluster.addJob('orders_in');
    await deployStack(sandbox);
    await sandbox.advanceTo('08:16');
    expect([bursts(cluster), paidReasons(sandbox)]).toEqual([['08:05', '08:10', '08:15'], []]);
  });

  test('end with the busy spell, and the one that came too late is debited', async () => {
    const { sandbox, warehouse } = await watch();
    warehouse.keepBusy(sandbox.now(), sandbox.now() + 47 * MINUTE_MS);
    await sandbox.advanceTo('10:00');
    expect(bursts(warehouse)).toEqual(['08:05', '08:40', '08:45', '08:50']);
    expect(warehouse.compute.billedSeconds().added).toBe(60);
    const { sql } = await lastReport(sandbox);
    expect(sql).toMatchObject({ looked: false, budget: { spent: 2 } });
  });

  test('do not go on overdrawing the budget, spell after spell', async () => {
    const { sandbox, warehouse } = await watch({ rpu: 128 });
    for (let spell = 0; spell < 16; spell++) {
      const from = sandbox.now() + (3 * spell + 1) * HOUR_MS;
      warehouse.keepBusy(from, from + 47 * MINUTE_MS);
    }
    await sandbox.advance(48 * HOUR_MS);
    // Three to start with, two days' earnings, and the one that overdraws.
    expect(warehouse.compute.billedSeconds().added).toBeLessThanOrEqual(6 * 60);
    expect(warehouse.statements.at(-1).at).toBeGreaterThan(sandbox.now() - 3 * HOUR_MS);
  });

  describe.each(['each-minute', 'half-hourly', 'rolling'] as const)('with ComputeSeconds as %s', (computeSeconds) => {
    test.each([4, 15])('and %i minutes late, go on with the budget spent, and end with the spell', async (late) => {
      const { sandbox, warehouse, orders, prices } = await watch(
        { rpu: 128, quirks: { computeSeconds } },
        {},
        late * MINUTE_MS,
      );
      for (const [time, job] of [
        ['08:11', orders],
        ['08:41', prices],
      ]) {
        await sandbox.advanceTo(time).then(() => job.deliver('broken.csv', { bad: true }));
      }
      await sandbox.advanceTo('09:30');
      expect((await lastReport(sandbox)).sql.budget.left).toBe(0);
      warehouse.keepBusy(sandbox.now(), sandbox.now() + 178 * MINUTE_MS);
      await sandbox.advanceTo('15:00');
      expect(bursts(warehouse).filter((time) => time > '09:30' && time < '12:30').length).toBeGreaterThanOrEqual(3);
      expect(bursts(warehouse).filter((time) => time >= '12:30').length).toBeLessThanOrEqual(1);
    });
  });

  test.each([
    ['keepBusy', 1],
    ['keepReplicating', 0],
  ])(
    'of a workgroup that has always scaled are taken only if its queries show that it is busy: %s',
    async (keep, looks) => {
      const sandbox = await startSandbox({ transport: 'direct' });
      const quirks = { reportsCapacity: false, computeSeconds: 'rolling', computeCapacity: 'with-idle-time' } as const;
      const warehouse = sandbox.addWorkgroup('analytics-wg', { rpu: 16, quirks });
      warehouse.addJob('orders_in');
      warehouse[keep]();
      for (let from = sandbox.now(); from < sandbox.now() + 3 * HOUR_MS; from += 23 * MINUTE_MS) {
        warehouse.compute.scale(from, from + 5 * MINUTE_MS, 48);
      }
      await sandbox.advanceTo('09:31');
      await deployStack(sandbox);
      await sandbox.advanceTo('09:41');
      expect(bursts(warehouse)).toEqual(['09:35', '09:40'].slice(0, 1 + looks));
    },
  );

  test('of five stages, a minute apart, do not keep each other going', async () => {
    const { sandbox, warehouse } = await watch();
    const stages = ['prod', 'one', 'two', 'three', 'four'];
    for (const stage of stages.slice(1)) await deployStack(sandbox, { stage });
    sandbox.onEvent(({ resources }) => [
      Math.max(
        0,
        stages.findIndex((stage) => `${resources}`.includes(`-${stage}-`)),
      ) * MINUTE_MS,
    ]);
    warehouse.keepBusy(sandbox.now(), sandbox.now() + 45 * MINUTE_MS);
    await sandbox.advanceTo('10:00');
    expect(bursts(warehouse)).toEqual(expect.arrayContaining(['08:45', '08:46', '08:47', '08:48', '08:49']));
    expect(bursts(warehouse).filter((time) => time > '09:00')).toEqual([]);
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
