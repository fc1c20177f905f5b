import { describe, expect, it } from 'vitest';
import { days, deliverUnseen, hours, minutes } from '../support/check.ts';
import { names, paged, resolved, SMALL_LIMITS, startFiles } from './files/setup.ts';

/** An idle workgroup at 08:00, whose job has had a file at 08:10 on each of 14 days. */
async function gate(job = '', options = {}) {
  const scene = await startFiles({ kind: 'workgroup', settings: job && `jobs: { orders_in: { ${job} } }`, ...options });
  const { sandbox, warehouse, orders, run } = scene;
  orders.seedHistory(Array.from({ length: 14 }, (_, index) => sandbox.now() + minutes(10) - days(14 - index)));
  async function wait(args: string) {
    const startedAt = sandbox.now();
    const { exitCode, json, stderr } = await run(`wait ${args} --json`).then((result) => ({
      ...{ exitCode: result.exitCode, stderr: result.stderr },
      json: result.stdout ? result.json : undefined,
    }));
    return { exitCode, stderr, status: json?.status, reason: json?.feeds[0].reason, tookMs: sandbox.now() - startedAt };
  }
  /** Bursts of statements, which is what a workgroup bills. */
  const looks = () =>
    warehouse.statements.filter(({ at }, index, all) => at - (all[index - 1]?.at ?? 0) > 10_000).length;
  return { ...scene, wait, looks, later: (spanMs, action) => sandbox.clock.after(spanMs, action) };
}

it.each(['each-minute', 'half-hourly', 'rolling'])(
  'looks end with a busy spell, with ComputeSeconds as %s',
  async (computeSeconds) => {
    const { sandbox, warehouse, orders, wait } = await gate('', { quirks: { computeSeconds } });
    warehouse.keepBusy(sandbox.now(), sandbox.now() + minutes(91));
    await sandbox.advance(minutes(65));
    orders.stall();
    orders.deliver();
    await wait('orders_in');
    // Five in the hour, and one at the timeout.
    expect(warehouse.compute.billedSeconds().added).toBeLessThanOrEqual((5 + 1) * 60);
  },
);

describe('on an idle workgroup', () => {
  it('an hour in which nothing comes costs one look', async () => {
    const { wait, looks } = await gate();
    expect(await wait('orders_in')).toMatchObject({ exitCode: 3, status: 'waiting', tookMs: hours(1) });
    expect(looks()).toBe(1);
  });

  it.each([1, 8, 14])(
    'a file that comes after 40 minutes and %i seconds has landed within 90, for two looks',
    async (seconds) => {
      const { wait, looks, orders, later } = await gate();
      const arrivalMs = minutes(40) + seconds * 1000;
      later(arrivalMs, () => orders.deliver('today.csv'));
      const { exitCode, reason, tookMs } = await wait('dev.public.orders');
      expect([exitCode, reason, looks()]).toEqual([0, expect.stringContaining('loaded: orders/today.csv'), 2]);
      expect(tookMs - arrivalMs).toBeLessThanOrEqual(90_000);
    },
  );

  it('a job that is stalled while files go on coming costs three', async () => {
    const { wait, looks, orders, warehouse } = await gate();
    orders.stall();
    orders.deliverEvery(minutes(5));
    expect(await wait('orders_in')).toMatchObject({ status: 'waiting', reason: expect.stringContaining('queue') });
    expect([looks(), warehouse.compute.billedSeconds().added]).toEqual([3, 180]);
  });

  it("a stall that ends is noticed from AWS's count of loads", async () => {
    const { wait, orders, later } = await gate();
    orders.stall();
    orders.deliver();
    later(minutes(20), () => orders.unstall());
    const { status, tookMs } = await wait('orders_in');
    expect([status, tookMs < minutes(32)]).toEqual(['landed', true]);
  });

  it('a part that is rejected ends the wait before the others have come', async () => {
    const { wait, orders, later } = await gate();
    later(minutes(5), () => orders.deliver('part-0.csv', { bad: true }));
    const { exitCode, tookMs } = await wait('orders_in --files 20');
    expect([exitCode, tookMs < minutes(17)]).toEqual([1, true]);
  });
});

describe('a delivery in parts', () => {
  it.each(['--files 20', '--marker _SUCCESS'])('has landed with %s only when it is whole', async (option) => {
    const { wait, orders, later } = await gate();
    for (const [index, name] of names(20).entries())
      later(minutes(index < 5 ? 1 : 30), () => orders.deliver(`today/${name}`));
    later(minutes(33), () => orders.bucket.put('orders/today/_SUCCESS', { size: 0 }));
    const { status, reason, tookMs } = await wait(`orders_in ${option}`);
    expect([status, reason]).toEqual(['landed', expect.stringContaining('20 files')]);
    expect(Math.floor(tookMs / minutes(1))).toBe(option.includes('marker') ? 33 : 30);
  });

  it('has not landed with a marker that is older than a part', async () => {
    const { wait, orders, elapse } = await gate();
    orders.bucket.put('orders/_SUCCESS', { size: 0 });
    await elapse(minutes(1));
    orders.deliver();
    await elapse(minutes(5));
    expect((await wait('orders_in --marker _SUCCESS --timeout 0')).status).toBe('waiting');
  });

  it.each([
    ['_SUCCESS', 0, false],
    ['_SUCCESS', 0, true],
    ['done.txt', 4, false],
    ['done.txt', 4, true],
  ])(
    'has landed when %s of %i bytes is written again for each delivery (stack: %s)',
    async (marker, size, hasStack) => {
      const { wait, orders, elapse, watch } = await gate('expect: none, volume: none', {
        ...{ kind: 'cluster', schedule: '1h', limits: SMALL_LIMITS },
      });
      const first = orders.bucket.put(`orders/${marker}`, { size, rows: 0 });
      if (hasStack) await watch(minutes(65));
      for (const name of names(12)) orders.deliver(name);
      await elapse(hours(3));
      orders.deliver();
      await elapse(minutes(1));
      const once = async () => (await wait(`orders_in --since 1h --marker ${marker} --timeout 0`)).status;
      expect(await once()).toBe('waiting');
      orders.bucket.put(first.key, first);
      await elapse(minutes(1));
      expect(await once()).toBe('landed');
    },
  );

  it.each(['minBytes: 5kB', 'minRows: 50'])('meets %s once its rejected part is repaired', async (declared) => {
    const { wait, orders, elapse } = await gate(`volume: { ${declared} }`);
    const key = orders.deliver('cut.csv', { bad: true, size: 80 });
    orders.deliver('small.csv', { rows: 1 });
    await elapse(hours(2));
    orders.copyByHand([orders.bucket.put(key).key]);
    await elapse(hours(1));
    expect((await wait('orders_in --since 6h --timeout 0')).status).toBe('landed');
  });

  it.each(['--files 2', '--marker _SUCCESS'])('does not fail a declared volume in a lull, with %s', async (option) => {
    const { wait, orders, elapse, later } = await gate('volume: { minRows: 150 }');
    orders.deliver();
    await elapse(minutes(40));
    later(minutes(5), () => orders.deliver());
    later(minutes(6), () => orders.bucket.put('orders/_SUCCESS', { size: 0 }));
    expect((await wait(`orders_in --since 1h ${option}`)).status).toBe('landed');
  });

  it.each([
    ['', 26],
    [' --marker _SUCCESS', 7],
  ])('fails a declared volume when an empty file comes in its place%s', async (option, withinMinutes) => {
    const { wait, orders, later } = await gate('volume: { minBytes: 1kB }');
    later(minutes(5), () => orders.deliver('today.csv', { rows: 0, size: 0 }));
    later(minutes(6), () => orders.bucket.put('orders/_SUCCESS', { size: 0 }));
    const { reason, tookMs } = await wait(`orders_in${option}`);
    expect([reason, tookMs < minutes(withinMinutes)]).toEqual([expect.stringContaining('holds 0 bytes'), true]);
  });

  it('does not fail for an older delivery whose empty marker is in the span', async () => {
    const { wait, orders, elapse } = await gate('volume: { minBytes: 1kB }');
    await elapse(minutes(10));
    orders.deliver('header.csv', { rows: 0, size: 30 });
    await elapse(minutes(1));
    orders.deliver('_DONE', { rows: 0, size: 0 });
    await elapse(days(1) - minutes(5));
    expect((await wait('orders_in --timeout 0')).status).toBe('waiting');
  });

  it('counts the parts that came before the wait began, by a learned rhythm', async () => {
    const { sandbox, wait, orders, elapse, later } = await gate();
    const past = Array.from({ length: 14 }, (_, index) => sandbox.now() - days(14 - index));
    orders.seedHistory(past.flatMap((at) => [at + minutes(50), at + minutes(90)]));
    for (const at of [10, 50, 90]) later(minutes(at), () => orders.deliver());
    await elapse(minutes(48));
    expect((await wait('orders_in --files 3')).status).toBe('landed');
  });

  it('fails a declared volume only once no more is coming', async () => {
    const { wait, orders, elapse } = await gate('volume: { minRows: 150 }');
    orders.deliver();
    await elapse(minutes(5));
    expect((await wait('orders_in --since 1h --timeout 0')).status).toBe('waiting');
    expect(await wait('orders_in --since 1h')).toMatchObject({
      exitCode: 1,
      reason: expect.stringContaining('100 rows'),
    });
  });
});

describe('the delivery that was last due', () => {
  it.each([
    ['learned, well before the usual time', '', -hours(3), 'landed'],
    ['learned, just before it', '', 0, 'waiting'],
    ['declared, before its slot', 'expect: { cron: "10 8 * * *" }', 0, 'landed'],
    ['declared, in its grace', 'expect: { cron: "10 7 * * *", grace: 2h }', 0, 'waiting'],
    ['every so often', 'expect: { every: 4h }', 0, 'waiting'],
  ])('%s', async (_, job, shiftMs, status) => {
    const { wait, orders, elapse } = await gate(job);
    if (shiftMs) {
      await elapse(minutes(10));
      orders.deliver();
      await elapse(hours(24) + shiftMs);
    }
    expect((await wait('orders_in --timeout 0')).status).toBe(status);
  });

  it('is not met by a late file for the slot before', async () => {
    const { wait, orders, elapse } = await gate('expect: { cron: "0 * * * *" }');
    await elapse(minutes(20));
    orders.deliver();
    await elapse(minutes(45));
    expect((await wait('orders_in --timeout 0')).status).toBe('waiting');
  });

  it("is not met by the repair of yesterday's file", async () => {
    const { wait, orders, elapse } = await gate('expect: { cron: "10 8 * * *" }');
    const key = orders.deliver('cut.csv', { bad: true });
    await elapse(days(1));
    orders.copyByHand([orders.bucket.put(key).key]);
    await elapse(minutes(20));
    expect((await wait('orders_in --timeout 0')).status).toBe('waiting');
  });

  it('needs --since where there is no rhythm', async () => {
    expect(await (await gate('expect: none')).wait('orders_in')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('--since'),
    });
  });
});

describe('it has not landed', () => {
  async function withLoadedFile(options = {}) {
    const scene = await gate('', options);
    const snapshot = scene.warehouse.snapshot('before');
    await scene.elapse(minutes(1));
    scene.orders.deliver('today.csv');
    await scene.elapse(minutes(20));
    const once = async () => (await scene.wait('orders_in --since 6h --timeout 0')).status;
    expect(await once()).toBe('landed');
    return { ...scene, snapshot, once };
  }

  it.each([
    ['beside a file that Redshift never saw', ({ orders }) => deliverUnseen(orders, 'unseen.csv'), 'waiting'],
    ['when a loaded key has other content', ({ orders }) => orders.bucket.put('orders/today.csv'), 'failed'],
    ['without the grant', ({ warehouse }) => warehouse.grant('none'), 'unknown'],
    ['when S3 cannot be listed', ({ orders }) => (orders.bucket.listable = false), 'unknown'],
    [
      'when CloudTrail cannot rule out a restore',
      ({ sandbox }) => sandbox.onCall(({ action }) => (action.startsWith('cloudtrail') ? 'denied' : undefined)),
      'unknown',
    ],
  ])('%s', async (_, harm, status) => {
    const scene = await withLoadedFile();
    harm(scene);
    await scene.elapse(minutes(20));
    expect(await scene.once()).toBe(status);
  });

  it('when a restore has undone its load', async () => {
    const { warehouse, snapshot, elapse, once } = await withLoadedFile();
    warehouse.restore(snapshot, { catchUpMs: days(30) });
    await elapse(minutes(40));
    expect(await once()).toBe('waiting');
  });

  it('when one of many files is missed, past the limits of a check', async () => {
    const { orders, elapse, once } = await withLoadedFile({ limits: SMALL_LIMITS });
    for (const name of names(60)) orders.deliver(name);
    deliverUnseen(orders, 'part-030a.csv');
    await elapse(hours(1));
    expect(await once()).toBe('waiting');
  });
});

describe("a job's table", () => {
  it('does not wait for a job that is run by hand', async () => {
    const { wait, warehouse, orders, elapse } = await gate('', { settings: 'jobs: { backfill: { mode: manual } }' });
    warehouse.addJob('backfill', { table: 'public.orders', source: 's3://acme-drop/old/', auto: false });
    orders.deliver();
    await elapse(minutes(5));
    expect((await wait('dev.public.orders --since 1h --timeout 0')).status).toBe('landed');
  });

  it('does not hold what the job loaded into another', async () => {
    const { wait, warehouse, orders, elapse, watch } = await gate('expect: none', { kind: 'cluster' });
    orders.deliver();
    await watch();
    orders.drop();
    warehouse.addJob('orders_in', { table: 'public.orders_v2', source: 's3://acme-drop/orders/' });
    await elapse(hours(1));
    expect((await wait('dev.public.orders_v2 --since 6h --timeout 0')).exitCode).toBe(3);
  });

  it('fails when its job is dropped during the wait', async () => {
    const { wait, orders, later } = await gate('', { kind: 'cluster' });
    later(minutes(2), () => orders.drop());
    expect(await wait('dev.public.orders')).toMatchObject({ exitCode: 1, reason: 'It is no longer there.' });
  });
});

describe('zero-ETL', () => {
  async function withShop() {
    const scene = await gate();
    const shop = scene.warehouse.addReplica('shop', { tables: ['sales.orders', 'sales.items'] });
    await scene.elapse(minutes(5));
    return { ...scene, shop };
  }

  it('waits for replication to pass the time', async () => {
    const { wait, shop } = await withShop();
    shop.setLag(minutes(4));
    const { status, tookMs } = await wait('shop --since 1m');
    expect([status, tookMs >= minutes(3), tookMs < minutes(4)]).toEqual(['landed', true, true]);
  });

  it('a table answers for itself, and the worst of several names counts', async () => {
    const { wait, shop, check } = await withShop();
    shop.setTable('sales.items', 'ResyncInitiated');
    const statusOf = async (wanted: string) => (await wait(`${wanted} --since 1h --timeout 0`)).status;
    expect([
      await statusOf('shop.sales.orders'),
      await statusOf('shop'),
      await statusOf('shop.sales.orders orders_in'),
    ]).toEqual(['landed', 'waiting', 'waiting']);
    expect((await check()).finding('table-resyncing')).toMatchObject({
      severity: 'info',
      evidence: { firstTables: ['sales.items'] },
    });
    shop.setTable('sales.items', 'Failed');
    expect(await statusOf('orders_in shop.sales.items')).toBe('failed');
  });

  it.each(['shop.sales.typo', 'typo', 'orders_in --since soon', 'orders_in --timeout 5', 'orders_in --files 0'])(
    'refuses %s',
    async (args) => {
      expect((await (await withShop()).wait(`--since 1h ${args}`)).exitCode).toBe(2);
    },
  );
});

it('what it finds reaches the stack', async () => {
  const scene = await gate('', { settings: 'budget: { looksPerDay: 2 }' });
  const { orders, elapse, wait } = scene;
  await scene.watch(minutes(16));
  const key = orders.deliver('bad.csv', { bad: true });
  expect(await elapse(minutes(30))).toEqual(paged('Load failed'));
  orders.copyByHand([orders.bucket.put(key).key]);
  expect(await elapse(hours(1))).toEqual([]);
  expect((await wait('orders_in --since 6h')).status).toBe('landed');
  expect(await elapse(minutes(20))).toEqual(resolved('Load failed'));
});
