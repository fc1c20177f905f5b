import pMap from 'p-map';
import type { AlarmBook } from '../cloudwatch/reconcile.ts';
import { messageOf } from '../errors.ts';
import type { Report } from '../findings/report.ts';
import type { IncidentLog } from '../incidents/incident.ts';
import { emptyMemory, type Memory } from '../memory/memory.ts';
import type { Logger } from '../runtime.ts';
import { type Warehouse, warehouseId } from '../warehouse.ts';
import { digest } from './digest.ts';
import { type Head, headKey } from './fleet.ts';
import { OvertakenError, type PartRef, readPart, removePart, writePart } from './parts.ts';
import type { Table } from './table.ts';

const CONCURRENCY = 8;
const MAX_CACHED_JSON_LENGTH = 32 * 1024 * 1024;

/** What the latest check concluded. */
export interface View {
  report: Report;
  log: IncidentLog;
  alarms: AlarmBook;
  woundDown?: boolean;
}

export interface WatchState {
  memory: Memory;
  view?: View;
}

/** All but the ledgers, which are large and seldom change, and so are parts of their own. */
interface Core {
  memory: Omit<Memory, 'ledgers'>;
  ledgers: { job: string; ref: PartRef }[];
  view?: View;
}

type StoredLedger = { ledger: Memory['ledgers'][number]; ref: PartRef };

interface Snapshot {
  ref: PartRef;
  core: Core;
  ledgers: Map<string, StoredLedger>;
}

/** What a warm function remembers by warehouse, the least recently used first. It is checked against the head. */
export type StateCache = Map<string, Snapshot>;

export interface OpenState extends WatchState {
  /** All or nothing. */
  save(state: WatchState): Promise<void>;
}

const corePart = (warehouse: Warehouse) => `${warehouseId(warehouse)}/core`;
const ledgerPart = (warehouse: Warehouse, job: string) => `${warehouseId(warehouse)}/ledger/${digest(job)}`;

/** A reader other than the check can be overtaken by two writes, and then starts again from the new head. */
async function fromHead<Value>(
  table: Table,
  warehouse: Warehouse,
  read: (ref: PartRef) => Promise<Value>,
): Promise<Value | undefined> {
  for (let attempt = 1; ; attempt++) {
    const head = await table.get<Head>(headKey(warehouse));
    try {
      return head && (await read(head.core));
    } catch (error) {
      if (!(error instanceof OvertakenError) || attempt === 3) throw error;
    }
  }
}

export function readView(table: Table, warehouse: Warehouse): Promise<View | undefined> {
  return fromHead(table, warehouse, async (ref) => {
    const { view } = await readPart<Core>(table, corePart(warehouse), ref);
    return view && { ...view, report: { ...view.report, doubts: view.report.doubts ?? [] } };
  });
}

function readSnapshot(table: Table, warehouse: Warehouse, cached?: Snapshot): Promise<Snapshot | undefined> {
  async function readLedger({ job, ref }: Core['ledgers'][number]): Promise<[string, StoredLedger]> {
    const warm = cached?.ledgers.get(job);
    if (warm?.ref.hash === ref.hash) return [job, { ledger: warm.ledger, ref }];
    return [job, { ledger: await readPart(table, ledgerPart(warehouse, job), ref), ref }];
  }
  return fromHead(table, warehouse, async (ref) => {
    if (cached?.ref.hash === ref.hash) return { ...cached, ref };
    const core = await readPart<Core>(table, corePart(warehouse), ref);
    return { ref, core, ledgers: new Map(await pMap(core.ledgers, readLedger, { concurrency: CONCURRENCY })) };
  });
}

function stateOf(snapshot: Snapshot | undefined): WatchState {
  if (!snapshot) return { memory: emptyMemory() };
  const ledgers = [...snapshot.ledgers.values()].map(({ ledger }) => ledger);
  return { memory: { ...snapshot.core.memory, ledgers }, view: snapshot.core.view };
}

export async function readState(table: Table, warehouse: Warehouse): Promise<WatchState> {
  return stateOf(await readSnapshot(table, warehouse));
}

function headOf(core: PartRef, { view, memory }: WatchState): Head {
  const integrations = (view?.report.integrations ?? []).flatMap(({ id, status }) =>
    id ? [[id, status === 'healthy']] : [],
  );
  const { report, woundDown } = view ?? {};
  const namespaces = [memory.warehouse?.namespaceName, memory.warehouse?.namespaceArn];
  return { core, checkedAt: report?.checkedAt, integrations: Object.fromEntries(integrations), namespaces, woundDown };
}

async function writeSnapshot(table: Table, warehouse: Warehouse, state: WatchState, before?: Snapshot) {
  async function writeLedger(ledger: StoredLedger['ledger']): Promise<[string, StoredLedger]> {
    const stored = before?.ledgers.get(ledger.job);
    if (stored?.ledger === ledger) return [ledger.job, stored];
    const ref = await writePart(table, ledgerPart(warehouse, ledger.job), ledger, stored?.ref);
    return [ledger.job, { ledger, ref }];
  }
  const { ledgers: current, ...memory } = state.memory;
  // Waits for every write even after a failure, so that none lands in the middle of a later check.
  const ledgers = new Map(await pMap(current, writeLedger, { concurrency: CONCURRENCY, stopOnError: false }));
  const core = { memory, ledgers: [...ledgers].map(([job, { ref }]) => ({ job, ref })), view: state.view };
  const ref = await writePart(table, corePart(warehouse), core, before?.ref);
  if (ref !== before?.ref) await table.put(headKey(warehouse), headOf(ref, state));
  return { ref, core, ledgers } satisfies Snapshot;
}

function keepWarm(cache: StateCache, id: string, snapshot: Snapshot): void {
  cache.delete(id);
  cache.set(id, snapshot);
  const lengthOf = ({ ref, core }: Snapshot) =>
    core.ledgers.reduce((sum, ledger) => sum + ledger.ref.jsonLength, ref.jsonLength);
  let total = [...cache.values()].reduce((sum, each) => sum + lengthOf(each), 0);
  for (const [oldest, each] of cache) {
    if (total <= MAX_CACHED_JSON_LENGTH || oldest === id) break;
    cache.delete(oldest);
    total -= lengthOf(each);
  }
}

/** For the check, which the queue makes the only writer of a warehouse's state. */
export async function openState(
  table: Table,
  warehouse: Warehouse,
  cache: StateCache,
  log: Logger,
): Promise<OpenState> {
  let stored = await readSnapshot(table, warehouse, cache.get(warehouseId(warehouse)));

  async function commit(state: WatchState): Promise<void> {
    const before = stored;
    stored = await writeSnapshot(table, warehouse, state, before);
    keepWarm(cache, warehouseId(warehouse), stored);
    for (const [job, { ref }] of before?.ledgers ?? []) {
      if (stored.ledgers.has(job)) continue;
      await removePart(table, ledgerPart(warehouse, job), ref).catch((error: unknown) =>
        log.warn('An unused ledger was left in the table', { job, error: messageOf(error) }),
      );
    }
  }

  // After a failed save nobody knows which slots are in use, so every later one fails too.
  let saving = Promise.resolve();
  return {
    ...stateOf(stored),
    save(state) {
      saving = saving.then(() => commit(state));
      return saving;
    },
  };
}
