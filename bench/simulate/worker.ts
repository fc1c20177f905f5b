// Runs each story that its parent sends. A process has one PostgreSQL, so runs go side by side only in several.

import type { MishapName } from './files/mishaps.ts';
import { simulateFiles } from './files/run.ts';
import { simulate } from './run.ts';
import { simulateTables } from './tables/run.ts';
import type { Run } from './verdict.ts';

export interface Order {
  story: 'storm' | 'files' | 'tables';
  seed: number;
  mishaps?: MishapName[];
}

process.on('message', async ({ story, seed, mishaps }: Order) => {
  const broken = (error: Error): Run => {
    return { seed, summary: 'did not finish', counts: {}, violations: [`${error.stack}`], timeline: [] };
  };
  const run =
    story === 'files' ? simulateFiles(seed, { mishaps }) : { storm: simulate, tables: simulateTables }[story](seed);
  process.send?.(await run.catch(broken));
});
process.send?.('ready');
