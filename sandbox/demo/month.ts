// A month of a small warehouse, with the usual mishaps, for the report of `demo --report`.
import { DAY, HOUR, MINUTE } from '../clock.ts';
import { deploy } from '../deploy.ts';
import type { CopyJob } from '../model/copy-job.ts';
import { Sandbox } from '../sandbox.ts';

const START = Date.parse('2026-11-15T23:20:00Z');
const CONFIG = `
schedule: 1h
slack: { webhookParameter: /ingest-watch/slack }
warehouses:
  - workgroup: analytics-wg
    jobs:
      orders_in: { expect: { every: 6h, grace: 1h } }
      vendor_prices: { expect: { cron: "0 6 * * 1-5", grace: 2h } }
`;

/** Day 1 is the first whole day, a Monday. */
const on = (day: number, hour: number) => START + 40 * MINUTE + (day - 1) * DAY + hour * HOUR;

function deliverRows(sandbox: Sandbox, job: CopyJob, usualRows: number, bad?: true): string {
  const rows = Math.round(usualRows * (0.92 + 0.16 * sandbox.world.random.next()));
  return job.deliver(undefined, { rows, size: 180 * rows, bad });
}

/** The caller closes the sandbox. */
export async function playMonth(onDay: (day: number) => void): Promise<Sandbox> {
  const sandbox = await Sandbox.start({ start: START, transport: 'direct' });
  const at = (time: number, action: () => unknown) => sandbox.clock.after(time - sandbox.now(), action);
  const warehouse = sandbox.addWorkgroup('analytics-wg');
  const [orders, prices, stock] = ['orders_in', 'vendor_prices', 'stock_in'].map((name) =>
    warehouse.addJob(name, { source: `s3://acme-drop/${name}/` }),
  ) as [CopyJob, CopyJob, CopyJob];
  const shop = warehouse.addReplica('shop', { tables: ['sales.orders', 'sales.customers'] });
  for (const job of [orders, prices, stock]) job.deliver();

  let rejected = '';
  for (let day = 1; day <= 31; day++) {
    const isWeekend = (day - 1) % 7 > 4;
    for (const hour of [2.5, 8.5, 14.5, 20.5]) {
      if (day === 9 && hour === 8.5)
        at(on(day, hour), () => {
          rejected = deliverRows(sandbox, orders, 40_000, true);
        });
      else at(on(day, hour), () => deliverRows(sandbox, orders, isWeekend ? 26_000 : 40_000));
    }
    if (!isWeekend)
      at(on(day, { 4: 10.5, 23: 13.2 }[day] ?? 6.2), () => deliverRows(sandbox, prices, day === 18 ? 900 : 12_000));
    at(on(day, 2.5), () => deliverRows(sandbox, stock, 80_000 + 900 * day));
    at(on(day, 0), () => shop.setLag(Math.round(8000 + 14_000 * sandbox.world.random.next())));
  }
  at(on(9, 11.4), () => {
    orders.bucket.put(rejected, { rows: 40_000, size: 7_200_000 });
    orders.copyByHand([rejected]);
  });
  at(on(15, 2), () => stock.stall());
  at(on(15, 9.3), () => stock.unstall());
  at(on(26, 13.2), () => shop.stall());
  at(on(26, 16.5), () => shop.setLag(12_000));

  await deploy(sandbox, { config: CONFIG });
  for (let day = 1; day <= 30; day++) {
    onDay(day);
    await sandbox.advanceTo(on(day + 1, 0));
  }
  await sandbox.advanceTo(on(31, 9.1));
  return sandbox;
}
