import { expect, it } from 'vitest';
import { days, deliverUnseen, minutes } from '../../support/check.ts';
import { paged, watchFiles } from './setup.ts';

it('does not say of a stalled file that has become unverified that it was not loaded', async () => {
  const { orders, elapse, down, check } = await watchFiles();
  const keys = deliverUnseen(orders, 'a.csv');
  expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
  orders.copyByHand(keys);
  await down(days(8));
  expect(await elapse(minutes(45))).toEqual(['slack 🟡 Files unverified: dev/orders_in']);
  expect(JSON.stringify((await check()).findings)).not.toMatch(/still not been loaded/);
});
