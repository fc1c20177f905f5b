import { expect, it } from 'vitest';
import { HOUR_MS } from '../../shared/core/time.ts';
import { deployStack } from '../support/scenario.ts';
import { startScene } from '../support/watching.ts';

/** A workgroup whose two looks of the day have gone on its first check and on a rejected file. */
async function startWithBudgetSpent() {
  const scene = await startScene();
  const warehouse = scene.sandbox.addWorkgroup('analytics');
  const [orders, prices, clicks] = ['orders_in', 'prices_in', 'clicks_in'].map((name) => warehouse.addJob(name));
  for (const job of [orders, prices, clicks]) job.deliver();
  const config = '{ slack: { webhookParameter: /ingest-watch/slack }, budget: { looksPerDay: 2 } }';
  await deployStack(scene.sandbox, { config });
  await scene.sandbox.advanceTo('08:31');
  orders.deliver('bad.csv', { bad: true });
  expect(await scene.until('09:01')).toEqual([
    '08:40 slack 🔴 Load failed: dev/orders_in',
    '08:41 ALARM analytics/job/dev/orders_in (paged)',
  ]);
  return { ...scene, warehouse, prices, clicks };
}

it('opens, closes and publishes nothing false in a dozen checks without SQL', async () => {
  const { sandbox, warehouse, until } = await startWithBudgetSpent();
  const statements = warehouse.statements.length;
  const published: number[] = [];
  sandbox.onCall(({ action, input }) => {
    if (action !== 'cloudwatch:PutMetricData') return;
    for (const { MetricName, Dimensions, Value } of input.MetricData) {
      if (MetricName === 'LoadErrors' || Dimensions?.[1]?.Value === 'job/dev/orders_in') published.push(Value);
    }
  });
  expect(await until('10:01')).toEqual([]);
  expect(warehouse.statements).toHaveLength(statements);
  expect(published).toEqual(Array(24).fill(1));
});

it('alerts on a suspicion, and follows it up when the budget has room', async () => {
  const { sandbox, warehouse, prices, until } = await startWithBudgetSpent();
  prices.deliver('bad.csv', { bad: true });
  expect(await until('09:41')).toEqual([
    '09:10 slack 🔴 Load failed (unconfirmed): dev/prices_in',
    '09:11 ALARM analytics/job/dev/prices_in (paged)',
  ]);
  // The last look of a busy spell could be a third paid one.
  warehouse.keepBusy(sandbox.now(), sandbox.now() + 2 * HOUR_MS);
  expect(await until('08:00')).toEqual([]);
  expect(await until('08:30')).toEqual([expect.stringContaining('slack 🔴 Confirmed: Load failed: dev/prices_in')]);
});

it('pages once for a suspicion that SQL later traces to one of two jobs', async () => {
  const { sandbox, warehouse, prices, clicks, until } = await startWithBudgetSpent();
  prices.deliver('bad.csv', { bad: true });
  clicks.deliver();
  expect(await until('09:41')).toEqual([
    '09:10 slack 🔴 Load failed (unconfirmed): analytics',
    '09:11 ALARM analytics/warehouse/load-failed (paged)',
  ]);
  warehouse.keepBusy(sandbox.now(), sandbox.now() + 2 * HOUR_MS);
  expect([...(await until('08:00')), ...(await until('08:30'))]).toEqual([
    expect.stringMatching(/slack 🔴 Load failed: dev\/prices_in; .*Confirmed: Load failed: analytics/),
  ]);
});

it('keeps the page of a suspicion when the look that should settle it lacks the grant', async () => {
  const { sandbox, warehouse, prices, clicks, until } = await startWithBudgetSpent();
  prices.deliver('bad.csv', { bad: true });
  clicks.deliver();
  expect(await until('09:41')).toHaveLength(2);
  warehouse.grant('none');
  warehouse.keepBusy(sandbox.now(), sandbox.now() + 2 * HOUR_MS);
  expect([...(await until('08:00')), ...(await until('08:35'))]).toEqual([
    expect.stringContaining('slack 🟡 Cannot see: analytics'),
  ]);
});
