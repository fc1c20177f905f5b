// One cause of an open incident ends, and comes back.
import { describe, expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../support/check.ts';
import { paged, startFiles, watchFiles } from './files/setup.ts';

const FURTHER = 'reporting/job/dev/orders_in#2';
const alarms = (lines: string[]) => lines.filter((line) => /^(ALARM|OK)/.test(line));

describe('a queue that sticks behind a missed file', () => {
  async function stuck() {
    const scene = await watchFiles();
    const { orders, elapse } = scene;
    deliverUnseen(orders, 'missed.csv');
    expect(await elapse(hours(1))).toEqual(paged('Job stalled'));
    orders.stall();
    const key = orders.deliver();
    expect(alarms(await elapse(hours(1)))).toEqual([`ALARM ${FURTHER} (paged)`]);
    return { ...scene, key };
  }

  it('pages each time, for more times than a feed has alarms', async () => {
    const { orders, elapse } = await stuck();
    for (let time = 0; time < 5; time++) {
      orders.unstall();
      expect(await elapse(hours(4))).toEqual([`OK ${FURTHER} (paged)`]);
      orders.stall();
      orders.deliver();
      expect(await elapse(hours(1))).toEqual([
        'slack 🔴 New failure: Job stalled: dev/orders_in',
        `ALARM ${FURTHER} (paged)`,
      ]);
    }
  });

  it('is told, and keeps its one alarm, if it is back within two hours', async () => {
    const { orders, elapse } = await stuck();
    orders.unstall();
    expect(await elapse(hours(1))).toEqual([]);
    orders.stall();
    orders.deliver();
    expect(await elapse(hours(4))).toEqual(['slack 🔴 Worse: Job stalled: dev/orders_in']);
  });

  it('keeps its alarm if its file has left S3 instead of loading', async () => {
    const { orders, elapse, key } = await stuck();
    orders.bucket.delete(key);
    orders.drop();
    orders.warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
    expect(await elapse(hours(4))).not.toContain(`OK ${FURTHER} (paged)`);
  });
});

it('a rejection pages again for a cause that was mended while another stayed', async () => {
  const { orders, elapse } = await watchFiles({ kind: 'workgroup' });
  const bad = { code: 1207, column: 'total' };
  orders.deliver('a.csv', { bad: { code: 1204, column: 'note' } });
  await elapse(hours(1));
  const key = orders.deliver('b.csv', { bad });
  expect(alarms(await elapse(hours(1)))).toEqual([`ALARM ${FURTHER} (paged)`]);
  orders.copyByHand([orders.bucket.put(key).key]);
  expect(await elapse(hours(7))).toEqual([`OK ${FURTHER} (paged)`]);
  orders.deliver('c.csv', { bad });
  expect(alarms(await elapse(hours(1)))).toEqual([`ALARM ${FURTHER} (paged)`]);
});

it("a table's cause does not end while it resyncs", async () => {
  const { warehouse, watch, elapse } = await startFiles();
  const replica = warehouse.addReplica('shop', { tables: ['public.orders', 'public.notes'] });
  await watch();
  replica.setTable('public.orders', 'Failed', 'Table does not have a primary key');
  await elapse(minutes(30));
  replica.setTable('public.notes', 'Failed');
  expect(alarms(await elapse(minutes(30)))).toEqual(['ALARM reporting/integration/shop-db#2 (paged)']);
  replica.setTable('public.notes', 'ResyncInitiated');
  expect(alarms(await elapse(hours(3)))).toEqual([]);
  replica.setTable('public.notes', 'Synced');
  expect(alarms(await elapse(hours(3)))).toEqual(['OK reporting/integration/shop-db#2 (paged)']);
});
