// Reads the latest check's result without the rest of the state, which would bring every kind of feed into a bundle.

import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { format1Core, readFormat1Result } from './format-1.ts';
import { headIn, headKey } from './head.ts';
import { readPart } from './parts.ts';
import type { Core, LastResult } from './stored-state.ts';
import type { Item, Table } from './table.ts';

const MAX_ATTEMPTS = 5;

type Attempt<Value> = { value: Value; isWhole: boolean };

/** A part that is not as expected is damaged only if the head still names it. Otherwise a check has moved on. */
export async function fromHead<Value>(
  table: Table,
  warehouse: Warehouse,
  read: (headItem: Item | undefined) => Promise<Attempt<Value>>,
): Promise<Value> {
  let headItem = await table.getItem(headKey(warehouse));
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const { value, isWhole } = await read(headItem);
    if (isWhole) return value;
    const latest = await table.getItem(headKey(warehouse));
    if (latest?.savedBy?.S === headItem?.savedBy?.S) return value;
    headItem = latest;
  }
  throw new Error(`The state of ${warehouseId(warehouse)} kept changing while it was read. Try again.`);
}

/** Nothing if there is none that can be trusted: no check has finished, or the state is lost and not yet rebuilt. */
export function readLastResult(table: Table, warehouse: Warehouse): Promise<LastResult | undefined> {
  return fromHead(table, warehouse, async (headItem) => {
    const [head, old] = [headIn(headItem), format1Core(headItem)];
    const core = head && (await readPart<Core>(table, warehouse, head.core));
    const lastResult = old ? await readFormat1Result(table, warehouse, old) : core?.loss ? undefined : core?.lastResult;
    return { value: lastResult, isWhole: lastResult !== undefined || !headItem };
  });
}
