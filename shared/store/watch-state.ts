import type { Runtime } from '../aws/runtime.ts';
import type { Decisions } from '../core/operator-actions.ts';
import type { ShardStore } from '../core/shard-store.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { Memory } from '../feeds/kinds.ts';
import { logToContinue } from '../incidents/forgotten.ts';
import type { IncidentLog } from '../incidents/incident.ts';
import { readNotes } from './operator-state.ts';
import { readSnapshot, readView } from './read.ts';
import { newShardCache, shardReader } from './shards.ts';
import { openTable } from './table.ts';

/** What a deployed stage knows of a warehouse, if anything. A stage that is not deployed is a `UsageError`. */
export async function loadWatchState(
  runtime: Runtime,
  stage: string,
  warehouse: Warehouse,
): Promise<{ memory: Memory; decisions: Decisions; shards: ShardStore }> {
  const table = openTable(runtime, stage);
  const [{ state }, { decisions }] = await Promise.all([
    readSnapshot(table, warehouse, runtime.now()),
    readNotes(table, warehouse),
  ]);
  return { memory: state.memory, decisions, shards: shardReader(table, warehouse, newShardCache()) };
}

/** The stage's incidents in a warehouse, as its next check would take them up. */
export async function loadIncidents(
  runtime: Runtime,
  stage: string,
  warehouse: Warehouse,
): Promise<{ log: IncidentLog; decisions: Decisions }> {
  const table = openTable(runtime, stage);
  const [view, { decisions }] = await Promise.all([readView(table, warehouse), readNotes(table, warehouse)]);
  return {
    log: logToContinue(view ? { view } : (await readSnapshot(table, warehouse, runtime.now())).state),
    decisions,
  };
}
