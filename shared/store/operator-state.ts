import { digest } from '../core/digest.ts';
import { type Subject, subjectKey } from '../core/finding.ts';
import type { Acknowledgement, OperatorActions, Retirement } from '../core/operator-actions.ts';
import type { Instant } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import type { DatedReceipts } from '../history/records.ts';
import type { Receipts, Silence } from '../incidents/incident.ts';
import type { RestoreSignal } from '../restore/restore.ts';
import { fits, ofKind, type Shape } from './shape.ts';
import type { Key, Table } from './table.ts';

/** What others have written about a warehouse: operators, the notifier, and checks that were overtaken. */
export interface OperatorState {
  operatorActions: OperatorActions;
  silences: Silence[];
  receipts: Receipts;
  datedReceipts: DatedReceipts;
  /** The stamp of the last batch that the history is known to hold. */
  historyWrittenThrough: number;
  handedOver: { key: Key; signals: RestoreSignal[] }[];
  /** The notes that cannot be read, each with words for what it was. */
  damaged: { key: Key; what: string }[];
}

export interface Receipt {
  /** The destination has been told all news up to this number. */
  sequence: number;
  at?: Instant;
}

const SIGNED = { who: 'string', why: 'string', at: 'number', subject: { kind: 'string', name: 'string' } } as const;

const KINDS = {
  ack: { shape: { ...SIGNED, through: 'number' }, what: (name) => `the acknowledgement of ${name}` },
  retire: { shape: SIGNED, what: (name) => `the retirement of ${name}` },
  silence: { shape: { ...SIGNED, until: 'number' }, what: (name) => `the silence of ${name}` },
  receipt: { shape: { sequence: 'number' }, what: (name) => `its note of what ${name} has been told` },
  signals: { shape: { signals: { length: 'number' } }, what: () => 'a note about a restore' },
} satisfies Record<string, { shape: Shape; what(name: string): string }>;

const partitionOf = (warehouse: Warehouse) => `notes/${warehouseId(warehouse)}`;

/** A subject has one decision of each kind, the latest. */
export function decisionKey(warehouse: Warehouse, kind: 'ack' | 'silence' | 'retire', subject: Subject): Key {
  return [partitionOf(warehouse), `${kind}/${subjectKey(subject)}`];
}

export function receiptKey(warehouse: Warehouse, destination: string): Key {
  return [partitionOf(warehouse), `receipt/${destination}`];
}

export function historyMarkKey(warehouse: Warehouse): Key {
  return [partitionOf(warehouse), 'history'];
}

export function receiptIn(document: unknown): number {
  return fits(document, KINDS.receipt.shape) ? (document as Receipt).sequence : 0;
}

/** Leaves signs of a restore for the next check, when the one that was told of them could not save. */
export function handOverSignals(table: Table, warehouse: Warehouse, signals: RestoreSignal[]): Promise<void> {
  return table.put([partitionOf(warehouse), `signals/${digest(JSON.stringify(signals))}`], { signals });
}

export async function readOperatorState(table: Table, warehouse: Warehouse): Promise<OperatorState> {
  const partition = partitionOf(warehouse);
  const documents = await table.list(partition);
  const damaged: OperatorState['damaged'] = [];
  function read<Value>(kind: keyof typeof KINDS): Map<string, Value> {
    const { what, shape } = KINDS[kind];
    const found = ofKind<Value>(documents, kind, shape);
    for (const name of found.damaged) damaged.push({ key: [partition, `${kind}/${name}`], what: what(name) });
    return found.whole;
  }
  const all = <Value>(kind: keyof typeof KINDS) => [...read<Value>(kind).values()];
  const receipts = [...read<Receipt>('receipt')];
  // Without the mark a batch is written again, which changes nothing.
  const mark = documents.get(historyMarkKey(warehouse)[1]);
  return {
    operatorActions: { acknowledgements: all<Acknowledgement>('ack'), retirements: all<Retirement>('retire') },
    silences: all<Silence>('silence'),
    receipts: Object.fromEntries(receipts.map(([name, { sequence }]) => [name, sequence])),
    datedReceipts: Object.fromEntries(receipts),
    historyWrittenThrough: fits(mark, { stamp: 'number' }) ? (mark as { stamp: number }).stamp : 0,
    handedOver: [...read<{ signals: RestoreSignal[] }>('signals')].map(([name, { signals }]) => ({
      key: [partition, `signals/${name}`],
      signals,
    })),
    damaged,
  };
}
