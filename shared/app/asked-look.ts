// A look that a person's command asks the check function for, outside the queue and the budget.

import { type Runtime, stageOf } from '../aws/runtime.ts';
import type { Instant } from '../core/time.ts';
import type { Warehouse } from '../core/warehouse.ts';
import { type Enrolment, enrolmentKey } from '../store/fleet.ts';
import type { StateCache } from '../store/store.ts';
import { openTable } from '../store/table.ts';
import { watchWarehouse } from './watch.ts';

export interface AskedLook {
  look: { warehouse: Warehouse; holdAlerts: boolean; gist?: string };
}

export async function lookAsAsked(
  runtime: Runtime,
  { look }: AskedLook,
  endsAt: Instant,
  cache: StateCache,
): Promise<void> {
  // The stack's own entry says how it reaches the warehouse, and keeps it from watching any other.
  const enrolment = await openTable(runtime, stageOf(runtime)).get<Enrolment>(enrolmentKey(look.warehouse));
  if (!enrolment) throw new Error('The stack does not watch that warehouse.');
  const assignment = {
    warehouse: enrolment.warehouse,
    at: runtime.now(),
    fleetSize: 1,
    retried: true,
    endsAt,
    asked: look,
  };
  // The check that overtook it may have run no SQL.
  if (!(await watchWarehouse(runtime, assignment, cache))) await watchWarehouse(runtime, assignment, cache);
}
