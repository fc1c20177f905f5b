import type { ReplicaSettings } from '../config/settings.ts';
import { groupBy } from '../group-by.ts';
import type { ReplicaFacts, TableGroup } from '../memory/facts.ts';
import { seenAt } from '../reading.ts';
import { count, nameFirst, quoteIdentifier } from '../text.ts';
import { describeSpan, earliest, type Instant } from '../time.ts';
import { type Assessment, clear, firing, inconclusive, type Subject, unknown } from './finding.ts';
import type { Scene } from './scene.ts';
import { tableCause } from './table-causes.ts';

const RESYNCING = ['ResyncRequired', 'ResyncInitiated', 'Syncing'];
const AT_REST = ['Synced', 'Failed', 'Deleted', 'ResyncDeleted', 'DroppedSource'];
const TABLES_NAMED = 10;

export function isFailed({ state, cause }: TableGroup): boolean {
  return state === 'Failed' || (state === 'Synced' && cause === 'duplicates');
}

export function isResyncing({ state }: TableGroup): boolean {
  return RESYNCING.includes(state);
}

export function hasUnknownState({ state }: TableGroup): boolean {
  return !RESYNCING.includes(state) && !AT_REST.includes(state);
}

export function totalOf(groups: TableGroup[]): number {
  return groups.reduce((sum, group) => sum + group.total, 0);
}

export function tableNames(groups: TableGroup[]): string[] {
  return groups
    .flatMap((group) => group.examples.map(({ schema, table }) => `${schema}.${table}`))
    .slice(0, TABLES_NAMED);
}

/** Names the tables where all are known. A refresh copies a table whole, so it is kept as narrow as it can be. */
function mendingStatements(database: string, cause: string, groups: TableGroup[]): string[] {
  const examples = groups.flatMap((group) => group.examples);
  const quoted = examples.map(({ schema, table }) => `${quoteIdentifier(schema)}.${quoteIdentifier(table)}`);
  const tables =
    totalOf(groups) <= Math.min(quoted.length, TABLES_NAMED) ? `TABLE ${quoted.join(', ')}` : 'INERROR TABLES';
  return tableCause(cause).statements.map((action) => {
    const full = action === 'REFRESH TABLES' ? `REFRESH ${tables}` : action;
    return `ALTER DATABASE ${quoteIdentifier(database)} INTEGRATION ${full};`;
  });
}

/** `groups` are the database's own, ignored ones included, or nothing if they could not be read. */
export function tableFailed(
  subject: Subject,
  replica: ReplicaFacts,
  groups: TableGroup[] | undefined,
  settings: ReplicaSettings,
  asOf: Instant,
): Assessment {
  const failed = groups?.filter((group) => isFailed(group) && !group.ignored) ?? [];
  if (failed.length === 0) {
    const shown = groups ? groups.some((group) => group.state !== 'Synced') : settings.ignoreTables.length > 0;
    if (replica.failedTables === 0 || shown) {
      if (!groups) return unknown('table-failed', subject, 'The tables were not read.');
      // A failed table that is being tried again may fail again.
      const unsettled = groups.some((group) => !group.ignored && !AT_REST.includes(group.state));
      return unsettled
        ? inconclusive('table-failed', subject, 'Not all tables are synced yet.', seenAt(asOf))
        : clear('table-failed', subject, seenAt(asOf));
    }
    return firing('table-failed', subject, {
      since: asOf,
      summary: `Redshift counts ${count(replica.failedTables, 'failed table')}, but does not show which.`,
      evidence: { tables: replica.failedTables },
      nextStep: 'Look in SVV_INTEGRATION_TABLE_STATE as a superuser.',
    });
  }

  const causes = [...groupBy(failed, (group) => group.cause)].sort(([, a], [, b]) => totalOf(b) - totalOf(a));
  const told = causes.map(([cause, own]) => {
    const label = cause === 'other' ? (own[0].examples[0]?.reason ?? 'no reason given') : tableCause(cause).label;
    return `${nameFirst(tableNames(own), totalOf(own))} (${label})`;
  });
  return firing('table-failed', subject, {
    since: earliest(failed.map((group) => group.oldestUpdateAt)) ?? asOf,
    summary: `${count(totalOf(failed), 'table is', 'tables are')} not replicating correctly: ${told.join('; ')}.`,
    evidence: {
      tables: totalOf(failed),
      causes: causes.map(([cause, own]) => ({
        cause,
        tables: totalOf(own),
        firstTables: tableNames(own),
        reason: own[0].examples[0]?.reason,
      })),
    },
    nextStep: causes.map(([cause]) => tableCause(cause).fix).join(' '),
    commands: [...new Set(causes.flatMap(([cause, own]) => mendingStatements(replica.name, cause, own)))],
  });
}

export function resyncStuck(
  { resumedAt = 0 }: Scene,
  subject: Subject,
  groups: TableGroup[] | undefined,
  settings: ReplicaSettings,
  asOf: Instant,
): Assessment {
  if (!groups) return unknown('table-resync-stuck', subject, 'The tables were not read.');
  const limitMs = settings.thresholds.resync;
  const resyncing = groups.filter((group) => isResyncing(group) && !group.ignored);
  const stuck = resyncing.filter((group) => asOf - (group.oldestUpdateAt ?? asOf) > limitMs);
  const since = earliest(stuck.map((group) => group.oldestUpdateAt));
  if (since === undefined) return clear('table-resync-stuck', subject, seenAt(asOf));
  if (asOf - resumedAt <= settings.thresholds.lag)
    return unknown('table-resync-stuck', subject, 'Tables are resyncing, and the warehouse has only just resumed.');
  const names = nameFirst(tableNames(stuck), totalOf(resyncing));
  return firing('table-resync-stuck', subject, {
    since,
    summary: `${count(totalOf(resyncing), 'table has', 'tables have')} been resyncing, for up to ${describeSpan(asOf - since)}: ${names}.`,
    evidence: { tables: totalOf(resyncing), firstTables: tableNames(stuck) },
    nextStep:
      'They cannot be queried meanwhile. A large table can take this long; if it is not one, look in ' +
      'SYS_LOAD_ERROR_DETAIL, and for DDL at the source that keeps restarting the resync.',
  });
}
