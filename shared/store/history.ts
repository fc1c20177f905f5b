// The history: an item for each day of a warehouse, and one for each incident. DynamoDB removes them when they expire.

import { gunzipSync, gzipSync } from 'node:zlib';
import pMap from 'p-map';
import { utcDate, utcDay } from '../core/spans.ts';
import { datesIn, sumTallies, type Tallies, talliesOn } from '../core/tally.ts';
import { DAY_MS, type Instant, SECOND_MS } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { incidentsSince, type StoredHistory } from '../history/incidents.ts';
import { closedAt, HISTORY_KEPT_DAYS, type IncidentRecord, recordsOf, withReceipts } from '../history/records.ts';
import type { Batch, Unwritten } from '../history/unwritten.ts';
import { EMPTY_LOG } from '../incidents/incident.ts';
import { historyMarkKey, readOperatorState } from './operator-state.ts';
import { untouchedSince } from './parts.ts';
import { fits, type Shape } from './shape.ts';
import type { LastResult } from './stored-state.ts';
import { documentOf, ITEMS_AT_ONCE, type Item, type Key, numberValue, type Table } from './table.ts';

const MAX_ATTEMPTS = 5;
/** Sorts after every date, so one query gives all that has ended since a time and all that has not. */
const OPEN = 'open/';

const daysOf = (warehouse: Warehouse) => `days/${warehouseId(warehouse)}`;
const incidentsOf = (warehouse: Warehouse) => `incidents/${warehouseId(warehouse)}`;
const expiryAfter = (time: Instant) => numberValue(Math.ceil((time + HISTORY_KEPT_DAYS * DAY_MS) / SECOND_MS));

/** A day that is damaged loses its spans with its counts, and so reads as unseen. */
function talliesIn(item: Item | undefined): Tallies {
  try {
    return JSON.parse(gunzipSync(item?.body?.B ?? '').toString());
  } catch {
    return {};
  }
}

const stampOf = (item: Item | undefined) => Number(item?.stamp?.N ?? 0);

async function addToStoredDay(
  table: Table,
  warehouse: Warehouse,
  date: string,
  { stamp, tallies }: Batch,
): Promise<void> {
  const key: Key = [daysOf(warehouse), date];
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const item = await table.getItem(key);
    if (stampOf(item) >= stamp) return;
    const body = { B: gzipSync(JSON.stringify(sumTallies([talliesIn(item), talliesOn(tallies, date)]))) };
    const next = { body, stamp: numberValue(stamp), expiresAt: expiryAfter(utcDay(date).end) };
    if (await table.putItem(key, next, untouchedSince(stampOf(item)))) return;
  }
  throw new Error(`The history of ${date} kept changing while it was written.`);
}

async function writeRecord(table: Table, warehouse: Warehouse, record: IncidentRecord, now: Instant): Promise<void> {
  const [partition, at] = [incidentsOf(warehouse), closedAt(record)];
  const name = `${at === undefined ? OPEN : `${new Date(at).toISOString()}/`}${record.id}`;
  await table.putItem([partition, name], { body: { S: JSON.stringify(record) }, expiresAt: expiryAfter(at ?? now) });
  if (record.end) await table.remove([partition, OPEN + record.id]);
}

/** It may be repeated after a failure, and by two checks at once. */
export async function writeHistory(table: Table, warehouse: Warehouse, batches: Batch[]): Promise<void> {
  const options = { concurrency: ITEMS_AT_ONCE, stopOnError: false };
  for (const batch of batches) {
    await pMap(datesIn(batch.tallies), (date) => addToStoredDay(table, warehouse, date, batch), options);
    await pMap(batch.records, (record) => writeRecord(table, warehouse, record, batch.stamp), options);
    await table.put(historyMarkKey(warehouse), { stamp: batch.stamp });
  }
}

async function readTallies(table: Table, warehouse: Warehouse, from: Instant, unwritten: Unwritten | undefined) {
  const [all, stamps]: [Tallies[], Map<string, number>] = [[unwritten?.waiting ?? {}], new Map()];
  for await (const [date, item] of table.items(daysOf(warehouse), { after: utcDate(from - DAY_MS) })) {
    all.push(talliesIn(item));
    stamps.set(date, stampOf(item));
  }
  for (const { stamp, tallies } of unwritten?.batches ?? []) {
    const dates = datesIn(tallies).filter((date) => date >= utcDate(from) && (stamps.get(date) ?? 0) < stamp);
    all.push(...dates.map((date) => talliesOn(tallies, date)));
  }
  return sumTallies(all);
}

const RECORD_SHAPE: Shape = {
  id: 'string',
  code: 'string',
  since: 'number',
  subject: { kind: 'string', name: 'string' },
};

async function readRecords(table: Table, warehouse: Warehouse, since: Instant) {
  const found: (IncidentRecord | undefined)[] = [];
  for await (const [, item] of table.items(incidentsOf(warehouse), {
    after: new Date(since).toISOString().slice(0, 19),
  })) {
    const document = documentOf(item);
    found.push(fits(document, RECORD_SHAPE) ? (document as IncidentRecord) : undefined);
  }
  return found;
}

/** All that is known from `since` on, with what the latest check has not written yet. `countsSince` may be earlier. */
export async function readHistory(
  table: Table,
  warehouse: Warehouse,
  lastResult: LastResult | undefined,
  since: Instant,
  countsSince = since,
): Promise<StoredHistory> {
  const [tallies, stored, { datedReceipts }] = await Promise.all([
    readTallies(table, warehouse, countsSince, lastResult?.history),
    readRecords(table, warehouse, since),
    readOperatorState(table, warehouse),
  ]);
  const unwritten = lastResult?.history?.batches.flatMap(({ records }) => records) ?? [];
  const live = recordsOf(withReceipts(lastResult?.log ?? EMPTY_LOG, datedReceipts).incidents);
  const whole = stored.filter((each) => each !== undefined);
  return {
    tallies,
    incidents: incidentsSince([...whole, ...unwritten], live, since, lastResult?.report.checkedAt),
    damagedIncidents: stored.length - whole.length,
  };
}
