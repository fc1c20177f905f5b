import { join } from 'node:path';
import pMap from 'p-map';
import { sum } from '../../shared/patterns/sorted.ts';
import { bundle, type Workshop } from '../jobs.ts';
import { dollars, seconds, table } from '../table.ts';
import { bundleFunction, measureBundles } from './bundles.ts';
import type { Load, Usage } from './load.ts';

const BASE = { jobs: 20, filesPerJob: 100, integrations: 5, tables: 10_000 };

const LOADS: Record<string, Load> = {
  "AWS's limits, and a million load rows": {
    ...{ jobs: 200, filesPerJob: 100, integrations: 50, tables: 100_000 },
    ...{ loadRows: 1_000_000, withCli: true },
  },
  'Base: 20 jobs, 100 files each, 10,000 tables': BASE,
  'Ten times the jobs': { ...BASE, jobs: 200 },
  'Ten times the files': { ...BASE, filesPerJob: 1000 },
  'Ten times the tables': { ...BASE, tables: 100_000 },
};

const BIG_PREFIXES: Record<string, Load> = {
  '20 jobs of 25,000 objects each': { ...BASE, filesPerJob: 2500, oldObjectsPerJob: 22_500, withCli: true },
  'One job of a million objects': { ...BASE, jobs: 1, filesPerJob: 50_000, oldObjectsPerJob: 950_000, withCli: true },
};

const describe = (usage?: Usage) => (usage ? `${usage.peakMb.toFixed(0)} MB, ${seconds(usage.cpuMs)}` : '');

async function measureLoads({ folder: root, measure }: Workshop, part: string, wanted: Record<string, Load>) {
  const folder = join(root, part);
  await bundleFunction('check', folder);
  await bundle('bench/scale/probe.ts', join(folder, 'probe.mjs'));
  await bundle('cli/main.ts', join(folder, 'cli.mjs'));
  const loads = await pMap(Object.entries(wanted), async ([name, load]) => ({
    name,
    ...(await measure('measureLoad', { load, folder })),
  }));
  const rows = loads.map(({ name, handler, cli }) => [
    name,
    Math.max(handler.statements, cli?.statements ?? 0),
    describe(handler),
    describe(cli),
    [...new Set([handler, cli].flatMap((each) => each?.status.split(',') ?? []))].join(', then '),
  ]);
  const head = ['Warehouse', 'Statements', 'Handler, two checks', '`ingest-watch check`', 'Status'];
  return { text: table([head, ...rows]), json: { [part]: loads } };
}

export function benchMemory(workshop: Workshop) {
  return measureLoads(workshop, 'loads', LOADS);
}

export function benchTables(workshop: Workshop) {
  const plain = { tables: 1000, loads: 1_000_000 };
  return measureLoads(workshop, 'tables', {
    '1,000 tables and a million plain COPYs, beside the base': { ...BASE, plain, withCli: true },
  });
}

export function benchPrefixes(workshop: Workshop) {
  return measureLoads(workshop, 'prefixes', BIG_PREFIXES);
}

export async function benchSpeed({ measure }: Workshop) {
  const fleets = await pMap([1, 10], async (accounts) => ({
    accounts,
    ...(await measure('measureFleet', { accounts })),
  }));
  const steady = await pMap([20, 200], async (jobs) => ({ jobs, ...(await measure('measureSteady', { jobs })) }));
  const text = [
    table([
      ['Steady check with SQL', 'Statements', 'Time', 'One call after another', 'DynamoDB writes'],
      ...steady.map((each) => [
        ...[`${each.jobs} jobs`, each.statements],
        ...[seconds(each.durationMs), seconds(each.sequentialMs), each.dynamoWrites],
      ]),
    ]),
    table([
      ['100 warehouses', 'Healthy checks', 'Slowest tick', 'Throttled and retried', 'Errors and warnings'],
      ...fleets.map((each) => [
        ...[
          `in ${each.accounts} ${each.accounts > 1 ? 'accounts' : 'account'}`,
          `${each.healthyChecks} of ${each.checksDue}`,
        ],
        ...[seconds(each.slowestTickMs), sum(Object.values(each.throttled)), each.failures],
      ]),
    ]),
  ];
  return { text: text.join('\n\n'), json: { steady, fleets } };
}

export async function benchBundles({ folder }: Workshop) {
  const bundles = await measureBundles(folder);
  const rows = bundles.map(({ name, bytes, importMs, bareImportMs }) => [
    name,
    `${(bytes / 1000).toFixed(0)} kB`,
    `${importMs.toFixed(0)} ms`,
    `${bareImportMs.toFixed(0)} ms`,
    (importMs / bareImportMs).toFixed(2),
  ]);
  return { text: table([['Function', 'Unzipped', 'Import', 'Bare handler', 'Ratio'], ...rows]), json: { bundles } };
}

export async function benchHistory({ measure, folder }: Workshop) {
  await bundle('cli/main.ts', join(folder, 'history-cli.mjs'));
  const history = await measure('measureHistory', { folder });
  const { feeds, incidents, monthlyUsd, writesInBusyCheck, quietWrites, readMs, reportMs } = history;
  const text = table([
    [`The history of ${feeds} feeds`, 'Measured'],
    ['What it adds to the bill, with 13 months stored', `${dollars(monthlyUsd)} a month`],
    ['Its writes in a check that finds new files', writesInBusyCheck],
    ['Its writes in two checks that find nothing new', quietWrites],
    [`\`history --json\` for a month, with ${incidents} incidents`, seconds(readMs)],
    ['The same with `--report`', seconds(reportMs)],
  ]);
  return { text, json: { history } };
}
