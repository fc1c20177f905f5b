import { describe, expect, it } from 'vitest';
import { hours, minutes } from '../support/check.ts';
import { startFiles } from './files/setup.ts';

const STARTED = 'slack 🔵 Restore started: reporting';
const TITLE = 'Not recovered from restore: reporting';
const ALARM = 'reporting/warehouse/restore-incomplete (paged)';

/** A cluster with zero-ETL alone is restored, and then again from a snapshot taken after that. */
async function restoredTwice({ hasDatabase = true } = {}) {
  const scene = await startFiles();
  const { warehouse, orders, watch, elapse } = scene;
  orders.drop();
  orders.integration.delete();
  const integration = warehouse.addIntegration('shop-zetl');
  if (hasDatabase) integration.addDatabase('shop');
  await watch(minutes(20));
  for (const told of [[STARTED, `slack 🔴 ${TITLE}`, `ALARM ${ALARM}`], [STARTED]]) {
    const snapshot = warehouse.snapshot(`before-${scene.sandbox.now()}`);
    await elapse(minutes(5));
    warehouse.restore(snapshot);
    expect(await elapse(hours(1))).toEqual(told);
  }
  return scene;
}

describe('an integration that a restore took away', () => {
  it.each([true, false])('keeps the verdict open through a second restore (database: %s)', async (hasDatabase) => {
    const { run, warehouse, elapse, status } = await restoredTwice({ hasDatabase });
    expect((await run('restore verify --json')).json.results).toMatchObject([{ reason: 'integrations-not-kept' }]);

    warehouse.addReplica('shop');
    expect(await elapse(minutes(45))).toEqual([`slack ✅ Resolved: ${TITLE}`, `OK ${ALARM}`]);
    expect(await status()).toBe(0);
  });

  it('can still be accepted after the second', async () => {
    const { ack, elapse } = await restoredTwice();
    await ack('reporting');
    expect(await elapse(hours(1))).toEqual([`slack ⚪ Acknowledged: ${TITLE}`, `OK ${ALARM}`]);
  });
});

async function withShop(options) {
  const scene = await startFiles(options);
  scene.orders.deliver();
  const shop = scene.warehouse.addReplica('shop', { tables: ['a.b', 'a.c'] });
  scene.warehouse.keepBusy();
  await scene.watch();
  const snapshot = scene.warehouse.snapshot('nightly');
  await scene.elapse(minutes(5));
  return { ...scene, shop, snapshot };
}

it('refreshing a table that failed after a restore does not page again', async () => {
  const { warehouse, shop, snapshot, elapse } = await withShop({ kind: 'workgroup' });
  warehouse.restore(snapshot);
  await elapse(minutes(10));
  shop.setTable('a.c', 'Failed', 'no primary key');
  await elapse(hours(7));
  shop.setTable('a.c', 'ResyncInitiated');
  expect((await elapse(hours(1))).filter((line) => /ALARM|🔴/.test(line))).toEqual([]);
});

it('a second restore does not page for integrations that have paged', async () => {
  const { warehouse, snapshot, elapse } = await withShop({ kind: 'workgroup' });
  warehouse.restore(snapshot, { maintainIntegration: false });
  expect((await elapse(hours(1))).join()).toContain('Integration failed');
  const later = warehouse.snapshot('later');
  await elapse(minutes(20));
  warehouse.restore(later);
  expect(await elapse(hours(1))).toEqual(['slack 🔵 Restore started: reporting']);
});
