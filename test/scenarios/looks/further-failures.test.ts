// On an idle workgroup, an open incident hides no further failure, whatever is left of the budget.
import { describe, expect, it } from 'vitest';
import { Loader } from '../../../sandbox/model/loader.ts';
import { hours, minutes } from '../../support/check.ts';
import { lastText, names, paged, startFiles } from '../files/setup.ts';

const TOO_LONG = { code: 1204, column: 'note' };
const MAY_BE_WORSE = 'slack 🔴 May be worse: Load failed: dev/orders_in';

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

  it('a job that goes on rejecting files is told of once between two looks', async () => {
    const { orders, elapse } = await rejecting(3);
    orders.deliverEvery(hours(1));
    expect(await elapse(minutes(150))).toEqual([]);
    for (const told of [[MAY_BE_WORSE], []]) {
      orders.deliver(undefined, { bad: true });
      expect(await elapse(hours(1))).toEqual(told);
    }
  });

  it('a further failure of the same cause is told as soon as a look has confirmed it', async () => {
    const { orders, elapse, run } = await rejecting(3);
    orders.deliver('b.csv', { bad: true });
    expect(await elapse(minutes(15))).toEqual([MAY_BE_WORSE]);
    await run('check');
    expect(await elapse(minutes(7))).toEqual(['slack 🔴 Worse: Load failed: dev/orders_in']);
  });

  it('a zero-ETL table that fails after another was mended is told of, though the count is the same', async () => {
    const replicas = [];
    const { elapse } = await withOneLook('', ({ warehouse }) => replicas.push(warehouse.addReplica('shop')));
    const told = [];
    for (const [table, state] of [
      ['orders', 'Failed'],
      ['orders', 'Synced'],
      ['items', 'Failed'],
    ]) {
      replicas[0].setTable(`public.${table}`, state);
      told.push(await elapse(minutes(30)));
    }
    expect(told.slice(1)).toEqual([[], ['slack 🔴 May be worse: Tables failed: shop']]);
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

  it('zero-ETL problems last until they were mended', async () => {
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

  it('is not looked at for each file that a job rejects', async () => {
    const scene = await startFiles({ kind: 'workgroup', settings: TABLE });
    const { sandbox, warehouse, orders } = scene;
    new Loader(warehouse, 'public.events').seedHistory([sandbox.now() - hours(1)]);
    await scene.watch();
    sandbox.clock.every(minutes(20), () => orders.deliver(undefined, { bad: true }));
    expect((await scene.elapse(hours(12))).join()).not.toContain('COPY failed');
    const looks = sandbox.logs.filter(
      ({ details }) => details.look === 'paid' && `${details.reason}`.includes('a COPY'),
    );
    // They back off, as for any suspicion that comes to nothing.
    expect(looks.length).toBeLessThanOrEqual(7);
  });

  it('stops paging again once it keeps failing and being mended', async () => {
    const { sandbox, warehouse, watch, elapse } = await startFiles({
      kind: 'workgroup',
      schedule: '5m',
      settings: TABLE,
    });
    const events = new Loader(warehouse, 'public.events');
    events.seedHistory([sandbox.now() - hours(1)]);
    await watch();
    let copies = 0;
    sandbox.clock.every(minutes(30), () => events.copy({ bad: copies++ % 2 === 0 }));
    expect((await elapse(hours(6))).filter((line) => line.startsWith('ALARM'))).toHaveLength(3);
  });
});
