import type { TrailMarks } from '../stack/restore-trail.ts';
import type { Instant } from '../time.ts';
import { type Warehouse, warehouseId } from '../warehouse.ts';
import type { PartRef } from './parts.ts';
import { type Key, ofKind, type Table } from './table.ts';

const PARTITION = 'fleet';

/** The schedule writes it when it first meets a warehouse. */
export interface Enrolment {
  warehouse: Warehouse;
  since: Instant;
}

/** The root of a warehouse's state. The check writes it last, which makes the parts that it leads to current. */
export interface Head {
  core: PartRef;
  checkedAt?: Instant;
  /** Whether each integration was healthy, by its id, which is all that its events name. */
  integrations: Record<string, boolean>;
  /** Its namespace's name and ARN, which is all that the end of a restore names. */
  namespaces?: (string | undefined)[];
  /** Retired, with its alarms deleted and nothing left to tell. */
  woundDown?: boolean;
}

/** The schedule's note of its latest run. */
export interface Tick {
  at: Instant;
  everyMs: number;
  /** Since when no run has been missed. */
  steadySince: Instant;
  /** Why discovery may be missing a warehouse. */
  gaps: string[];
  gapsSince?: Instant;
  trails?: TrailMarks;
}

export type Member = Enrolment & { head?: Head };

export interface Fleet {
  members: Member[];
  tick?: Tick;
}

export const TICK_KEY: Key = [PARTITION, 'tick'];
export const enrolmentKey = (warehouse: Warehouse): Key => [PARTITION, `enrolment/${warehouseId(warehouse)}`];
export const headKey = (warehouse: Warehouse): Key => [PARTITION, `head/${warehouseId(warehouse)}`];

/** Every warehouse that the stage watches, in one query. */
export async function readFleet(table: Table): Promise<Fleet> {
  const documents = await table.list(PARTITION);
  const heads = ofKind<Head>(documents, 'head');
  const members = [...ofKind<Enrolment>(documents, 'enrolment')].map(([id, each]) => ({
    ...each,
    head: heads.get(id),
  }));
  return { members, tick: documents.get(TICK_KEY[1]) as Tick | undefined };
}

/** Three ticks without a finished check. */
export function isOverdue({ head, since }: Member, now: Instant, scheduleMs: number): boolean {
  return !head?.woundDown && now - Math.max(since, head?.checkedAt ?? 0) > 3.5 * scheduleMs;
}
