import { describe, expect, it } from 'vitest';
import { HOUR_MS } from '../../shared/core/time.ts';
import { deployStack } from '../support/scenario.ts';
import { startScene, startWatching } from '../support/watching.ts';

describe('a page for nothing', () => {
  it('does not come from an old failure when the record of files cannot be read', async () => {
    const { warehouse, orders, until } = await startWatching();
    const key = orders.deliver('bad.csv', { bad: { logged: false } });
    await until('08:21');
    orders.deliver('bad.csv');
    orders.copyByHand([key]);
    expect(await until('08:31')).toContain('08:25 slack ✅ Resolved: Load failed: dev/orders_in');
    warehouse.viewFaults.sys_copy_job_detail = 'denied';
    expect(await until('08:51')).toEqual(['08:45 slack 🟡 Cannot see: reporting']);
  });

  it('does not come from the backlog of a job that has just been turned on, unless it stays', async () => {
    const { orders, until } = await startWatching();
    orders.setAuto(false);
    orders.deliver();
    expect(await until('08:41')).toEqual(['08:30 slack 🟡 Job paused: dev/orders_in']);
    orders.stall();
    orders.setAuto(true);
    expect(await until('08:59')).toEqual([]);
    expect((await until('09:10')).join()).toMatch(/Job stalled.*ALARM reporting\/job\/dev\/orders_in \(paged\)/);
  });
});

describe('a listing that could not be made', () => {
  it('does not pass for an empty one when a slow service has used up the time', async () => {
    const { sandbox, orders, until } = await startWatching();
    orders.bucket.listable = false;
    expect(await until('08:29')).toEqual(['08:25 slack 🟡 Cannot see: dev/orders_in']);
    sandbox.onCall(({ action, caller }) =>
      caller === 'check' && action.startsWith('redshift:') ? 'timeout' : undefined,
    );
    expect(await until('08:39')).toEqual([]);
  });

  it('does not make an overwrite of a file that was mended meanwhile', async () => {
    const { orders, until } = await startWatching();
    orders.bucket.listable = false;
    const key = orders.deliver('bad.csv', { bad: true });
    await until('08:21');
    orders.deliver('bad.csv');
    orders.copyByHand([key]);
    await until('08:41');
    orders.bucket.listable = true;
    expect(await until('09:10')).toEqual(['08:45 slack ✅ Resolved: Cannot see: dev/orders_in']);
  });
});

it.each([undefined, 'crash-after'])('looks that outlast a busy spell keep within the budget (%s)', async (fault) => {
  const { sandbox, until } = await startScene();
  const warehouse = sandbox.addWorkgroup();
  warehouse.addJob('orders_in').deliver();
  warehouse.keepBusy(sandbox.now() + 0.1 * HOUR_MS, sandbox.now() + 1.04 * HOUR_MS);
  await deployStack(sandbox, { config: 'budget: { looksPerDay: 2 }', mayFail: true });
  await until('08:58');
  sandbox.onCall(({ action }) => (action === 'redshift-data:ExecuteStatement' ? fault : undefined));
  await until('09:30');
  const minutes = new Set(warehouse.statements.map(({ at }) => new Date(at).toISOString().slice(11, 16)));
  expect([...minutes].filter((time) => time < '08:06' || time > '09:02')).toHaveLength(2);
});

it('an integration that needs attention is not hidden behind tables that were last seen failed before', async () => {
  const { sandbox, until } = await startScene();
  const shop = sandbox.addWorkgroup().addReplica('shop');
  await deployStack(sandbox, { config: '{ slack: { webhookParameter: /slack }, budget: { looksPerDay: 2 } }' });
  await until('08:11');
  shop.setTable('public.orders', 'Failed', 'The table has no primary key.');
  expect((await until('08:41')).join()).toContain('Tables failed: shop');
  shop.setTable('public.orders', 'Synced');
  shop.integration.setStatus('needs_attention', { code: 'AUTHORIZATION', message: 'Not authorized.' });
  expect(await until('09:00')).toEqual([
    '08:41 slack 🔴 Integration needs attention: shop-db',
    '08:42 ALARM analytics-wg/integration/shop-db#2 (paged)',
  ]);
});

describe("a relay of the monitor's own alarm", () => {
  const told = (lines: string[]) => lines.filter((line) => line.includes(' slack '));

  it('is sent once when its event comes twice at once', async () => {
    const { sandbox, until } = await startWatching();
    sandbox.world.options.latency.callMs = 20;
    sandbox.onEvent((event) => (event['detail-type'] === 'Scheduled Event' ? [] : [0, 0]));
    expect(told(await until('08:51'))).toEqual([expect.stringContaining('The schedule has stopped')]);
  });

  it('is sent while the table does not answer', async () => {
    const { sandbox, until } = await startWatching({ mayFail: true });
    sandbox.onCall(({ action }) => (action.startsWith('dynamodb:') ? 'timeout' : undefined));
    expect(told(await until('08:51'))).toContainEqual(expect.stringContaining('The schedule has stopped'));
  });
});
