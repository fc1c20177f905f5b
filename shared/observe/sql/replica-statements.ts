import type { Settings } from '../../config/settings.ts';
import { withoutQuotedValues } from '../../findings/redact.ts';
import { TABLE_CAUSES } from '../../findings/table-causes.ts';
import type { ReplicaFacts, TableGroup } from '../../memory/facts.ts';
import { type Instant, SECOND_MS } from '../../time.ts';
import { type Statement, timestampParameter } from './statement.ts';

const EXAMPLES_PER_GROUP = 20;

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

function likePattern(database: string, glob: string): string {
  const literal = (text: string) => text.replace(/[!%_\\]/g, '!$&');
  return `${literal(database)}.${literal(glob).replaceAll('*', '%')}`;
}

const CAUSE_OF_REASON = Object.entries(TABLE_CAUSES)
  .map(([cause, { patterns }]) => {
    const matches = patterns.map((words) => `LOWER(reason) LIKE '%${words.join('%')}%'`);
    return `WHEN ${matches.join(' OR ')} THEN '${cause}'`;
  })
  .join('\n');

/**
 * Counts tables by state and cause, and names a few of each. Causes and `ignoreTables` are applied here, so that the
 * counts are exact however many tables there are. Each row is a group with one example. With `restoredAt`, a table
 * that was last `Synced` before then is `SyncedBeforeRestore`.
 */
export function tableGroups(replicas: Settings['replicas'], restoredAt?: Instant): Statement<TableGroup> {
  const patterns = Object.entries(replicas).flatMap(([database, { ignoreTables }]) =>
    ignoreTables.map((glob) => likePattern(database, glob)),
  );
  const path = `RTRIM(target_database) || '.' || RTRIM(schema_name) || '.' || RTRIM(table_name)`;
  const isIgnored = patterns.map((_, index) => `${path} LIKE :ignore${index} ESCAPE '!'`).join(' OR ') || '1 = 0';
  const reported = `REPLACE(TRIM(table_state), ' ', '')`;
  const isStale = `(last_updated_timestamp IS NULL OR last_updated_timestamp < CAST(:restored_at AS timestamp))`;
  const state = restoredAt
    ? `CASE WHEN ${reported} = 'Synced' AND ${isStale} THEN 'SyncedBeforeRestore' ELSE ${reported} END`
    : reported;
  const group = 'PARTITION BY target_database, state_name, cause, ignored, is_history_mode';
  return {
    name: 'tables',
    views: 'SVV_INTEGRATION_TABLE_STATE',
    sql: `SELECT * FROM (
        SELECT c.*,
          COUNT(*) OVER (${group}) AS group_total,
          MIN(last_updated_timestamp) OVER (${group}) AS oldest_update,
          MAX(last_updated_timestamp) OVER (${group}) AS newest_update,
          ROW_NUMBER() OVER (${group} ORDER BY last_updated_timestamp, schema_name, table_name) AS nth_table
        FROM (
          SELECT RTRIM(target_database) AS target_database, RTRIM(schema_name) AS schema_name,
            RTRIM(table_name) AS table_name, ${state} AS state_name,
            TRIM(reason) AS reason, last_updated_timestamp, is_history_mode,
            CASE WHEN COALESCE(TRIM(reason), '') = '' THEN 'other' ${CAUSE_OF_REASON} ELSE 'other' END AS cause,
            CASE WHEN ${isIgnored} THEN 1 ELSE 0 END AS ignored
          FROM svv_integration_table_state
        ) c
      ) ranked
      WHERE nth_table <= CASE WHEN state_name = 'Synced' AND cause <> 'duplicates'
        THEN 1 ELSE ${EXAMPLES_PER_GROUP} END
      ORDER BY nth_table`,
    parameters: {
      ...Object.fromEntries(patterns.map((pattern, index) => [`ignore${index}`, pattern])),
      ...(restoredAt && { restored_at: timestampParameter(restoredAt) }),
    },
    read(row) {
      const reason = row.text('reason');
      const [schema = '', table = ''] = [row.text('schema_name'), row.text('table_name')];
      return {
        database: row.text('target_database') ?? '',
        state: row.text('state_name') ?? '',
        cause: row.text('cause') ?? 'other',
        ignored: row.flag('ignored'),
        historyMode: row.flag('is_history_mode'),
        total: row.number('group_total') ?? 1,
        oldestUpdateAt: row.time('oldest_update'),
        newestUpdateAt: row.time('newest_update'),
        examples: [{ schema, table, reason: reason && withoutQuotedValues(reason) }],
      };
    },
  };
}
