import { DAY, HOUR, MINUTE } from '../clock.ts';
import { deploy } from '../deploy.ts';
import { Loader } from '../model/loader.ts';
import type { Chapter, Scene } from './chapter.ts';
import { DRILLS } from './drill.ts';

async function troubledMorning({ sandbox, at }: Scene): Promise<void> {
  const warehouse = sandbox.addWorkgroup('analytics-wg');
  const orders = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  const clicks = warehouse.addJob('clicks_in', { source: 's3://acme-drop/clicks/' });
  const shop = warehouse.addReplica('shop', { tables: ['sales.orders', 'sales.customers', 'sales.refunds'] });
  for (const job of [orders, clicks]) job.seedHistory([sandbox.now() - DAY - 20 * MINUTE], () => 'first.csv');

  await at('08:00', 'ingest-watch is deployed. Workgroup analytics-wg has two auto-copy jobs and a zero-ETL database.');
  await deploy(sandbox);

  await at('08:07', 'Files land in s3://acme-drop and load. There is nothing to say.');
  orders.deliver('0807.csv');
  clicks.deliver('0807.csv');

  await at('08:21', 'An orders file has N/A where a number belongs. Redshift rejects it, and will never try it again.');
  const rejected = orders.deliver('0821.csv', { bad: true });

  await at('08:41', 'The clicks job stops taking files from its queue. AWS has no metric or event for that.');
  clicks.stall();
  clicks.deliver('0841.csv');

  await at('09:22', 'Someone creates a table without a primary key in Aurora. The integration goes NEEDS_ATTENTION.');
  const reason = 'The table has no primary key.';
  shop.setTable('sales.coupons', 'Failed', reason);
  shop.integration.setStatus('needs_attention', { code: 'MISSING_PRIMARY_KEY', message: reason });

  await at('09:33', 'On call frees the clicks job, and loads a corrected orders file by hand.');
  orders.bucket.put(rejected);
  orders.copyByHand([rejected]);
  clicks.unstall();

  await at('09:41', 'The table gets its primary key.');
  shop.setTable('sales.coupons', 'Synced');
  shop.integration.setStatus('active');
}

async function headerOnly({ sandbox, at }: Scene): Promise<void> {
  const prices = sandbox.addWorkgroup('analytics-wg').addJob('prices_in', { source: 's3://acme-drop/prices/' });
  const mornings = Array.from({ length: 14 }, (_, index) => sandbox.now() - (14 - index) * DAY + 10 * MINUTE);
  prices.seedHistory(mornings, (index) => `day-${index + 1}.csv`);
  await at('06:00', 'A vendor has sent a file of about 8 kB every morning for two weeks. Nothing is configured.');
  await deploy(sandbox);
  await at('06:11', "Today's file comes on time and loads, but it holds only its header.");
  prices.deliver('day-15.csv', { rows: 0, size: 30 });
  await at('07:02', 'The vendor sends the rows that were missing.');
  prices.deliver('day-15-again.csv');
}

async function plainCopy({ sandbox, at }: Scene): Promise<void> {
  const events = new Loader(sandbox.addCluster('reporting'), 'public.events');
  events.seedHistory(Array.from({ length: 96 }, (_, index) => sandbox.now() - (96 - index) * HOUR + 10 * MINUTE));
  await at(
    '09:00',
    'Airflow fills a table with a plain COPY every hour. The configuration names the cluster, and no table.',
  );
  await deploy(sandbox, {
    config: 'slack: { webhookParameter: /ingest-watch/slack }\nwarehouses: [{ cluster: reporting }]',
  });
  await at('09:11', 'The next file has N/A where a number belongs, and the COPY is aborted. Nothing tries it again.');
  events.copy({ key: 'events/0911.csv', bad: true });
  await at('09:42', 'The file is corrected, and the task is run again.');
  events.copy({ key: 'events/0911.csv' });
}

export const CHAPTERS: Chapter[] = [
  { title: 'A troubled morning', start: '2026-12-15T08:00:00Z', end: '10:00', play: troubledMorning },
  { title: 'A file with only its header', start: '2026-12-16T06:00:00Z', end: '07:45', play: headerOnly },
  { title: 'A table that plain COPY fills', start: '2026-12-17T09:00:00Z', end: '09:50', play: plainCopy },
  ...DRILLS,
];
