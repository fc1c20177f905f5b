import { readIntegrations } from '../aws/integrations.ts';
import { type MetricWindows, readFreeMetrics } from '../aws/metrics.ts';
import { readWarehouseStatus } from '../aws/warehouse-status.ts';
import type { Settings } from '../config/settings.ts';
import type { FreeMetrics, WarehouseFacts } from '../core/facts.ts';
import { type Reading, readFailureOf, readStatusOf } from '../core/reading.ts';
import { type Instant, MINUTE_MS } from '../core/time.ts';
import { present } from '../core/versions.ts';
import { rememberIntegrations } from '../feeds/integrations/remember.ts';
import type { CheckContext } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { computeWindowStart } from '../sql-budget/busy.ts';
import { loadsWindowStart } from '../sql-budget/load-periods.ts';
import { ruleContextOf } from './context.ts';
import { allAtOnce, inTurn } from './each-kind.ts';

export function rememberWarehouse(state: WarehouseState, reading: Reading<WarehouseFacts>): WarehouseState {
  const statusRead = readStatusOf(reading);
  if (reading.state === 'blind') return { ...state, statusRead };

  const { value, asOf } = reading;
  const before = state.warehouse;
  const conditionSince = before?.condition === value.condition ? before.conditionSince : asOf;
  // A paused cluster comes back by way of `resuming`, so the clock restarts when that ends too.
  const wasStopped = before?.condition === 'down' || before?.conditionSince === state.resumedAt;
  const resumed = before && before.condition !== 'available' && before.condition !== value.condition && wasStopped;
  return {
    ...state,
    statusRead,
    warehouse: { ...value, conditionSince },
    resumedAt: resumed ? asOf : state.resumedAt,
  };
}

/** A warehouse that was last seen stopped, and whose status cannot be read, may have come back just now. */
export function backUnseenAt(
  { statusRead, warehouse, resumedAt = 0 }: WarehouseState,
  now: Instant,
): Instant | undefined {
  const wasStopped = warehouse?.condition === 'down' && resumedAt < warehouse.conditionSince;
  return wasStopped && statusRead?.state === 'blind' ? now : undefined;
}

/** Duplicate rows are counted for each minute, so reading them less often loses none. */
export const DUPLICATES_EVERY_MS = 15 * MINUTE_MS;

function metricWindows(state: WarehouseState, { scheduleMs }: Settings, now: Instant): MetricWindows {
  const sinceLook = loadsWindowStart(state.answeredAt, now);
  return {
    compute: computeWindowStart(state.sqlBudget, now),
    loads: ALL_KINDS.some((kind) => kind.needsLoadCounts?.(state)) ? sinceLook : undefined,
    duplicates: now % DUPLICATES_EVERY_MS < scheduleMs ? sinceLook : undefined,
    withQueriesRunning: state.sqlBudget.isCapacityInDoubt,
  };
}

/** Reads all that costs no SQL. The metrics, and each kind's own signals, are read only where they can save a paid look. */
export async function readFreeSignals(
  check: CheckContext,
  before: WarehouseState,
): Promise<{ state: WarehouseState; metrics?: Reading<FreeMetrics> }> {
  const { aws } = check;
  let state = rememberWarehouse(before, await readWarehouseStatus(aws));
  if (readFailureOf(state.statusRead)?.unreachable || state.warehouse?.condition === 'gone') return { state };
  const namespaceArn = state.warehouse?.namespaceArn;
  const unreadable = state.statusRead?.state === 'blind' ? state.statusRead : undefined;
  const integrations = namespaceArn ? await readIntegrations(aws, namespaceArn) : unreadable;
  if (integrations) state = rememberIntegrations(state, integrations);
  if (!check.policy.budgetsSql) return { state };

  const read = await allAtOnce(state, (kind) => kind.readFree?.(check, state));
  const windows = metricWindows(read, check.settings, aws.runtime.now());
  const metrics =
    aws.place.kind === 'workgroup' ? await readFreeMetrics(aws, present(read.integrations), windows) : undefined;
  return {
    state: await inTurn(read, (kind, each) => kind.takeMetrics?.({ ...ruleContextOf(check, each), metrics })),
    metrics,
  };
}
