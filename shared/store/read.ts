import pMap from 'p-map';
import { count } from '../core/text.ts';
import type { Instant } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import type { Ledger } from '../feeds/auto-copy/files/ledger.ts';
import { emptyMemory } from '../feeds/kinds.ts';
import { withLoss } from '../incidents/forgotten.ts';
import { format1Core, readFormat1, readFormat1View } from './format-1.ts';
import { headIn, headKey } from './head.ts';
import { readPart, salvagePart } from './parts.ts';
import type { Core, Snapshot, View } from './stored-state.ts';
import type { Item, Table } from './table.ts';

const CONCURRENCY = 8;
const MAX_ATTEMPTS = 5;

type Attempt<Value> = { value: Value; isWhole: boolean };

/** A part that is not as expected is damaged only if the head still names it. Otherwise a check has moved on. */
async function fromHead<Value>(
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
export function readView(table: Table, warehouse: Warehouse): Promise<View | undefined> {
  return fromHead(table, warehouse, async (headItem) => {
    const [head, old] = [headIn(headItem), format1Core(headItem)];
    const core = head && (await readPart<Core>(table, warehouse, head.core));
    const view = old ? await readFormat1View(table, warehouse, old) : core?.loss ? undefined : core?.view;
    return { value: view, isWhole: view !== undefined || !headItem };
  });
}

function emptySnapshot(now: Instant): Snapshot {
  return { state: { memory: emptyMemory() }, refs: new Map(), spare: [], upkeep: { discarded: [], sweptAt: now } };
}

async function withLedgers(table: Table, warehouse: Warehouse, core: Core, warm?: Snapshot) {
  const { memory, ledgers: wanted, spare, upkeep, first: _, ...rest } = core;
  const known = new Map([...(warm?.refs ?? [])].map(([ledger, { hash }]) => [hash, ledger]));
  const found = await pMap(
    wanted,
    async (ref) => {
      const ledger = known.get(ref.hash) ?? (await readPart<Ledger>(table, warehouse, ref));
      return ledger ? [[ledger, ref] as const] : [];
    },
    { concurrency: CONCURRENCY },
  );
  const whole = found.flat();
  const state = { ...rest, memory: { ...memory, ledgers: whole.map(([ledger]) => ledger) } };
  const snapshot: Snapshot = { state, refs: new Map(whole), spare, upkeep };
  return { snapshot, lostLedgers: wanted.length - whole.length };
}

type Found = { snapshot: Snapshot; lostLedgers: number };

async function readNamed(
  table: Table,
  warehouse: Warehouse,
  headItem: Item | undefined,
  now: Instant,
  warm?: Snapshot,
): Promise<Found | undefined> {
  const [head, oldRef] = [headIn(headItem), format1Core(headItem)];
  const old = oldRef && (await readFormat1(table, warehouse, oldRef));
  if (old) {
    const upkeep = { discarded: [{ at: now, keys: old.keys }], sweptAt: now };
    return { snapshot: { ...emptySnapshot(now), state: old.state, upkeep }, lostLedgers: old.lostLedgers };
  }
  if (!head) return undefined;
  if (warm?.core?.hash === head.core.hash && warm.headItem?.savedBy?.S === headItem?.savedBy?.S) {
    return { snapshot: warm, lostLedgers: 0 };
  }
  const core = await readPart<Core>(table, warehouse, head.core);
  const found = core && (await withLedgers(table, warehouse, core, warm));
  return found && { ...found, snapshot: { ...found.snapshot, core: head.core } };
}

/** With the head or its core gone, takes the newest core that is whole: the same one, or that of the save before. */
async function salvage(table: Table, warehouse: Warehouse, headItem: Item | undefined, now: Instant): Promise<Found> {
  const part = await salvagePart<Core>(table, warehouse, 'core/');
  if (!headItem && (!part || part.value.first)) return { snapshot: emptySnapshot(now), lostLedgers: 0 };

  const { snapshot, lostLedgers } = part
    ? await withLedgers(table, warehouse, part.value)
    : { snapshot: emptySnapshot(now), lostLedgers: 0 };
  const state = withLoss(snapshot.state, now, {
    what: part ? 'the result of the latest check' : 'all that it remembered',
    open: headIn(headItem)?.open,
    ledgers: !part,
  });
  return {
    snapshot: { ...snapshot, state: { ...state, alarmsUnread: true }, core: { slot: part?.slot } },
    lostLedgers,
  };
}

/** All that is still whole of a warehouse's state. A failure to reach the table is thrown, and is no loss. */
export function readSnapshot(table: Table, warehouse: Warehouse, now: Instant, warm?: Snapshot): Promise<Snapshot> {
  return fromHead(table, warehouse, async (headItem) => {
    const named = await readNamed(table, warehouse, headItem, now, warm);
    const { snapshot, lostLedgers } = named ?? (await salvage(table, warehouse, headItem, now));
    if (named && lostLedgers === 0) return { value: { ...snapshot, headItem }, isWhole: true };

    const what = `the record of files of ${count(lostLedgers, 'job')}`;
    const state = lostLedgers > 0 ? withLoss(snapshot.state, now, { what, ledgers: true }) : snapshot.state;
    // The shards of lost ledgers are named nowhere now, so the next sweep starts from the beginning.
    const upkeep = { discarded: snapshot.upkeep.discarded, sweptAt: now };
    return { value: { ...snapshot, headItem, state, upkeep }, isWhole: false };
  });
}
