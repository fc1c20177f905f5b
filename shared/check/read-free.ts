import { readIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { readWarehouseStatus } from '../aws/warehouse-status.ts';
import type { FreeMetrics, WarehouseFacts } from '../core/facts.ts';
import { blindnessOf, type Reading, sightOf } from '../core/reading.ts';
import { present } from '../core/versions.ts';
import { rememberIntegrations } from '../feeds/integrations/remember.ts';
import type { Task } from '../feeds/interface/check-context.ts';
import type { Memory } from '../feeds/kinds.ts';
import { computeWindowStart } from '../sql-budget/busy.ts';
import { loadsWindowStart } from '../sql-budget/load-periods.ts';
import { sceneOf } from './context.ts';
import { allAtOnce, inTurn } from './each-kind.ts';

export function rememberWarehouse(memory: Memory, reading: Reading<WarehouseFacts>): Memory {
  const statusSight = sightOf(reading);
  if (reading.state === 'blind') return { ...memory, statusSight };

  const { value, asOf } = reading;
  const before = memory.warehouse;
  const conditionSince = before?.condition === value.condition ? before.conditionSince : asOf;
  // A paused cluster comes back by way of `resuming`, so the clock restarts when that ends too.
  const wasStopped = before?.condition === 'down' || before?.conditionSince === memory.resumedAt;
  const resumed = before && before.condition !== 'available' && before.condition !== value.condition && wasStopped;
  return {
    ...memory,
    statusSight,
    warehouse: { ...value, conditionSince },
    resumedAt: resumed ? asOf : memory.resumedAt,
  };
}

/** Reads all that costs no SQL. The metrics, and each kind's own signals, are read only where they can save a paid look. */
export async function readFreeSignals(
  task: Task,
  before: Memory,
): Promise<{ memory: Memory; metrics?: Reading<FreeMetrics> }> {
  const { probe } = task;
  let memory = rememberWarehouse(before, await readWarehouseStatus(probe));
  if (blindnessOf(memory.statusSight)?.unreachable || memory.warehouse?.condition === 'gone') return { memory };
  const namespaceArn = memory.warehouse?.namespaceArn;
  const unreadable = memory.statusSight?.state === 'blind' ? memory.statusSight : undefined;
  const integrations = namespaceArn ? await readIntegrations(probe, namespaceArn) : unreadable;
  if (integrations) memory = rememberIntegrations(memory, integrations);
  if (!task.policy.budgetsSql) return { memory };

  const now = probe.runtime.now();
  const from = { loads: loadsWindowStart(memory.answeredAt, now), compute: computeWindowStart(memory.cadence, now) };
  const [read, metrics] = await Promise.all([
    allAtOnce(memory, (kind) => kind.readFree?.(task, memory)),
    probe.place.kind === 'workgroup' ? readFreeMetrics(probe, present(memory.integrations), from) : undefined,
  ]);
  return {
    memory: await inTurn(read, (kind, each) => kind.takeMetrics?.({ ...sceneOf(task, each), metrics })),
    metrics,
  };
}
