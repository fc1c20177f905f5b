import type { Warehouse, WarehouseOptions } from '../../../sandbox/model/warehouse.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { HOUR_MS, isoTime, MINUTE_MS } from '../../../shared/core/time.ts';
import { readLastResult } from '../../../shared/store/last-result.ts';
import { openTable } from '../../../shared/store/table.ts';
import { startSandbox } from '../../support/sandbox.ts';
import { deployStack, headings, type StackOptions } from '../../support/scenario.ts';

export const clockTime = (time: number) => isoTime(time).slice(11, 16);

/** When the warehouse really got SQL, whatever the product says of it. */
export const bursts = (warehouse: Warehouse) => [...new Set(warehouse.statements.map(({ at }) => clockTime(at)))];

export const paidReasons = ({ logs }: Sandbox) =>
  logs.filter(({ details }) => details.look === 'paid').map(({ at, details }) => `${clockTime(at)} ${details.reason}`);

export const told = (sandbox: Sandbox) =>
  sandbox.slack().messages.map((each) => `${clockTime(each.at)} ${headings(each)}`);

export const withBudget = (limits: string) =>
  `{ slack: { webhookParameter: /ingest-watch/slack }, budget: { ${limits} } }`;

/** Two days of arrivals. */
export const hourlyUntil = (now: number, gapMs = HOUR_MS) =>
  Array.from(
    { length: (48 * HOUR_MS) / gapMs },
    (_, index) => now - 48 * HOUR_MS + index * gapMs + 11 * MINUTE_MS - gapMs / 2,
  );

export async function lastReport(sandbox: Sandbox) {
  const warehouse = {
    kind: 'workgroup',
    name: 'analytics-wg',
    account: sandbox.home.account,
    region: sandbox.home.name,
  } as const;
  return (await readLastResult(openTable(sandbox.runtime(), 'prod'), warehouse)).report;
}

/** A workgroup with two jobs, each of which loaded a file shortly before the first check at 08:05. */
export async function watch(
  options: WarehouseOptions = {},
  stackOptions: StackOptions = {},
  metricDelayMs = 4 * MINUTE_MS,
) {
  const sandbox = await startSandbox({ transport: 'direct', metricDelayMs });
  const warehouse = sandbox.addWorkgroup('analytics-wg', options);
  const [orders, prices] = [warehouse.addJob('orders_in'), warehouse.addJob('prices_in')];
  for (const job of [orders, prices]) job.seedHistory([sandbox.now() - 30 * MINUTE_MS]);
  const stack = await deployStack(sandbox, stackOptions);
  return { sandbox, warehouse, orders, prices, stack };
}
