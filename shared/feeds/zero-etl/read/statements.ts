import { type Row, type Statement, timestampParameter } from '../../../aws/statement.ts';
import { allowedReason, causeOf, tellsOfDuplicates, withoutOwnName } from '../../../aws-text/table-reasons.ts';
import type { Settings } from '../../../config/settings.ts';
import { type Instant, SECOND_MS } from '../../../core/time.ts';
import type { NamedTable } from '../rules/landing.ts';
import type { TableOutage } from '../state/outages.ts';
import type { ReplicaFacts } from '../state/replica.ts';
import { RESYNCING } from '../state/table-groups.ts';
import { EXAMPLES_PER_GROUP, type TableRow, tableId } from '../state/table-rows.ts';

/** Failed and resyncing tables are fetched one by one up to this, and counted beyond it. */
const MAX_TABLE_ROWS = 5000;
const MAX_RESYNCS_PER_GROUP = 1000;
const TABLE_NAME = `RTRIM(schema_name) || '.' || RTRIM(table_name)`;
const IS_RESYNCING = `IN (${RESYNCING.map((state) => `'${state}'`).join(', ')})`;

/** `name` is blank while the integration waits for CREATE DATABASE. S3 event integrations are listed too. */
export const replicaStates: Statement<ReplicaFacts & { fromS3: boolean }> = {
  name: 'replicas',
  views: 'SVV_INTEGRATION',
  sql: 'SELECT * FROM svv_integration',
  needs: ['integration_id', 'target_database', 'state', 'current_lag'],
  read: (row) => ({
    name: row.text('target_database') ?? '',
    integrationId: row.text('integration_id') ?? '',
    fromS3: /^s3/i.test(row.text('source') ?? ''),
    state: row.text('state') ?? '',
    lagMs: row.number('current_lag'),
    refreshIntervalMs: (row.number('refresh_interval') ?? 0) * SECOND_MS,
    replicatedTables: row.number('total_tables_replicated') ?? 0,
    failedTables: row.number('total_tables_failed') ?? 0,
    historyMode: row.flag('is_history_mode'),
    createdAt: row.time('creation_time'),
  }),
};

/** A backslash is the escape by default. Redshift refuses an ESCAPE clause after a parameter. */
function likePattern(database: string, glob: string): string {
  const literal = (text: string) => text.replace(/[%_\\]/g, '\\$&');
  return `${literal(database)}.${literal(glob).replaceAll('*', '%')}`;
}

/** The condition that a table is among its database's `ignoreTables`. */
function ignoring(replicas: Settings['replicas'], databaseColumn: string) {
  const patterns = Object.entries(replicas).flatMap(([database, { ignoreTables }]) =>
    ignoreTables.map((glob) => likePattern(database, glob)),
  );
  const path = `RTRIM(${databaseColumn}) || '.' || ${TABLE_NAME}`;
  return {
    isIgnored: patterns.map((_, index) => `${path} LIKE :ignore${index}`).join(' OR ') || '1 = 0',
    parameters: Object.fromEntries(patterns.map((pattern, index) => [`ignore${index}`, pattern])),
  };
}

function isSuspectIn(state: string, reason: string): string {
  return `${state} = 'Failed' OR (${state} = 'Synced' AND LOWER(${reason}) LIKE '%duplicate%')`;
}

function causeOfTable(state: string, reason: string): string {
  if (state === 'Failed') return causeOf(reason) ?? 'other';
  return tellsOfDuplicates(reason) ? 'duplicates' : 'other';
}

/**
 * Counts tables by state, and gives those that have failed or are resyncing, and a few of the rest. `ignoreTables` is
 * applied here, so that the counts are exact however many tables there are. With `restoredAt`, a table that was last
 * `Synced` before then is `SyncedBeforeRestore`.
 */
export function tableGroups(replicas: Settings['replicas'], restoredAt?: Instant): Statement<TableRow> {
  const { isIgnored, parameters } = ignoring(replicas, 'target_database');
  const reported = `REPLACE(TRIM(table_state), ' ', '')`;
  const isStale = `(last_updated_timestamp IS NULL OR last_updated_timestamp < CAST(:restored_at AS timestamp))`;
  const state = restoredAt
    ? `CASE WHEN ${reported} = 'Synced' AND ${isStale} THEN 'SyncedBeforeRestore' ELSE ${reported} END`
    : reported;
  const isSuspect = isSuspectIn(reported, 'reason');
  const group = 'PARTITION BY target_database, state_name, ignored, is_history_mode, suspect';
  return {
    name: 'tables',
    views: 'SVV_INTEGRATION_TABLE_STATE',
    // The order spends the limit on every group first, then on every distinct reason.
    sql: `SELECT target_database, schema_name, table_name, state_name, reason, last_updated_timestamp, is_history_mode,
        ignored, suspect, group_total, oldest_update, newest_update, reason_total, nth_of_reason
      FROM (
        SELECT c.*,
          COUNT(*) OVER (${group}) AS group_total,
          MIN(last_updated_timestamp) OVER (${group}) AS oldest_update,
          MAX(last_updated_timestamp) OVER (${group}) AS newest_update,
          ROW_NUMBER() OVER (${group} ORDER BY wording, schema_name, table_name) AS nth_table,
          COUNT(*) OVER (${group}, wording) AS reason_total,
          ROW_NUMBER() OVER (${group}, wording ORDER BY schema_name, table_name) AS nth_of_reason
        FROM (
          SELECT RTRIM(target_database) AS target_database, RTRIM(schema_name) AS schema_name,
            RTRIM(table_name) AS table_name, ${state} AS state_name, last_updated_timestamp, is_history_mode,
            CASE WHEN ${isSuspect} THEN 1 ELSE 0 END AS suspect,
            CASE WHEN ${isSuspect} THEN TRIM(reason) END AS reason,
            CASE WHEN ${isSuspect} THEN REPLACE(TRIM(reason), ${TABLE_NAME}, '') END AS wording,
            CASE WHEN ${isIgnored} THEN 1 ELSE 0 END AS ignored
          FROM svv_integration_table_state
        ) c
      ) ranked
      WHERE nth_of_reason <= CASE
        WHEN suspect = 1 AND ignored = 0 THEN ${MAX_TABLE_ROWS}
        WHEN state_name ${IS_RESYNCING} AND ignored = 0 THEN ${MAX_RESYNCS_PER_GROUP}
        WHEN state_name = 'Synced' AND suspect = 0 THEN 1
        ELSE ${EXAMPLES_PER_GROUP} END
      ORDER BY CASE WHEN nth_table = 1 THEN 0 WHEN suspect = 1 AND ignored = 0 THEN 1 ELSE 2 END, nth_of_reason, nth_table
      LIMIT ${MAX_TABLE_ROWS}`,
    parameters: {
      ...parameters,
      ...(restoredAt && { restored_at: timestampParameter(restoredAt) }),
    },
    read(row) {
      const [schema = '', table = '', state = ''] = ['schema_name', 'table_name', 'state_name'].map((column) =>
        row.text(column),
      );
      const reason = withoutOwnName(row.text('reason') ?? '', schema, table);
      return {
        database: row.text('target_database') ?? '',
        schema,
        table,
        state,
        cause: causeOfTable(state, reason),
        reason: allowedReason(reason),
        updatedAt: row.time('last_updated_timestamp'),
        ignored: row.flag('ignored'),
        historyMode: row.flag('is_history_mode'),
        suspect: row.flag('suspect'),
        total: row.number('group_total') ?? 1,
        sharingReason: row.number('nth_of_reason') === 1 ? (row.number('reason_total') ?? 1) : 0,
        oldestUpdateAt: row.time('oldest_update'),
        newestUpdateAt: row.time('newest_update'),
      };
    },
  };
}

function tableIdIn(change: Row): string {
  const [database = '', schema = '', table = ''] = ['database_name', 'schema_name', 'table_name'].map((column) =>
    change.text(column),
  );
  return tableId({ database, schema, table });
}

/** When each table that is resyncing left its last state of rest. A resync that starts again keeps its first date. */
export const resyncStarts: Statement<{ id: string; at?: Instant }> = {
  name: 'resync-starts',
  views: 'SYS_INTEGRATION_TABLE_STATE_CHANGE',
  sql: `SELECT * FROM (
      SELECT database_name, schema_name, table_name, MIN(record_time) AS began_at,
        ROW_NUMBER() OVER (PARTITION BY database_name ORDER BY schema_name, table_name) AS nth_table
      FROM (
        SELECT database_name, schema_name, table_name, record_time, REPLACE(TRIM(new_state), ' ', '') AS state_name,
          MAX(CASE WHEN TRIM(new_state) IN ('Synced', 'Failed', 'Deleted') THEN record_time END)
            OVER (PARTITION BY database_name, schema_name, table_name) AS rested_at
        FROM sys_integration_table_state_change
      ) changes
      WHERE state_name ${IS_RESYNCING} AND (rested_at IS NULL OR record_time > rested_at)
      GROUP BY database_name, schema_name, table_name
    ) ranked
    ORDER BY nth_table
    LIMIT ${MAX_TABLE_ROWS}`,
  read: (row) => ({ id: tableIdIn(row), at: row.time('began_at') }),
};

/** The outages of tables that ended after `since`. One runs from a failure or a resync until the table is synced or deleted. */
export function tableOutages(replicas: Settings['replicas'], since: Instant): Statement<TableOutage> {
  const { isIgnored, parameters } = ignoring(replicas, 'database_name');
  const table = 'database_name, schema_name, table_name';
  return {
    name: 'table-outages',
    views: 'SYS_INTEGRATION_TABLE_STATE_CHANGE',
    sql: `SELECT ${table}, ended_at,
        MIN(CASE WHEN stage = 'failed' THEN record_time END) AS failed_at,
        MIN(CASE WHEN stage = 'resyncing' THEN record_time END) AS resyncing_at
      FROM (
        SELECT staged.*, MIN(CASE WHEN stage = 'mended' THEN record_time END)
          OVER (PARTITION BY ${table} ORDER BY record_time DESC ROWS UNBOUNDED PRECEDING) AS ended_at
        FROM (
          SELECT ${table}, record_time,
            CASE WHEN ${isSuspectIn('TRIM(new_state)', 'state_change_reason')} THEN 'failed'
              WHEN TRIM(new_state) IN ('Synced', 'Deleted', 'ResyncDeleted') THEN 'mended' ELSE 'resyncing' END AS stage
          FROM sys_integration_table_state_change
          WHERE NOT (${isIgnored})
        ) staged
      ) changes
      WHERE stage <> 'mended' AND ended_at > CAST(:since AS timestamp)
      GROUP BY ${table}, ended_at
      ORDER BY ended_at DESC
      LIMIT ${MAX_TABLE_ROWS}`,
    parameters: { ...parameters, since: timestampParameter(since) },
    read: (row) => ({
      database: row.text('database_name') ?? '',
      table: tableIdIn(row),
      failedAt: row.time('failed_at'),
      resyncingAt: row.time('resyncing_at'),
      endedAt: row.time('ended_at') ?? since,
    }),
  };
}

/** One table, given as `schema.table`. Two may differ in case alone. */
export function tableState(database: string, name: string): Statement<NamedTable> {
  return {
    name: 'table-state',
    views: 'SVV_INTEGRATION_TABLE_STATE',
    sql: `SELECT schema_name, table_name, REPLACE(TRIM(table_state), ' ', '') AS state_name, reason, last_updated_timestamp
      FROM svv_integration_table_state
      WHERE RTRIM(target_database) = :database_name
        AND LOWER(RTRIM(schema_name) || '.' || RTRIM(table_name)) = LOWER(:table_path)`,
    parameters: { database_name: database, table_path: name },
    read(row) {
      const [schema = '', table = '', state = ''] = ['schema_name', 'table_name', 'state_name'].map((column) =>
        row.text(column),
      );
      const cause = causeOfTable(state, withoutOwnName(row.text('reason') ?? '', schema, table));
      return {
        state,
        cause,
        total: 1,
        examples: [{ schema, table }],
        oldestUpdateAt: row.time('last_updated_timestamp'),
      };
    },
  };
}
