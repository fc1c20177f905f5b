import { HOUR_MS, type Instant } from '../../../core/time.ts';
import type { ResyncStart, Resyncs } from './replica.ts';

export interface ResyncingTable {
  id: string;
  /** This may be the time of the table's last data, and moves when a resync starts again. */
  updatedAt?: Instant;
  /** From Redshift's log of changes: the first resync state since the table was last at rest. */
  loggedAt?: Instant;
}

/** Dates each resync of a database from Redshift's log, or else from the look that first saw it. */
export function dateResyncs(
  tables: ResyncingTable[],
  before: Resyncs | undefined,
  asOf: Instant,
  wasBlind: boolean,
): Resyncs {
  const unreadSince = wasBlind && before && asOf - before.asOf > HOUR_MS ? before.asOf : Infinity;
  function startOf({ id, updatedAt = asOf, loggedAt }: ResyncingTable): ResyncStart {
    if (loggedAt !== undefined) return { since: loggedAt, notBefore: loggedAt };
    const start = before?.tables[id] ?? { since: asOf, notBefore: Math.max(updatedAt, before?.asOf ?? 0) };
    // A table that changed while the view could not be read for a long time may have been at rest meanwhile.
    return updatedAt > unreadSince ? { ...start, since: asOf } : start;
  }
  return { asOf, tables: Object.fromEntries(tables.map((table) => [table.id, startOf(table)])) };
}
