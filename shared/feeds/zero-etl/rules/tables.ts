import type { ReplicaSettings } from '../../../config/settings.ts';
import {
  type Assessment,
  clear,
  firing,
  inconclusive,
  notApplicable,
  type Subject,
  unknown,
} from '../../../core/finding.ts';
import { groupBy } from '../../../core/group-by.ts';
import { seenAt } from '../../../core/reading.ts';
import { count, nameFirst, quoteLiteral } from '../../../core/text.ts';
import { describeSpan, earliest, type Instant } from '../../../core/time.ts';
import { tableCause } from '../../integrations/causes.ts';
import { isReplicating } from '../../integrations/states.ts';
import type { ReplicaFacts, TableGroup } from '../state/replica.ts';
import type { ZeroEtlContext } from '../state/state.ts';
import {
  isAtRest,
  isFailed,
  isResyncing,
  nameTables,
  tableEvidence,
  tableNames,
  totalOf,
} from '../state/table-groups.ts';
import { alterIntegration, refreshFailed } from './refresh.ts';

function showReasons(database: string): string {
  const failed = `target_database = ${quoteLiteral(database)} AND table_state = 'Failed'`;
  return `SELECT schema_name, table_name, reason FROM svv_integration_table_state WHERE ${failed};`;
}

function mendingStatements(database: string, cause: string, groups: TableGroup[]): string[] {
  const { setting, needsNewIntegration } = tableCause(cause);
  if (needsNewIntegration) return [];
  return [
    ...(cause === 'other' ? [showReasons(database)] : []),
    ...(setting ? [alterIntegration(database, `SET ${setting}`)] : []),
    ...(cause === 'point-in-time-recovery'
      ? [alterIntegration(database, 'REFRESH ALL TABLES')]
      : refreshFailed(database, groups)),
  ];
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
  // A failed table that is being tried again may fail again.
  const isRetrying = groups?.some((group) => !group.ignored && !isAtRest(group));
  if (failed.length === 0) {
    const shown = groups ? groups.some((group) => group.state !== 'Synced') : settings.ignoreTables.length > 0;
    if (replica.failedTables === 0 || shown) {
      if (!groups) return unknown('table-failed', subject, 'The tables were not read.');
      // A database that starts over lists none.
      return !isReplicating(replica) || groups.length === 0 || isRetrying
        ? inconclusive('table-failed', subject, 'Not all tables are synced yet.', seenAt(asOf))
        : clear('table-failed', subject, seenAt(asOf));
    }
    return firing('table-failed', subject, {
      since: asOf,
      summary: `Redshift counts ${count(replica.failedTables, 'failed table')}, but does not show which.`,
      evidence: { tables: replica.failedTables },
      nextStep: 'Look in SVV_INTEGRATION_TABLE_STATE as a superuser.',
      commands: [showReasons(replica.name)],
    });
  }

  const causes = [...groupBy(failed, (group) => group.cause)].sort(([, a], [, b]) => totalOf(b) - totalOf(a));
  const told = causes.map(([cause, own]) => `${nameTables(own)} (${tableCause(cause).label})`);
  const members = failed.flatMap((group) => group.members ?? []);
  const failedSince = (own: TableGroup[]) => earliest([asOf, ...own.map((group) => group.oldestUpdateAt)]) ?? asOf;
  // Settings come before any refresh that needs them, and INERROR is given once.
  const statements = causes.flatMap(([cause, own]) => mendingStatements(replica.name, cause, own));
  return firing('table-failed', subject, {
    since: failedSince(failed),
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
    failures: {
      causes: causes.map(([cause]) => cause),
      since: Object.fromEntries(causes.map(([cause, own]) => [cause, failedSince(own)])),
      mayHaveMore: isRetrying,
    },
    members: members.length === totalOf(failed) ? members : undefined,
    nextStep: causes.map(([cause]) => tableCause(cause).fix).join(' '),
    commands: statements.filter((each, index) => statements.lastIndexOf(each) === index),
  });
}

export function resyncStuck(
  { resumedAt = 0 }: ZeroEtlContext,
  subject: Subject,
  groups: TableGroup[] | undefined,
  settings: ReplicaSettings,
  asOf: Instant,
): Assessment {
  const code = 'table-resync-stuck';
  if (!groups) return unknown(code, subject, 'The tables were not read.');
  const isOverdue = (start: Instant | undefined) => asOf - (start ?? asOf) > settings.thresholds.resync;
  const resyncing = groups.filter((group) => isResyncing(group) && !group.ignored);
  const stuck = resyncing.filter((group) => isOverdue(group.resync?.since));
  const since = earliest(stuck.map((group) => group.resync?.since));
  if (since === undefined) {
    const undated = resyncing.filter((group) => isOverdue(group.resync?.notBefore ?? group.oldestUpdateAt));
    if (undated.length === 0) {
      // A resync that ends in failure is over, but is no recovery.
      return groups.some((group) => group.state === 'Failed' && !group.ignored)
        ? notApplicable(code, subject, 'No resync is overdue now, but tables have failed.')
        : clear(code, subject, seenAt(asOf));
    }
    const names = nameTables(undated);
    return unknown(
      code,
      subject,
      `SYS_INTEGRATION_TABLE_STATE_CHANGE does not show when the resync of ${names} began.`,
    );
  }
  if (asOf - resumedAt <= settings.thresholds.lag) {
    return unknown(code, subject, 'Tables are resyncing, and the warehouse has only just resumed.');
  }
  const names = nameFirst(tableNames(stuck), totalOf(resyncing));
  return firing(code, subject, {
    since,
    summary: `${count(totalOf(resyncing), 'table has', 'tables have')} been resyncing, for up to ${describeSpan(asOf - since)}: ${names}.`,
    evidence: { tables: totalOf(resyncing), firstTables: tableNames(stuck) },
    nextStep:
      'They cannot be queried meanwhile. A large table can take this long; if it is not one, look in ' +
      'SYS_LOAD_ERROR_DETAIL, and for DDL at the source that keeps restarting the resync.',
  });
}

/** Nothing is wrong with a resync, but whoever is about to query the tables should know of it. */
export function tablesResyncing(subject: Subject, groups: TableGroup[] | undefined, asOf: Instant): Assessment[] {
  const resyncing = groups?.filter((group) => isResyncing(group) && !group.ignored) ?? [];
  if (resyncing.length === 0) return [];
  const tables = count(totalOf(resyncing), 'table is', 'tables are');
  const text = {
    since: earliest(resyncing.map((group) => group.resync?.since)) ?? asOf,
    summary: `${tables} resyncing: ${nameTables(resyncing)}.`,
    evidence: tableEvidence(resyncing),
    nextStep: 'Nothing. They cannot be queried meanwhile, and `wait` holds a pipeline until they can.',
  };
  return [firing('table-resyncing', subject, text)];
}
