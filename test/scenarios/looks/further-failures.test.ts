// An open incident hides no further failure, whatever is left of the budget, and lasts only until its mending.
import { describe, expect, it } from 'vitest';
import { Loader } from '../../../sandbox/model/loader.ts';
import { hours, minutes } from '../../support/check.ts';
import { names, paged, startFiles, watchFiles } from '../files/setup.ts';

const TOO_LONG = { code: 1204, column: 'note' };
const MAY_BE_WORSE = 'slack 🔴 May be worse: Load failed: dev/orders_in';
const lastText = ({ sandbox }) => JSON.stringify(sandbox.slack().messages.at(-1).blocks);

/** An idle workgroup with one look left after its first. */
async function withOneLook(settings = '', prepare = (_scene) => {}) {
  const scene = await startFiles({
    kind: 'workgroup',
    schedule: '5m',
    settings: `budget: { looksPerDay: 2 }, ${settings}`,
  });
  scene.orders.deliver('first.csv');
  prepare(scene);
  await scene.watch(minutes(31));
  return scene;
}

describe('with the budget spent', () => {
  async function rejecting(total: number) {
    const scene = await withOneLook();
    const keys = names(total).map((name) => scene.orders.deliver(name, { bad: true }));
    expect(await scene.elapse(minutes(30))).toEqual(paged('Load failed'));
    return { ...scene, keys };
  }

  it('a further failure of a job is told once as unconfirmed, and pages when SQL has shown its cause', async () => {
    const scene = await rejecting(1);
    scene.orders.deliver('b.csv', { bad: TOO_LONG });
    expect(await scene.elapse(hours(1))).toEqual([MAY_BE_WORSE]);
    expect(lastText(scene)).toContain('Unconfirmed: a load failed, perhaps one of dev/orders_in');
    await scene.run('check');
    expect((await scene.elapse(minutes(7))).join()).toMatch(/New failure.*#2 \(paged\)/);
    expect((await scene.run('status')).stdout).not.toContain('Unconfirmed');
  });

  it('a job that rejects every file is told of again only after a load that may have mended it', async () => {
    const { orders, elapse, keys } = await rejecting(3);
    orders.copyByHand(
      keys.map((key) => orders.bucket.put(key).key),
      { manifest: true },
    );
    expect(await elapse(hours(1))).toEqual([]);
    orders.deliver('b.csv', { bad: true });
    expect(await elapse(minutes(30))).toEqual([MAY_BE_WORSE]);
  });

  it('a suspicion does not end the page for a file that has been replaced and not loaded', async () => {
    const { orders, elapse, keys } = await rejecting(1);
    orders.bucket.put(keys[0]);
    await elapse(minutes(30));
    orders.deliver('b.csv', { bad: true });
    expect(await elapse(hours(1))).toEqual([MAY_BE_WORSE]);
  });

  it('ack says so if SQL does not answer its look', async () => {
    const { sandbox, run } = await rejecting(1);
    sandbox.onCall(({ action }) => (action.startsWith('redshift-data') ? 'server-error' : undefined));
    expect((await run('ack orders_in --why test')).stderr).toContain('did not look again: SQL did not answer');
  });

  it('zero-ETL problems last until the metrics showed them mended', async () => {
    const replicas = [];
    const scene = await withOneLook('', ({ warehouse }) =>
      replicas.push(warehouse.addReplica('shop'), warehouse.addReplica('crm')),
    );
    const [shop, crm] = replicas;
    shop.setTable('public.orders', 'Failed');
    crm.setState('ErrorState');
    expect((await scene.elapse(minutes(89))).filter((line) => line.startsWith('ALARM'))).toHaveLength(2);
    shop.setTable('public.orders', 'Synced');
    crm.setState('CdcRefreshState');
    expect(await scene.elapse(hours(2))).toEqual([]);
    await scene.run('check');
    await scene.elapse(minutes(7));
    expect(lastText(scene).match(/It lasted 1 h \d+ min, until 2026-12-15 10:00 UTC/g)).toHaveLength(2);
  });
});

describe('a declared table', () => {
  const TABLE = 'tables: { dev.public.events: { expect: none, volume: none } }';
  async function withTable() {
    const loaders = [];
    const scene = await withOneLook(TABLE, ({ warehouse, sandbox }) => {
      loaders.push(new Loader(warehouse, 'public.events'), new Loader(warehouse, 'staging.other'));
      loaders[0].seedHistory([sandbox.now() - hours(1)]);
    });
    return { ...scene, events: loaders[0], other: loaders[1] };
  }

  it('is warned of, and not healthy, when a COPY fails with the budget spent', async () => {
    const { orders, events, elapse, run } = await withTable();
    orders.deliver('bad.csv', { bad: true });
    expect(await elapse(minutes(40))).toEqual(paged('Load failed'));
    events.copy({ bad: true });
    expect(await elapse(minutes(40))).toEqual(['slack 🟡 COPY failed (unconfirmed): dev.public.events']);
    expect((await run('status')).stdout).toContain('1 feed unknown: dev.public.events');
  });

  it('says when AWS has counted a failure that no look has traced for six hours', async () => {
    const scene = await startFiles({ kind: 'workgroup', settings: `budget: { looksPerDay: 4 }, ${TABLE}` });
    const { sandbox, warehouse, elapse, run } = scene;
    const [events, other] = ['public.events', 'staging.other'].map((table) => new Loader(warehouse, table));
    events.seedHistory([sandbox.now() - hours(1)]);
    await scene.watch();
    // After two suspicions that came to nothing, the third is not warned of.
    for (const key of ['a.csv', 'b.csv']) {
      other.copy({ key, bad: true });
      await elapse(minutes(1));
      other.copy({ key });
      await elapse(hours(1));
    }
    events.copy({ bad: true });
    expect(await elapse(hours(5))).toEqual([]);
    expect(await scene.status()).toBe(0);
    await elapse(minutes(90));
    expect(await run('status')).toMatchObject({
      exitCode: 3,
      stdout: expect.stringContaining('AWS counted a failed load'),
    });
  });

  it('pages again when it fails after a mending that no look saw', async () => {
    const scene = await startFiles({ kind: 'workgroup', settings: TABLE });
    const events = new Loader(scene.warehouse, 'public.events');
    events.seedHistory([scene.sandbox.now() - hours(1)]);
    await scene.watch();
    events.copy({ key: 'a.csv', bad: true });
    expect(await scene.elapse(minutes(45))).toHaveLength(2);
    events.copy({ key: 'a.csv' });
    await scene.elapse(minutes(5));
    events.copy({ key: 'b.csv', bad: true });
    expect(await scene.elapse(minutes(50))).toEqual([
      'slack 🔴 New failure: COPY failed: dev.public.events',
      'ALARM reporting/table/dev.public.events#2 (paged)',
    ]);
  });
});

describe.each([
  ['its database stops', (replica) => replica.setState('ErrorState')],
  ['its integration fails', (replica) => replica.integration.setStatus('failed')],
  ['its integration is deleted', (replica) => replica.integration.delete()],
])('a zero-ETL table has failed, and then %s', (_, stop) => {
  async function pagesAfter(waitMs: number, status = 'active') {
    const { warehouse, watch, elapse } = await startFiles();
    const replica = warehouse.addReplica('shop');
    await watch();
    replica.setTable('public.orders', 'Failed', 'Table does not have a primary key');
    replica.integration.setStatus(status);
    await elapse(waitMs);
    stop(replica);
    return (await elapse(minutes(30))).filter((line) => line.startsWith('ALARM'));
  }

  it.each(['active', 'needs_attention'])(
    'hours later, which pages again though the integration was %s',
    async (status) => {
      expect(await pagesAfter(hours(2), status)).toEqual(['ALARM reporting/integration/shop-db#2 (paged)']);
    },
  );

  it('within the hour, which is the same trouble', async () => {
    expect(await pagesAfter(minutes(20))).toEqual([]);
  });
});

describe("a job's queue", () => {
  it('is no stall while the job is rejecting one file after another', async () => {
    const { orders, elapse } = await watchFiles({ schedule: '5m' });
    for (const name of names(60)) orders.deliver(name, { bad: true });
    expect(await elapse(minutes(45))).toEqual(paged('Load failed'));
  });

  it('is looked at again, if the COPY that excused it has ended and left it waiting', async () => {
    const { sandbox, orders, elapse } = await watchFiles({ kind: 'workgroup', schedule: '5m' });
    await elapse(hours(1));
    orders.loadMs = minutes(40);
    orders.deliver('large.csv');
    await elapse(minutes(2));
    orders.deliver('next.csv');
    sandbox.clock.after(minutes(30), () => orders.stall());
    expect(await elapse(minutes(28))).toEqual([]);
    expect(await elapse(hours(2))).toEqual(paged('Job stalled'));
  });
});

it('an incomplete restore lasts until its files were loaded, not until somebody verifies it', async () => {
  const scene = await watchFiles({ kind: 'workgroup' });
  const { warehouse, orders, elapse, run } = scene;
  const snapshot = warehouse.snapshot('nightly');
  await elapse(minutes(25));
  const key = orders.deliver();
  await elapse(hours(1));
  warehouse.restore(snapshot, { catchUpMs: Infinity });
  expect((await elapse(hours(4))).join()).toContain('Not recovered from restore');
  orders.copyByHand([key]);
  await elapse(minutes(50));
  await run('restore verify');
  await elapse(minutes(15));
  expect(lastText(scene)).toMatch(/It lasted \d h.*, until 2026-12-15 14:00 UTC/);
});
