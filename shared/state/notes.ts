import { type Subject, subjectKey } from '../findings/finding.ts';
import type { Receipts, Silence } from '../incidents/incident.ts';
import type { Acknowledgement, Decisions, Retirement } from '../memory/decisions.ts';
import { type Warehouse, warehouseId } from '../warehouse.ts';
import { type Key, ofKind, type Table } from './table.ts';

/** What others have written about a warehouse: operators through the command line, and the notifier. */
export interface Notes {
  decisions: Decisions;
  silences: Silence[];
  receipts: Receipts;
}

export interface Receipt {
  /** The destination has been told all news up to this number. */
  sequence: number;
}

const partitionOf = (warehouse: Warehouse) => `notes/${warehouseId(warehouse)}`;

/** A subject has one decision of each kind, the latest. */
export function decisionKey(warehouse: Warehouse, kind: 'ack' | 'silence' | 'retire', subject: Subject): Key {
  return [partitionOf(warehouse), `${kind}/${subjectKey(subject)}`];
}

export function receiptKey(warehouse: Warehouse, destination: string): Key {
  return [partitionOf(warehouse), `receipt/${destination}`];
}

export async function readNotes(table: Table, warehouse: Warehouse): Promise<Notes> {
  const documents = await table.list(partitionOf(warehouse));
  const all = <Value>(kind: string) => [...ofKind<Value>(documents, kind).values()];
  const receipts = [...ofKind<Receipt>(documents, 'receipt')].map(([name, { sequence }]) => [name, sequence]);
  return {
    decisions: { acknowledgements: all<Acknowledgement>('ack'), retirements: all<Retirement>('retire') },
    silences: all<Silence>('silence'),
    receipts: Object.fromEntries(receipts),
  };
}
