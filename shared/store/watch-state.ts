import type { Runtime } from '../aws/runtime.ts';
import type { OperatorActions } from '../core/operator-actions.ts';
import type { ShardStore } from '../core/shard-store.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
import { logToContinue } from '../incidents/forgotten.ts';
import type { IncidentLog } from '../incidents/incident.ts';
import { readLastResult } from './last-result.ts';
import { readOperatorState } from './operator-state.ts';
import { readStoredVersion } from './read.ts';
import { newShardCache, shardReader } from './shards.ts';
import { openTable } from './table.ts';

/** What a deployed stage knows of a warehouse, if anything. A stage that is not deployed is a `UsageError`. */
export async function loadWatchState(
  runtime: Runtime,
  stage: string,
  warehouse: Warehouse,
): Promise<{ state: WarehouseState; operatorActions: OperatorActions; shards: ShardStore }> {
  const table = openTable(runtime, stage);
  const [{ watchState }, { operatorActions }] = await Promise.all([
    readStoredVersion(table, warehouse, runtime.now()),
    readOperatorState(table, warehouse),
  ]);
  return { state: watchState.state, operatorActions, shards: shardReader(table, warehouse, newShardCache()) };
}

/** The stage's incidents in a warehouse, as its next check would take them up. */
export async function loadIncidents(
  runtime: Runtime,
  stage: string,
  warehouse: Warehouse,
): Promise<{ log: IncidentLog; operatorActions: OperatorActions }> {
  const table = openTable(runtime, stage);
  const [lastResult, { operatorActions }] = await Promise.all([
    readLastResult(table, warehouse),
    readOperatorState(table, warehouse),
  ]);
  return {
    log: logToContinue(
      lastResult ? { lastResult } : (await readStoredVersion(table, warehouse, runtime.now())).watchState,
    ),
    operatorActions,
  };
}
