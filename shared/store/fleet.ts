import type { ReadFailure } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { FLEET_PARTITION, SUMMARY_SHAPE, type Summary } from './head.ts';
import { fits, ofKind, type Shape } from './shape.ts';
import type { Key, Table } from './table.ts';

/** The schedule writes it when it first meets a warehouse. */
export interface Enrolment {
  warehouse: Warehouse;
  since: Instant;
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
  /** Since when each warehouse that has no result of a check has been without one, by its id. */
  uncheckedSince?: Record<string, Instant>;
}

export interface Member extends Enrolment {
  head?: Summary;
  /** Its enrolment is missing or damaged, and has been worked out from what is left. */
  enrolmentLost?: true;
}

/** The last digest that a destination was sent, or that had nothing for it. */
export interface DigestReceipt {
  dueAt: Instant;
  /** For each warehouse, by its id, the last check that the digest covered. */
  through: Record<string, Instant>;
}

export interface Fleet {
  members: Member[];
  /** Retired and gone. Their history is left. */
  former: Member[];
  /** By destination. */
  digests: Map<string, DigestReceipt>;
  tick?: Tick;
  tickDamaged: boolean;
}

const WAREHOUSE_SHAPE: Shape = { kind: 'string', name: 'string', account: 'string', region: 'string' };
const TICK_SHAPE: Shape = { at: 'number', everyMs: 'number', steadySince: 'number', gaps: { length: 'number' } };

export const TICK_KEY: Key = [FLEET_PARTITION, 'tick'];
export const enrolmentKey = (warehouse: Warehouse): Key => [FLEET_PARTITION, `enrolment/${warehouseId(warehouse)}`];

export const digestKey = (destination: string): Key => [FLEET_PARTITION, `digest/${destination}`];

function warehouseOfId(id: string): Warehouse {
  const [account = '', region = '', kind, name = ''] = id.split('/');
  return { kind: kind === 'cluster' ? 'cluster' : 'workgroup', name, account, region };
}

/** Every warehouse that the stage watches, in one query. Losing one item of a warehouse does not end its watch. */
export async function readFleet(table: Table): Promise<Fleet> {
  const documents = await table.list(FLEET_PARTITION);
  const heads = ofKind<Summary>(documents, 'head', SUMMARY_SHAPE).whole;
  const enrolments = ofKind<Enrolment>(documents, 'enrolment', { warehouse: WAREHOUSE_SHAPE, since: 'number' });
  const members: Member[] = [...enrolments.whole].map(([id, each]) => ({ ...each, head: heads.get(id) }));

  const watched = [...heads].flatMap(([id, head]) => (head.woundDown || enrolments.whole.has(id) ? [] : id));
  for (const id of new Set([...enrolments.damaged, ...watched])) {
    const head = heads.get(id);
    members.push({ warehouse: head?.warehouse ?? warehouseOfId(id), since: 0, head, enrolmentLost: true });
  }
  const tick = documents.get(TICK_KEY[1]);
  const isWhole = fits(tick, TICK_SHAPE);
  const former = [...heads].flatMap(([id, head]) =>
    head.woundDown && !members.some(({ warehouse }) => warehouseId(warehouse) === id)
      ? { warehouse: head.warehouse ?? warehouseOfId(id), since: 0, head }
      : [],
  );
  const digests = ofKind<DigestReceipt>(documents, 'digest', { dueAt: 'number', through: 'object' }).whole;
  return {
    members,
    former,
    digests,
    tick: isWhole ? (tick as Tick) : undefined,
    tickDamaged: documents.has(TICK_KEY[1]) && !isWhole,
  };
}

/** Three ticks without a finished check. */
export function isOverdue({ head, since }: Member, now: Instant, scheduleMs: number): boolean {
  return !head?.woundDown && now - Math.max(since, head?.checkedAt ?? 0) > 3.5 * scheduleMs;
}

/** How far CloudTrail's history has been read, by `account/Region`. */
export type TrailMarks = Record<string, { readAt?: Instant; failingSince?: Instant; failure?: ReadFailure }>;
