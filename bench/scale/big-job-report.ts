import { join } from 'node:path';
import { USD } from '../../cli/setup/prices.ts';
import { sum } from '../../shared/patterns/sorted.ts';
import { bundle, type Workshop } from '../jobs.ts';
import { seconds, table } from '../table.ts';
import type { CheckUsage } from './apart.ts';
import type { BigJob, BigJobFigures } from './big-job.ts';
import { bundleFunction } from './bundles.ts';

const MILLION = 1_000_000;
const NAMINGS: BigJob['naming'][] = ['dated', 'random'];
/** With 100,000 keys, a burst is past the limits on rows and on open files. */
const BURST_SHARE = 0.7;

type Measure = Exclude<keyof CheckUsage, 'status'>;
type Phase = Exclude<keyof BigJobFigures, 'stateBytes'>;

const PHASES: [Phase, string][] = [
  ['firstSweep', 'First sweep of a million keys'],
  ['steady', 'Steady, at a million keys'],
  ['burst', 'Burst of 70,000 files'],
  ['restore', 'Restore that undoes them'],
];

const valuesOf = (checks: CheckUsage[] = [], measure: Measure) => checks.map((check) => check[measure]);
const total = (checks: CheckUsage[] | undefined, measure: Measure) => sum(valuesOf(checks, measure));
const most = (checks: CheckUsage[] | undefined, measure: Measure) => Math.max(...valuesOf(checks, measure));
const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
const allChecks = (figures: BigJobFigures) => PHASES.flatMap(([phase]) => figures[phase] ?? []);

/** At 512 MB, Lambda gives a function under a third of a processor. */
const GB_SECONDS_PER_CPU_MS = (3.5 * 0.5) / 1000;

/** At list prices, without Redshift. */
function usdOf(checks: CheckUsage[]): number {
  return (
    total(checks, 'writeUnits') * USD.dynamoWriteUnit +
    total(checks, 'readUnits') * USD.dynamoReadUnit +
    total(checks, 'listCalls') * USD.s3List +
    total(checks, 'cpuMs') * GB_SECONDS_PER_CPU_MS * USD.lambdaGbSecond
  );
}

function describeReads(checks: CheckUsage[]): string {
  const mean = (measure: Measure) => Math.round(total(checks, measure) / checks.length);
  const remark = total(checks, 'statements') > 0 ? '' : ', without SQL';
  return `${mean('dynamoReads')} calls, ${mean('readUnits')} units${remark}`;
}

const HEADLINES: [string, string, (figures: BigJobFigures) => string][] = [
  ['Stored state', 'under 25 MB', ({ stateBytes }) => megabytes(stateBytes)],
  [
    'Most written by a steady check',
    'under 500 kB',
    ({ steady }) => `${(most(steady, 'writtenBytes') / 1000).toFixed(0)} kB`,
  ],
  [
    'Most memory, first sweep or steady',
    'under 256 MB',
    (figures) => `${most(allChecks(figures), 'peakMb').toFixed(0)} MB`,
  ],
  ['Longest check, processor time', '', (figures) => seconds(most(allChecks(figures), 'cpuMs'))],
  ['DynamoDB reads, steady and cold', '', ({ steady }) => describeReads(steady.slice(0, 1))],
  ['DynamoDB reads, steady and warm', '', ({ steady }) => describeReads(steady.slice(1))],
  ['DynamoDB write units, steady', '', ({ steady }) => (total(steady, 'writeUnits') / steady.length).toFixed(0)],
];

/** Each phase of the largest job that has it, and how many times that is of the next, which has a tenth of the files. */
function phaseRows(naming: string, sizes: BigJobFigures[]) {
  return PHASES.map(([phase, name]) => {
    const [large = [], small = []] = sizes.flatMap((figures) => (figures[phase] ? [figures[phase]] : []));
    const beside = (measure: Measure, describe: (value: number) => string) => {
      const [own, tenth] = [total(large, measure), total(small, measure)];
      return `${describe(own)} (${(own / tenth).toFixed(1)}×)`;
    };
    return [
      ...[`${name}, ${naming}`, large.length, `${most(large, 'peakMb').toFixed(0)} MB`],
      ...[beside('cpuMs', seconds), beside('writtenBytes', megabytes), beside('calls', String)],
      `$${usdOf(large).toFixed(3)} (${(usdOf(large) / usdOf(small)).toFixed(1)}×)`,
    ];
  });
}

export async function benchLedger({ folder: root, measure }: Workshop) {
  const folder = join(root, 'ledger');
  await bundleFunction('check', folder);
  await bundle('bench/scale/resident.ts', join(folder, 'resident.mjs'));
  const run = (job: BigJob) => measure('measureBigJob', { job, folder });
  const ledger = await Promise.all(
    NAMINGS.map(async (naming) => {
      const withBurst = (keys: number) => run({ keys, naming, burstFiles: Math.round(keys * BURST_SHARE) });
      const sizes = await Promise.all([
        run({ keys: MILLION, naming }),
        withBurst(MILLION / 10),
        withBurst(MILLION / 100),
      ]);
      return { naming, sizes };
    }),
  );
  const text = [
    table([
      ['A million keys', 'Target', 'Dated', 'Random'],
      ...HEADLINES.map(([name, target, describe]) => [name, target, ...ledger.map(({ sizes }) => describe(sizes[0]))]),
    ]),
    table([
      ['Phase', 'Checks', 'Memory', 'Processor time', 'Written', 'Calls to AWS', 'Cost'],
      ...ledger.flatMap(({ naming, sizes }) => phaseRows(naming, sizes)),
    ]),
  ];
  return { text: text.join('\n\n'), json: { ledger } };
}
