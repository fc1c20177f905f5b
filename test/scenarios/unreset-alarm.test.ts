// A problem pages once, though it opens just as the alarm of one that has ended is resetting.
import { describe, expect, it } from 'vitest';
import { hours, minutes } from '../support/check.ts';
import { paged, startFiles, watchFiles } from './files/setup.ts';

const pages = (lines: string[]) => lines.filter((line) => /^ALARM .*orders_in/.test(line));

it('a problem pages though it opens before the alarm of one that has ended could reset', async () => {
  const { warehouse, watch, elapse } = await startFiles();
  const replica = warehouse.addReplica('shop');
  await watch();
  replica.integration.setStatus('failed');
  await elapse(minutes(26));
  replica.integration.setStatus('active');
  await elapse(minutes(11));
  replica.setTable('public.orders', 'Failed');
  expect(await elapse(minutes(20))).toContain('ALARM reporting/integration/shop-db#2 (paged)');
});

describe("after a person's look has ended a problem", () => {
  /** The clock shows half a minute past a tick. */
  async function mended() {
    const scene = await watchFiles({ kind: 'workgroup', schedule: '5m' });
    const { orders, elapse, run } = scene;
    const key = orders.deliver('a.csv', { bad: true });
    expect(await elapse(minutes(30))).toEqual(paged('Load failed'));
    orders.copyByHand([orders.bucket.put(key).key]);
    await elapse(minutes(0.5));
    await run('check');
    return scene;
  }

  it.each([1, 3.6, 5, 8])('the same problem pages once if it is found %d minutes later', async (waitMinutes) => {
    const { orders, elapse, run } = await mended();
    const told = await elapse(minutes(waitMinutes));
    orders.deliver('b.csv', { bad: true });
    told.push(...(await elapse(minutes(1))));
    await run('check');
    expect(pages([...told, ...(await elapse(minutes(30)))])).toHaveLength(1);
  });

  it('another pages after a day in which no check could reset the alarm', async () => {
    const { sandbox, orders, elapse } = await mended();
    sandbox.onEvent(() => []);
    await elapse(hours(30));
    orders.drop();
    sandbox.onEvent();
    expect(pages(await elapse(minutes(30)))).toHaveLength(1);
  });
});
