import { readIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { readWarehouseStatus } from '../aws/warehouse-status.ts';
import type { FreeMetrics } from '../core/facts.ts';
import { blindnessOf, known, type Reading } from '../core/reading.ts';
import { present } from '../core/versions.ts';
import { listFiles } from '../feeds/auto-copy/read/list-files.ts';
import { withLedgersAssigned } from '../feeds/auto-copy/read/open-ledgers.ts';
import { loadsWindowStart } from '../feeds/auto-copy/rules/load-counts.ts';
import type { Task } from '../feeds/interface/read-policy.ts';
import { rememberGauges } from '../feeds/zero-etl/state/metrics.ts';
import { computeWindowStart } from '../sql-budget/busy.ts';
import { rememberIntegrations, rememberWarehouse } from './remember.ts';
import type { Memory } from './state.ts';

export interface FreeSignals {
  memory: Memory;
  /** Read only where they can save a paid look. */
  metrics?: Reading<FreeMetrics>;
}

/** Reads all that costs no SQL: the control plane, AWS's own metrics, and S3. */
export async function readFreeSignals(task: Task, before: Memory): Promise<FreeSignals> {
  const { probe } = task;
  let memory = rememberWarehouse(before, await readWarehouseStatus(probe));
  if (blindnessOf(memory.statusSight)?.unreachable || memory.warehouse?.condition === 'gone') return { memory };

  const namespaceArn = memory.warehouse?.namespaceArn;
  const unreadable = memory.statusSight?.state === 'blind' ? memory.statusSight : undefined;
  const integrations = namespaceArn ? await readIntegrations(probe, namespaceArn) : unreadable;
  if (integrations) memory = rememberIntegrations(memory, integrations);
  // The other modes list after SQL, which tells them where to look.
  if (task.mode !== 'scheduled') return { memory };

  const now = probe.runtime.now();
  const zeroEtlIds = present(memory.integrations).flatMap((each) => (each.source === 's3' ? [] : each.id));
  const from = { loads: loadsWindowStart(memory.answeredAt, now), compute: computeWindowStart(memory.cadence, now) };
  const [listed, metrics] = await Promise.all([
    listFiles(task, withLedgersAssigned(task, memory), now),
    probe.place.kind === 'workgroup' ? readFreeMetrics(probe, zeroEtlIds, from) : undefined,
  ]);
  return { memory: rememberGauges(listed, known(metrics)), metrics };
}
