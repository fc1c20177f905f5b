import { MONITOR_ALARMS } from '../../shared/alerts/cloudwatch/monitor-alarms.ts';
import { QUERY_TYPES } from '../../shared/aws/metrics.ts';
import { DUPLICATES_EVERY_MS } from '../../shared/check/read-free.ts';
import type { Config } from '../../shared/config/schema.ts';
import { count } from '../../shared/core/text.ts';
import { DAY_MS, SECOND_MS } from '../../shared/core/time.ts';
import type { Allowance } from '../../shared/sql-budget/allowance.ts';

/** US dollars in us-east-1, with no free tier. The price of an RPU-hour is a setting, `budget.usdPerRpuHour`. */
export const USD = {
  metricMonth: 0.3,
  alarmMonth: 0.1,
  dashboardMonth: 3,
  metricRequested: 0.01 / 1000,
  cloudwatchCall: 0.01 / 1000,
  s3List: 0.005 / 1000,
  dynamoReadUnit: 0.125 / 1e6,
  dynamoWriteUnit: 0.625 / 1e6,
  sqsFifoCall: 0.5 / 1e6,
  lambdaInvocation: 0.2 / 1e6,
  lambdaGbSecond: 0.0000133334,
};

export const DAYS_PER_MONTH = 30;
/** Lambda keeps five long polls of 20 seconds open on each of the two queues. */
export const IDLE_POLLS_PER_MS = (2 * 5) / (20 * SECOND_MS);
const KEYS_PER_LIST_CALL = 1000;
/** Such a job gets files between any two checks, so each rewrites its ledger. The benchmark gives the units. */
const LARGE_JOB = { objects: 10_000, readUnits: 30, writeUnits: 100 };

/** What the bill depends on, of one warehouse. */
export interface Footprint {
  kind: 'workgroup' | 'cluster';
  allowance: Allowance;
  isCapacityKnown: boolean;
  /** For each job, the objects under its prefix, or `Infinity` if there are too many to count or they are unknown. */
  objectsPerJob: number[];
  s3Integrations: number;
  zeroEtlIntegrations: number;
  zeroEtlDatabases: number;
  declaredTables: number;
}

export interface BillLine {
  item: 'redshift' | 'metrics' | 'alarms' | 'dashboard' | 'metricReads' | 's3' | 'other';
  /** What is counted, in words. */
  basis: string;
  usd: number;
}

function sumOf<Item>(items: Item[], amount: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amount(item), 0);
}

/** Each has a `CriticalProblems` metric and an alarm: the jobs, the declared tables, the integrations and the warehouse itself. */
function subjects({ objectsPerJob, s3Integrations, zeroEtlIntegrations, declaredTables }: Footprint): number {
  return objectsPerJob.length + declaredTables + s3Integrations + zeroEtlIntegrations + 1;
}

function paidLooks({ kind, allowance }: Footprint): number {
  return kind === 'workgroup' ? allowance.perDay : 0;
}

function metrics(warehouse: Footprint, detailed: boolean): number {
  // A metric is billed only for the hours in which it has data, and a healthy feed's has that for one a day.
  const [heartbeat, totals] = [1, 5];
  const hoursADay = subjects(warehouse) + totals + Math.min(24, paidLooks(warehouse));
  const details = detailed ? 2 * (warehouse.objectsPerJob.length + warehouse.zeroEtlDatabases) : 0;
  return heartbeat + hoursADay / 24 + details;
}

/** The most of AWS's metrics that a check reads: those of loads, compute and running queries, and each integration's. */
function metricReads({ kind, zeroEtlIntegrations }: Footprint, scheduleMs: number): number {
  const perIntegration = 3 + Math.min(1, scheduleMs / DUPLICATES_EVERY_MS);
  return kind === 'workgroup' ? 6 + QUERY_TYPES.length + perIntegration * zeroEtlIntegrations : 0;
}

/** Lambda, DynamoDB, SQS and PutMetricData. The seconds and units are allowances, which the rest dwarfs. */
function usdPerCheck({ objectsPerJob }: Footprint): number {
  const jobs = objectsPerJob.length;
  const largeJobs = objectsPerJob.filter((objects) => objects > LARGE_JOB.objects).length;
  const lambda = USD.lambdaInvocation + 0.5 * (3 + jobs / 10) * USD.lambdaGbSecond;
  const dynamodb =
    (10 + largeJobs * LARGE_JOB.readUnits) * USD.dynamoReadUnit +
    (8 + 2 * jobs + largeJobs * LARGE_JOB.writeUnits) * USD.dynamoWriteUnit;
  return lambda + dynamodb + 3 * USD.sqsFifoCall + 2 * USD.cloudwatchCall;
}

/** A month of one stage, if each workgroup spends its whole SQL budget. Logs and storage, which are cents, are left out. */
export function estimateMonthlyBill(
  config: Pick<Config, 'schedule' | 'listCalls' | 'metrics'>,
  warehouses: Footprint[],
): { lines: BillLine[]; totalUsd: number } {
  const checks = (DAYS_PER_MONTH * DAY_MS) / config.schedule;
  const overAll = (amount: (warehouse: Footprint) => number) => sumOf(warehouses, amount);
  const callsFor = (objects: number) => Math.min(config.listCalls, Math.ceil(objects / KEYS_PER_LIST_CALL) || 1);

  const sqlUsdPerDay = overAll((each) => paidLooks(each) * each.allowance.usdPerLook);
  // One more is the schedule's heartbeat.
  const metricCount = 1 + overAll((each) => metrics(each, config.metrics.detailed));
  // Each warehouse also has an alarm on blindness.
  const alarmCount = Object.keys(MONITOR_ALARMS).length + overAll((each) => subjects(each) + 1);
  const reads = overAll((each) => metricReads(each, config.schedule));
  const looks = Math.round(overAll(paidLooks) * 10) / 10;
  const usdIfBusy = overAll(({ kind, allowance }) =>
    kind === 'workgroup' ? allowance.mostPerDay * allowance.usdPerLook : 0,
  );
  const ifBusy =
    usdIfBusy > sqlUsdPerDay
      ? `, or up to $${Math.round(usdIfBusy * DAYS_PER_MONTH)} if other work spends ten times that`
      : '';
  const isAssumed = warehouses.some((each) => each.kind === 'workgroup' && !each.isCapacityKnown);
  const listCalls = overAll((each) => sumOf(each.objectsPerJob, callsFor));

  const lines: BillLine[] = [
    {
      item: 'redshift',
      basis: `Serverless SQL, at most ${count(looks, 'paid look')} a day on average${isAssumed ? ', at 128 RPU where AWS gives no capacity' : ''}${ifBusy}`,
      usd: sqlUsdPerDay * DAYS_PER_MONTH,
    },
    {
      item: 'metrics',
      basis: `metrics, billed as ${metricCount.toFixed(1)} with data in every hour`,
      usd: metricCount * USD.metricMonth,
    },
    { item: 'alarms', basis: count(alarmCount, 'alarm'), usd: alarmCount * USD.alarmMonth },
    { item: 'dashboard', basis: '1 dashboard', usd: USD.dashboardMonth },
    {
      item: 'metricReads',
      basis: `up to ${Math.ceil(reads)} of AWS's metrics read a check`,
      usd: reads * checks * USD.metricRequested,
    },
    { item: 's3', basis: `up to ${count(listCalls, 'S3 list call')} a check`, usd: listCalls * checks * USD.s3List },
    {
      item: 'other',
      basis: "Lambda, DynamoDB, SQS and other calls, with Lambda's polling of the idle queues",
      usd: overAll(usdPerCheck) * checks + IDLE_POLLS_PER_MS * DAYS_PER_MONTH * DAY_MS * USD.sqsFifoCall,
    },
  ];
  return { lines, totalUsd: sumOf(lines, (line) => line.usd) };
}
