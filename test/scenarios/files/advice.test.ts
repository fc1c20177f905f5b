import { expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../../support/check.ts';
import { paged, watchFiles } from './setup.ts';

it.each([
  ['has left S3', (bucket, key) => bucket.delete(key)],
  ['is archived', (bucket, key) => bucket.transition(key, 'GLACIER')],
])('the old rows of an overwritten key are to be kept while its new content %s', async (fate, change) => {
  const { orders, first, elapse, check } = await watchFiles();
  orders.bucket.put(first, { etag: 'second', size: 999 });
  expect(await elapse(minutes(45))).toEqual(['slack 🟡 File overwritten: dev/orders_in']);
  expect((await check()).finding('file-overwritten').nextStep).not.toContain('Delete no rows');
  change(orders.bucket, first);
  expect(await elapse(minutes(30))).toEqual([]);
  expect((await check()).finding('file-overwritten').nextStep).toContain(
    `Delete no rows of ${first} until the new content, which ${fate},`,
  );
});

it('a stall of queued and unseen files has advice for both', async () => {
  const { orders, elapse, check } = await watchFiles();
  orders.stall();
  orders.deliver('queued.csv');
  deliverUnseen(orders, 'unseen.csv');
  expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
  expect((await check()).finding('job-stalled').nextStep).toMatch(/Do not load queued files.*unseen files.*`recover`/);
});

it('an unverified file that has left S3 is not said to be in a manifest', async () => {
  const { sandbox, warehouse, orders, elapse, down, check } = await watchFiles({ kind: 'workgroup' });
  const snapshot = warehouse.snapshot('nightly');
  await elapse(minutes(1));
  const key = orders.deliver('gone.csv');
  await elapse(minutes(30));
  sandbox.clock.after(minutes(20), () => {
    orders.bucket.delete(key);
    warehouse.restore(snapshot);
  });
  await down(hours(4));
  expect((await elapse(hours(1))).join()).toContain('Files unverified');
  const { nextStep } = (await check()).finding('files-unverified');
  expect(nextStep).toContain(`in no manifest: ${key}`);
  expect(nextStep).not.toContain('unverified.manifest');
});
