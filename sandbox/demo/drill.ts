import { deploy } from '../deploy.ts';
import type { Chapter, Scene } from './chapter.ts';

async function drill({ sandbox, at }: Scene, losesFile: boolean): Promise<void> {
  const warehouse = sandbox.addWorkgroup('analytics-wg');
  const orders = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  orders.deliver('batch1.csv', { rows: 5 });
  await sandbox.advanceTo('13:59');
  await deploy(sandbox);

  await at('14:02', `The job orders_in has loaded ${orders.rows} rows. A snapshot is taken, and a second file lands.`);
  const snapshot = warehouse.snapshot('before-drill');
  const second = orders.deliver('batch2.csv', { rows: 3 });

  await sandbox.advanceTo('14:07');
  if (losesFile) {
    await at('14:07', 'A clean-up deletes the second file from S3, as it has been loaded.');
    orders.bucket.delete(second);
  }

  await at('14:11', `The table has ${orders.rows} rows. A restore of the snapshot starts, and takes 5.5 minutes.`);
  warehouse.restore(snapshot);

  await sandbox.advanceTo('14:15');
  const reload = losesFile ? 'The job finds nothing to reload' : 'The job has reloaded the second file';
  await at('14:15', `${reload}: ${orders.rows} rows. The integration reads ${orders.integration?.status} throughout.`);

  await at('14:22', 'A third file lands.');
  orders.deliver('batch3.csv', { rows: 2 });
  await sandbox.advanceTo('14:24');
  await at('14:24', `The table has ${orders.rows} rows.`);
}

const HOURS = { start: '2026-12-15T13:50:00Z', end: '14:45' };

export const DRILLS: Chapter[] = [
  { ...HOURS, title: 'A restore drill', play: (scene) => drill(scene, false) },
  { ...HOURS, title: 'The same drill, with a file gone from S3', play: (scene) => drill(scene, true) },
];
