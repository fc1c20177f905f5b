// Looks may be hours apart, so Redshift's log of changes dates the end of a database's trouble with its tables.
import { replicaSettings, type Settings } from '../../../config/settings.ts';
import { SETTLE_MS } from '../../../core/limits.ts';
import type { Instant } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { TableGroup } from './replica.ts';
import type { ZeroEtlState } from './state.ts';
import { isAtRest, isFailed, isResyncing, totalOf } from './table-groups.ts';

/** One table's time away from `Synced`, and when it first failed and first resynced within that. */
export interface TableOutage {
  database: string;
  /** A hash of its name. */
  table: string;
  failedAt?: Instant;
  resyncingAt?: Instant;
  endedAt: Instant;
}

/** So many tables were in some trouble at this look. */
interface Sighting {
  tables: number;
  at: Instant;
}

interface Span {
  table: string;
  from: Instant;
  until: Instant;
}

interface Mended {
  database: string;
  failures?: Sighting;
  resyncs: Sighting;
}

/** The databases whose last failed or resyncing table has come to rest between two looks, with what they last showed. */
export function databasesMended(before: ZeroEtlState, next: ZeroEtlState): Mended[] {
  const [earlier, later] = [before.replicaViews?.tables, next.replicaViews?.tables];
  if (earlier?.state !== 'seen' || later?.state !== 'seen') return [];
  const isOut = (group: TableGroup) => isFailed(group) || !isAtRest(group);
  return present(next.replicas).flatMap(({ name, lastFailures }) => {
    const isWatched = ({ database, ignored }: Pick<TableGroup, 'database' | 'ignored'>) =>
      database === name && !ignored;
    const [was, is] = [earlier.value.filter(isWatched), later.value.filter(isWatched)];
    if (!was.some(isOut) || is.some(isOut)) return [];
    const { groups = [], seenAt } = lastFailures ?? {};
    return {
      database: name,
      failures: seenAt === undefined ? undefined : { tables: totalOf(groups.filter(isWatched)), at: seenAt },
      resyncs: { tables: totalOf(was.filter(isResyncing)), at: earlier.asOf },
    };
  });
}

/**
 * When the spans that a look saw had ended, with those that overlap them or are the same table's soon after. The log may
 * lack a table, as one that was dropped at the source, and then it proves nothing.
 */
function endOf(spans: Span[], seen: Sighting | undefined): Instant | undefined {
  const open = seen ? spans.filter(({ from, until }) => from <= seen.at && seen.at < until) : [];
  if (!seen || open.length < Math.max(1, seen.tables)) return undefined;
  let end = seen.at;
  const endOfTable = new Map<string, Instant>();
  for (const { table, from, until } of spans.toSorted((a, b) => a.from - b.from)) {
    if (from > end && from - (endOfTable.get(table) ?? -Infinity) >= SETTLE_MS) continue;
    endOfTable.set(table, until);
    end = Math.max(end, until);
  }
  return end;
}

export function withMendings(
  state: ZeroEtlState,
  mended: Mended[],
  outages: TableOutage[],
  settings: Settings,
): ZeroEtlState {
  const versions = state.replicas.versions.map((replica) => {
    const seen = mended.find(({ database }) => database === replica.name);
    if (!seen || replica.goneAt !== undefined) return replica;
    const own = outages.filter(({ database }) => database === replica.name);
    const spansFrom = (start: 'failedAt' | 'resyncingAt') =>
      own.flatMap(({ table, [start]: from, endedAt: until }) => (from === undefined ? [] : { table, from, until }));
    const resyncs = spansFrom('resyncingAt');
    const overdue = resyncs.filter(
      ({ from, until }) => until - from > replicaSettings(settings, replica.name).thresholds.resync,
    );
    const mendedAt = {
      failures: endOf(spansFrom('failedAt'), seen.failures),
      resyncs: endOf(resyncs, seen.resyncs) && endOf(overdue, { ...seen.resyncs, tables: 1 }),
    };
    return { ...replica, mendedAt };
  });
  return { ...state, replicas: { ...state.replicas, versions } };
}
