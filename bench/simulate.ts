// The seeded fault simulation of docs/reliability.md. Usage: npm run simulate -- [--runs N] [--from SEED] [--seed SEED]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { groupBy } from '../shared/group-by.ts';
import { count } from '../shared/text.ts';
import type { Run } from './simulate/run.ts';
import type { Counts } from './simulate/truth.ts';

const MAX_PROCESSES = 8;

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 9999999.');
  return Number(text);
}

/** Takes seeds off the shared list until it is empty. */
async function work(seeds: number[], onRun: (run: Run) => void): Promise<void> {
  const child = fork(new URL('./simulate/worker.ts', import.meta.url));
  const died = (code: number | null) => child.emit('error', new Error(`A worker ended with status ${code}.`));
  child.on('exit', died);
  await once(child, 'message');
  for (let seed = seeds.shift(); seed !== undefined; seed = seeds.shift()) {
    child.send(seed);
    const [run] = await once(child, 'message');
    onRun(run);
  }
  child.off('exit', died).disconnect();
}

function printCounts(totals: Counts): void {
  const entries = Object.entries(totals).sort(([a], [b]) => a.localeCompare(b, 'en'));
  for (const [section, rows] of groupBy(entries, ([key]) => key.split(': ')[0] ?? '')) {
    console.log(`\n${section}`);
    for (const [key, times] of rows) console.log(`${String(times).padStart(9)}  ${key.slice(section.length + 2)}`);
  }
}

const options = new Command('npm run simulate --')
  .option('--runs <number>', 'how many worlds', wholeNumber, 1000)
  .option('--from <seed>', 'the first seed', wholeNumber, 1)
  .option('--seed <seed>', 'replay one run, and print its timeline', wholeNumber)
  .parse()
  .opts<{ runs: number; from: number; seed?: number }>();

const seeds = options.seed ? [options.seed] : Array.from({ length: options.runs }, (_, index) => options.from + index);
const planned = seeds.length;
const totals: Counts = {};
const failed: number[] = [];

function report({ seed, summary, counts, violations, timeline }: Run): void {
  if (options.seed) console.log(timeline.join('\n'));
  console.log(`seed ${seed} ${violations.length > 0 ? 'FAILED' : 'ok'}: ${summary}`);
  for (const violation of violations) console.log(`  ${violation}`);
  for (const [key, times] of Object.entries(counts)) totals[key] = (totals[key] ?? 0) + times;
  if (violations.length > 0) failed.push(seed);
}

const processes = Math.min(planned, availableParallelism(), MAX_PROCESSES);
await Promise.all(Array.from({ length: processes }, () => work(seeds, report)));
printCounts(totals);
console.log(`\n${count(planned, 'run')}, ${failed.length} with a violation.`);
if (failed.length > 0) console.log(`Replay one with: npm run simulate -- --seed ${Math.min(...failed)}`);
process.exitCode = failed.length > 0 ? 1 : 0;
