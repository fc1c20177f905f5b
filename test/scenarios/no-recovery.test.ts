import { expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../support/check.ts';
import { startFiles, watchFiles } from './files/setup.ts';

it('skipped rows are not mended by a restore that undoes their whole file, but by its next load', async () => {
  const { warehouse, orders, elapse, loadMissed } = await watchFiles({ kind: 'workgroup' });
  warehouse.keepBusy();
  const snapshot = warehouse.snapshot('nightly');
  await elapse(minutes(1));
  const keys = deliverUnseen(orders, 'partly.csv');
  await elapse(minutes(1));
  orders.copyByHand(keys, { skippedRows: 3 });
  expect(await elapse(minutes(45))).toEqual(['slack 🟡 Rows skipped: dev/orders_in']);

  warehouse.restore(snapshot, { catchUpMs: Infinity });
  expect((await elapse(hours(2))).join()).not.toContain('Resolved');
  expect(await loadMissed()).toEqual(keys);
  expect((await elapse(minutes(30))).join()).toContain('Resolved: Rows skipped');
});

it('a failed table is not mended by a new database that has no table yet', async () => {
  const { warehouse, watch, elapse } = await startFiles();
  const shop = warehouse.addReplica('shop', { tables: ['sales.orders'] });
  await watch();
  shop.setTable('sales.orders', 'Failed', 'An attribute name is too long.');
  expect(await elapse(minutes(30))).toEqual([
    'slack 🔴 Tables failed: shop',
    'ALARM reporting/integration/shop-db (paged)',
  ]);

  shop.integration.delete();
  const again = warehouse.addReplica('shop', { tables: [] });
  expect(await elapse(minutes(45))).toEqual([]);
  again.setTable('sales.orders', 'Synced');
  expect(await elapse(minutes(45))).toEqual([
    'slack ✅ Resolved: Tables failed: shop',
    'OK reporting/integration/shop-db (paged)',
  ]);
});
