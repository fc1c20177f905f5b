import type { Instant } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { type OpenProblem, openProblems } from '../incidents/forgotten.ts';
import type { PartRef, Save } from './parts.ts';
import { fits, type Shape } from './shape.ts';
import type { WatchState } from './stored-state.ts';
import { documentOf, type Item, type Key, type Table } from './table.ts';

export const FLEET_PARTITION = 'fleet';

/** The head is written on every check and read with the whole fleet, so it must stay small. */
const MAX_OPEN_NAMED = 40;

/** What other functions need of a warehouse without reading its state. Every format has it. */
export interface Summary {
  checkedAt?: Instant;
  /** Whether each integration was healthy, by its id, which is all that its events name. */
  integrations: Record<string, boolean>;
  /** Its namespace's name and ARN, which is all that the end of a restore names. */
  namespaces?: (string | undefined)[];
  /** Retired, with its alarms deleted and nothing left to tell. */
  woundDown?: boolean;
  /** These two repeat what other items hold, in case those are lost. */
  warehouse?: Warehouse;
  open?: OpenProblem[];
}

/** The root of a warehouse's state. The check writes it last, which makes the parts that it leads to current. */
export interface Head extends Summary {
  core: PartRef;
  stamp: number;
}

export const SUMMARY_SHAPE: Shape = { integrations: 'object' };
const HEAD_SHAPE: Shape = { stamp: 'number', core: { slot: 'string', hash: 'string', bytes: 'number' } };

/** Another check has replaced the head since this one read it. */
export class OvertakenError extends Error {}

export const headKey = (warehouse: Warehouse): Key => [FLEET_PARTITION, `head/${warehouseId(warehouse)}`];

/** Nothing if the item is missing, damaged or of an earlier format. */
export function headIn(item: Item | undefined): Head | undefined {
  const document = documentOf(item);
  return fits(document, HEAD_SHAPE) ? (document as Head) : undefined;
}

export function summaryOf(warehouse: Warehouse, { lastResult, state, loss }: WatchState): Summary {
  const integrations = (lastResult?.report.integrations ?? []).flatMap(({ id, status }) =>
    id ? [[id, status === 'healthy']] : [],
  );
  return {
    checkedAt: lastResult?.report.checkedAt,
    integrations: Object.fromEntries(integrations),
    namespaces: [state.warehouse?.namespaceName, state.warehouse?.namespaceArn],
    woundDown: lastResult?.woundDown,
    warehouse,
    open: (loss?.open ?? openProblems(lastResult?.log.incidents ?? [])).slice(0, MAX_OPEN_NAMED),
  };
}

/** Replaces the head, provided that it is still the item that was read, and gives the new one. */
export async function replaceHead(
  table: Table,
  warehouse: Warehouse,
  before: Item | undefined,
  head: Head,
  save: Save,
): Promise<Item> {
  const item = { body: { S: JSON.stringify(head) }, savedBy: { S: save.id } };
  const read = before?.savedBy;
  const replaced = await table.putItem(headKey(warehouse), item, {
    // A save meets its own head when the SDK tries again after a lost reply.
    expression: `${read ? 'savedBy = :read' : 'attribute_not_exists(savedBy)'} OR savedBy = :id`,
    values: { ':id': item.savedBy, ...(read && { ':read': read }) },
  });
  if (replaced) return item;
  // Reading it throws if it was a newer version that wrote it.
  await table.getItem(headKey(warehouse));
  throw new OvertakenError(`Another check has saved the state of ${warehouseId(warehouse)}.`);
}
