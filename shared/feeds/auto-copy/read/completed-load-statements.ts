import type { Statement } from '../../../aws/statement.ts';
import type { CompletedLoad } from '../files/completed-loads.ts';
import { compareKeys } from '../files/key-ranges.ts';
import type { LoadTarget } from '../jobs/target.ts';
import type { LoadSearch } from '../state/history-query.ts';
import { inSpans, Parameters, sortKeyOf } from './log-spans.ts';

function matches({ first, last, spans, table, onlyWithErrors }: LoadSearch, parameters: Parameters): string {
  const inRange = `file_path BETWEEN ${parameters.text(first)} AND ${parameters.text(last)}`;
  const isOpaque = table && `(itemised = 0 AND job_id = 0 AND LOWER(RTRIM(table_name)) = ${parameters.text(table)})`;
  const wanted = isOpaque ? `(${inRange} OR ${isOpaque})` : inRange;
  return `(${wanted} AND ${inSpans(spans, parameters)}${onlyWithErrors ? ' AND error_count > 0' : ''})`;
}

/** Follows from any match. It spares a load that concerns no job from being held against every search. */
function mayMatch(searches: LoadSearch[], parameters: Parameters): string {
  const ends = searches.flatMap(({ first, last }) => [first, last]).sort(compareKeys);
  const [lowest = '', highest = ''] = [ends[0], ends.at(-1)];
  const inRange = `(file_path >= ${parameters.text(lowest)} AND file_path <= ${parameters.text(highest)})`;
  const tables = new Set(searches.flatMap(({ table }) => (table ? parameters.text(table) : [])));
  return tables.size > 0 ? `(${inRange} OR LOWER(RTRIM(table_name)) IN (${[...tables].join(', ')}))` : inRange;
}

/** Each file of each completed COPY, newest first. Some samples show no `s3://`. */
export function completedLoads(searches: LoadSearch[], maxRows: number): Statement<CompletedLoad> {
  const parameters = new Parameters();
  const since = Math.min(...searches.flatMap(({ spans }) => spans.map(({ from }) => from)));
  const [endedAt, name] = ['COALESCE(h.end_time, h.start_time)', 'COALESCE(RTRIM(d.file_name), RTRIM(h.data_source))'];
  return {
    name: 'completed-loads',
    views: 'SYS_LOAD_DETAIL',
    sql: `SELECT * FROM (
        SELECT h.database_name, h.table_name, CAST(h.query_id AS varchar) AS load_id, h.start_time, h.data_source,
          COALESCE(h.copy_job_id, 0) AS job_id, h.source_file_count, h.loaded_rows, h.error_count, d.lines_scanned,
          CASE WHEN d.file_name IS NULL THEN 0 ELSE 1 END AS itemised, REPLACE(${name}, 's3://', '') AS file_path,
          ${endedAt} AS logged_at, ${sortKeyOf(endedAt, name)} AS sort_key
        FROM sys_load_history h
        LEFT JOIN sys_load_detail d ON d.query_id = h.query_id
        WHERE LOWER(TRIM(h.status)) = 'completed' AND ${endedAt} >= ${parameters.time(since)}
      ) loaded
      WHERE ${mayMatch(searches, parameters)}
        AND (${searches.map((search) => matches(search, parameters)).join(' OR ')})
      ORDER BY sort_key DESC
      LIMIT ${maxRows}`,
    parameters: parameters.values,
    read(row) {
      const [path = '', source] = [row.text('file_path'), row.text('data_source')?.replace('s3://', '')];
      return {
        path,
        // One string where they are the same, since a check holds tens of thousands of these.
        source: source === path ? path : source,
        unitemised: !row.flag('itemised') || undefined,
        database: row.text('database_name') ?? '',
        table: row.text('table_name') ?? '',
        queryId: row.text('load_id') ?? '',
        startedAt: row.time('start_time') ?? 0,
        endedAt: row.time('logged_at') ?? 0,
        jobId: row.number('job_id') ? row.text('job_id') : undefined,
        files: row.number('source_file_count'),
        loadedRows: row.number('loaded_rows'),
        errors: row.number('error_count') ?? 0,
        lines: row.number('lines_scanned'),
        sortKey: row.text('sort_key') ?? '',
      };
    },
  };
}

/** An id is a number, and there may be too many for parameters. */
function idList(queryIds: string[]): string {
  return queryIds.filter((id) => /^\d+$/.test(id)).join(', ') || '0';
}

export function loadTargets(queryIds: string[]): Statement<LoadTarget> {
  return {
    name: 'load-targets',
    views: 'SYS_QUERY_DETAIL',
    sql: `SELECT DISTINCT CAST(query_id AS varchar) AS load_id, table_id, RTRIM(table_name) AS table_path
      FROM sys_query_detail
      WHERE LOWER(TRIM(step_name)) = 'insert' AND query_id IN (${idList(queryIds)})`,
    read: (row) => ({
      queryId: row.text('load_id') ?? '',
      tableId: (row.number('table_id') ?? 0) > 0 ? row.text('table_id') : undefined,
      path: row.text('table_path'),
    }),
  };
}

/** How many rows of each file these COPYs left out. */
export function skippedRows(queryIds: string[]): Statement<{ queryId: string; path: string; rows: number }> {
  return {
    name: 'skipped-rows',
    views: 'SYS_LOAD_ERROR_DETAIL',
    sql: `SELECT CAST(query_id AS varchar) AS load_id, REPLACE(RTRIM(file_name), 's3://', '') AS file_path,
        COUNT(*) AS row_total
      FROM sys_load_error_detail
      WHERE query_id IN (${idList(queryIds)})
      GROUP BY query_id, file_name`,
    read: (row) => ({
      queryId: row.text('load_id') ?? '',
      path: row.text('file_path') ?? '',
      rows: row.number('row_total') ?? 0,
    }),
  };
}
