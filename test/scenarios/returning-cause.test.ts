// One cause of an open incident ends, and comes back.
import { describe, expect, it } from 'vitest';
import { Loader } from '../../sandbox/model/loader.ts';
import { deliverUnseen, hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { names, paged, startFiles, watchFiles } from './files/setup.ts';

const page = (number: number) => `ALARM reporting/job/dev/orders_in#${number} (paged)`;
const alarms = (lines: string[]) => lines.filter((line) => /^(ALARM|OK) .*orders_in/.test(line));

describe('a queue that sticks behind a missed file', () => {
  async function stuck(prepare = (_scene) => {}) {
    const scene = await watchFiles();
    const { orders, elapse } = scene;
    deliverUnseen(orders, 'missed.csv');
    expect(await elapse(hours(1))).toEqual(paged('Job stalled'));
    await prepare(scene);
    async function stickAfter(spanMs: number) {
      orders.unstall();
      const meanwhile = await elapse(spanMs);
      orders.stall();
      orders.deliver();
      return [...meanwhile, ...(await elapse(minutes(45)))];
    }
    expect(alarms(await stickAfter(0)).at(-1)).toBe(page(2));
    return { ...scene, stickAfter };
  }

  it("pages five times, and leaves an alarm for the feed's next problem", async () => {
    const { orders, elapse, stickAfter } = await stuck();
    for (const number of [3, 4, 5, 6])
      expect(await stickAfter(hours(2.5))).toEqual(['slack 🔴 New failure: Job stalled: dev/orders_in', page(number)]);
    expect(await stickAfter(hours(2.5))).toEqual(['slack 🔴 New failure: Job stalled: dev/orders_in']);
    orders.unstall();
    orders.deliver('bad.csv', { bad: true });
    expect(alarms(await elapse(minutes(30)))).toEqual([page(7)]);
  });

  it('is told without a page if it is back within two hours', async () => {
    const { stickAfter } = await stuck();
    expect(await stickAfter(hours(1))).toEqual(['slack 🔴 Worse: Job stalled: dev/orders_in']);
  });

  it('pages once as it flaps after an acknowledgement that another missed file outlived', async () => {
    const { stickAfter } = await stuck(async ({ orders, elapse, ack }) => {
      deliverUnseen(orders, 'young.csv');
      await elapse(minutes(2));
      await ack('orders_in');
      await elapse(hours(1));
    });
    expect(alarms([...(await stickAfter(minutes(30))), ...(await stickAfter(minutes(30)))])).toEqual([]);
  });
});

describe('a rejection', () => {
  it('pages again for a cause that was mended while another stayed, though no check ran meanwhile', async () => {
    const { orders, elapse, down } = await watchFiles();
    const bad = { code: 1207, column: 'total' };
    orders.deliver('a.csv', { bad: { code: 1204, column: 'note' } });
    await elapse(minutes(30));
    const key = orders.deliver('b.csv', { bad });
    expect(alarms(await elapse(minutes(30)))).toEqual([page(2)]);
    orders.copyByHand([orders.bucket.put(key).key]);
    expect(await elapse(minutes(30))).toEqual([]);
    await down(hours(48));
    orders.deliver('c.csv', { bad });
    expect(alarms(await elapse(hours(1)))).toEqual([page(3)]);
  });

  it('with many causes does not page as they are mended', async () => {
    const { orders, elapse } = await watchFiles({ schedule: '1h' });
    const keys = names(25).map((name) => orders.deliver(name, { bad: { code: 1207, column: name.slice(0, -4) } }));
    expect(await elapse(hours(1))).toEqual(paged('Load failed'));
    for (const key of [keys[0], keys[24]]) {
      orders.copyByHand([orders.bucket.put(key).key]);
      expect(await elapse(hours(1))).toEqual([]);
    }
  });
});

it('a queue that stuck just before a missed file was acknowledged pages', async () => {
  const { orders, elapse, ack } = await watchFiles({ schedule: '5m' });
  deliverUnseen(orders, 'missed.csv');
  await elapse(minutes(58));
  // It is overdue at the check that applies the acknowledgement, so the incident goes on.
  deliverUnseen(orders, 'young.csv');
  await elapse(minutes(13));
  orders.stall();
  orders.deliver();
  await elapse(minutes(2));
  await ack('orders_in');
  expect(alarms(await elapse(minutes(30)))).toEqual([page(2)]);
});

describe('a cause that was never mended does not page again', () => {
  const pages = (lines: string[]) => lines.filter((line) => line.startsWith('ALARM'));

  it('when a table fails for it after a long resync', async () => {
    const { warehouse, watch, elapse } = await startFiles();
    const replica = warehouse.addReplica('shop', { tables: ['public.orders', 'public.notes'] });
    await watch();
    replica.setTable('public.orders', 'Failed', 'Table does not have a primary key');
    replica.setTable('public.notes', 'Failed');
    expect(pages(await elapse(minutes(30)))).toHaveLength(1);
    replica.setTable('public.notes', 'ResyncInitiated');
    await elapse(hours(2.5));
    replica.setTable('public.notes', 'Failed');
    expect(pages(await elapse(minutes(30)))).toEqual([]);
  });

  it("when a table's COPYs fail for two causes in turn", async () => {
    const settings = 'tables: { dev.public.events: { expect: none, volume: none } }';
    const { warehouse, watch, elapse } = await startFiles({ schedule: '1h', settings });
    const loader = new Loader(warehouse, 'public.events');
    loader.copy();
    await watch(hours(1));
    const told: string[] = [];
    for (const code of [1204, 1207, 1204, 1207]) {
      loader.copy({ bad: { code, column: 'note' } });
      told.push(...(await elapse(hours(3))));
    }
    expect(pages(told)).toHaveLength(2);
  });
});

describe('a second cause of failed tables', () => {
  const FURTHER = 'ALARM reporting/integration/shop-db#2 (paged)';
  async function paging(settings = '') {
    const scene = await startFiles({ settings });
    const replica = scene.warehouse.addReplica('shop', { tables: ['public.orders', 'public.notes'] });
    await scene.watch();
    replica.setTable('public.orders', 'Failed', 'Table does not have a primary key');
    expect(await scene.elapse(minutes(90))).toContain('ALARM reporting/integration/shop-db (paged)');
    return { ...scene, replica };
  }

  it('pages only once it has outlasted pageAfter', async () => {
    const { replica, elapse } = await paging('pageAfter: 1h');
    replica.setTable('public.notes', 'Failed');
    expect(await elapse(minutes(55))).not.toContain(FURTHER);
    expect(await elapse(minutes(30))).toContain(FURTHER);
  });

  it('pages when it is found again, if a silence ended while the tables were resyncing', async () => {
    const { sandbox, replica, elapse } = await paging();
    await cli(sandbox, 'silence shop --for 1h --why test');
    replica.setTable('public.notes', 'Failed');
    await elapse(minutes(30));
    replica.moveTables('Failed', 'ResyncInitiated');
    expect(await elapse(hours(1))).not.toContain(FURTHER);
    replica.setTable('public.notes', 'Failed');
    expect(await elapse(minutes(30))).toContain(FURTHER);
  });
});
