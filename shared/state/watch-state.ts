import type { Decisions } from '../memory/decisions.ts';
import type { Memory } from '../memory/memory.ts';
import type { Runtime } from '../runtime.ts';
import type { Warehouse } from '../warehouse.ts';
import { readNotes } from './notes.ts';
import { readState } from './store.ts';
import { openTable } from './table.ts';

/** What a deployed stage knows of a warehouse, if anything. A stage that is not deployed is a `UsageError`. */
export async function loadWatchState(
  runtime: Runtime,
  stage: string,
  warehouse: Warehouse,
): Promise<{ memory: Memory; decisions: Decisions }> {
  const table = openTable(runtime, stage);
  const [{ memory }, { decisions }] = await Promise.all([readState(table, warehouse), readNotes(table, warehouse)]);
  return { memory, decisions };
}
