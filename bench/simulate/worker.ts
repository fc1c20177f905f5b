// Runs each seed that its parent sends. A process has one PostgreSQL, so runs go side by side only in several.
import { type Run, simulate } from './run.ts';

process.on('message', async (seed: number) => {
  const broken = (error: Error): Run => {
    return { seed, summary: 'did not finish', counts: {}, violations: [`${error.stack}`], timeline: [] };
  };
  process.send?.(await simulate(seed).catch(broken));
});
process.send?.('ready');
