import { computeWindowStart } from '../cadence/busy.ts';
import { loadsWindowStart } from '../cadence/load-signals.ts';
import { present } from '../memory/dated.ts';
import type { FreeMetrics } from '../memory/facts.ts';
import { rememberGauges } from '../memory/gauges.ts';
import type { Memory } from '../memory/memory.ts';
import { rememberIntegrations, rememberWarehouse } from '../memory/remember.ts';
import { readIntegrations } from '../observe/integrations.ts';
import { readFreeMetrics } from '../observe/metrics.ts';
import { readWarehouseStatus } from '../observe/warehouse-status.ts';
import { blindnessOf, known, type Reading } from '../reading.ts';
import { listFiles } from './list-files.ts';
import { withLedgersAssigned } from './open-ledgers.ts';
import type { Task } from './task.ts';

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
