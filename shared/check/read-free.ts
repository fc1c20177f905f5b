import { readIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { readWarehouseStatus } from '../aws/warehouse-status.ts';
import type { FreeMetrics, WarehouseFacts } from '../core/facts.ts';
import { type Reading, readFailureOf, readStatusOf } from '../core/reading.ts';
import { present } from '../core/versions.ts';
import { rememberIntegrations } from '../feeds/integrations/remember.ts';
import type { CheckContext } from '../feeds/interface/check-context.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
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

  const now = aws.runtime.now();
  const from = { loads: loadsWindowStart(state.answeredAt, now), compute: computeWindowStart(state.sqlBudget, now) };
  const [read, metrics] = await Promise.all([
    allAtOnce(state, (kind) => kind.readFree?.(check, state)),
    aws.place.kind === 'workgroup' ? readFreeMetrics(aws, present(state.integrations), from) : undefined,
  ]);
  return {
    state: await inTurn(read, (kind, each) => kind.takeMetrics?.({ ...ruleContextOf(check, each), metrics })),
    metrics,
  };
}
