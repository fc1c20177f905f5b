// The two statements about plain COPYs. Redshift does the summing, so a million loads come back as a row for each table and day.
import { type Row, type Statement, timestampParameter } from '../../../aws/statement.ts';
import { allowedLoadError } from '../../../aws-text/load-errors.ts';
import { DAY_MS, type Instant, SECOND_MS, wholeSecond } from '../../../core/time.ts';
import type { FailureRow } from '../state/find.ts';
import type { LoadDay } from '../state/half-hours.ts';
import type { Named } from '../state/names.ts';

export const MAX_DAYS = 18_000;
const MAX_FAILURES = 4000;
const FAILURES_PER_TABLE = 3;

const IS_PLAIN = 'COALESCE(h.copy_job_id, 0) = 0';
const secondsOf = (time: string) => `CAST(EXTRACT(EPOCH FROM DATE_TRUNC('second', ${time})) AS bigint)`;
const joined = (parts: string[], separator: string) =>
  parts.map((part) => `COALESCE(CAST(${part} AS varchar), '')`).join(` || '${separator}' || `);

const NO_TARGETS =
  'SELECT CAST(NULL AS bigint) AS query_id, CAST(NULL AS varchar) AS table_path, CAST(NULL AS integer) AS table_id';
/** An aborted COPY may have no row in SYS_QUERY_DETAIL, and then its table's id tells namesakes apart. */
const FAILED_TABLES = `SELECT query_id, MAX(table_id) AS table_id FROM sys_load_error_detail
  WHERE start_time >= CAST(:started_from AS timestamp) GROUP BY query_id`;

/** A temporary table has a schema and an id for each session. Rows for each would crowd out the tables that last. */
const LASTING_PATH = `CASE WHEN RTRIM(h.table_name) LIKE '#%' THEN NULL
  WHEN RTRIM(t.table_path) LIKE '%.pg_temp%.%' THEN RTRIM(h.database_name) || '.pg_temp.' || RTRIM(h.table_name) ELSE t.table_path END`;

function targets(condition: string, withSchemas: boolean): string {
  if (!withSchemas) return NO_TARGETS;
  return `SELECT query_id, MAX(RTRIM(table_name)) AS table_path, MAX(table_id) AS table_id FROM sys_query_detail
    WHERE LOWER(TRIM(step_name)) = 'insert' AND ${condition} GROUP BY query_id`;
}

const viewsOf = (own: string, withSchemas: boolean) => (withSchemas ? `${own} or SYS_QUERY_DETAIL` : own);

const namedIn = (row: Row): Named => ({
  database: row.text('database_name') ?? '',
  table: row.text('table_name') ?? '',
  path: row.text('table_path'),
});

/** The folder that holds both. */
function commonFolder(first = '', last = ''): string | undefined {
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  const folder = first === last ? first : first.slice(0, first.lastIndexOf('/', length - 1) + 1);
  return folder.length > 's3://'.length ? folder : undefined;
}

/** Each table's days since then, with the half hours as `halfHoursOf` reads them. The tables with the most days come first. */
export function tableLoads(from: Instant, withSchemas = true): Statement<LoadDay> {
  const when = (condition: string, value: string) => `CASE WHEN ${condition} THEN ${value} END`;
  const [completed, aborted] = ["load_status = 'completed'", "load_status = 'aborted'"];
  const [skipping, loaded] = [
    `${completed} AND error_count > 0`,
    `${completed} AND (loaded_rows > 0 OR source_file_bytes = 0)`,
  ];
  const second = 'ended - ended / 1800 * 1800';
  const cell = [
    ...[`MIN(${when(completed, second)})`, `MAX(${when(completed, second)})`],
    ...[`SUM(${when(completed, 'loaded_rows')})`, `SUM(${when(completed, 'source_file_bytes')})`],
    ...[`MIN(${when(aborted, second)})`, `MAX(${when(aborted, second)})`],
    ...[`SUM(${when(skipping, 'error_count')})`, `MAX(${when(skipping, second)})`],
  ];
  const halfHours = Array.from({ length: 48 }, (_, index) => `MAX(${when(`half_hour = ${index}`, 'cell')})`);
  return {
    name: 'table-loads',
    views: viewsOf('SYS_LOAD_HISTORY', withSchemas),
    sql: `SELECT database_name, table_name, table_path, day_number, MAX(table_id) AS table_id, SUM(files) AS files,
        MAX(loaded_start) AS loaded_start, MAX(loaded_end) AS loaded_end, MAX(running_start) AS running_start,
        MIN(least_source) AS least_source, MAX(greatest_source) AS greatest_source, ${joined(halfHours, ',')} AS half_hours,
        COUNT(*) OVER (PARTITION BY database_name, table_name) AS day_total
      FROM (
        SELECT database_name, table_name, table_path, failed_id, ended / 1800 / 48 AS day_number,
          ended / 1800 - ended / 1800 / 48 * 48 AS half_hour, MAX(COALESCE(table_id, failed_id)) AS table_id,
          SUM(${when(completed, 'source_file_count')}) AS files, MAX(${when(`${completed} AND loaded_rows > 0`, 'start_time')}) AS loaded_start,
          MAX(${when(loaded, 'ended')}) AS loaded_end, MAX(${when("load_status = 'running'", 'start_time')}) AS running_start,
          MIN(${when(completed, 'data_source')}) AS least_source, MAX(${when(completed, 'data_source')}) AS greatest_source,
          ${joined(cell, '/')} AS cell
        FROM (
          SELECT RTRIM(h.database_name) AS database_name, RTRIM(h.table_name) AS table_name, ${LASTING_PATH} AS table_path, t.table_id,
            CASE WHEN t.table_path IS NULL AND RTRIM(h.table_name) NOT LIKE '#%' THEN e.table_id END AS failed_id, LOWER(TRIM(h.status)) AS load_status, h.start_time, ${secondsOf('COALESCE(h.end_time, h.start_time)')} AS ended,
            h.loaded_rows, h.source_file_bytes, h.source_file_count, h.error_count, RTRIM(h.data_source) AS data_source
          FROM sys_load_history h
          LEFT JOIN (${targets('start_time >= CAST(:started_from AS timestamp)', withSchemas)}) t ON t.query_id = h.query_id
          LEFT JOIN (${withSchemas ? FAILED_TABLES : NO_TARGETS}) e ON e.query_id = h.query_id AND LOWER(TRIM(h.status)) = 'aborted'
          WHERE ${IS_PLAIN} AND COALESCE(h.end_time, h.start_time) >= CAST(:ended_from AS timestamp)
        ) loads
        GROUP BY 1, 2, 3, 4, 5, 6
      ) by_half_hour
      GROUP BY database_name, table_name, table_path, failed_id, day_number
      ORDER BY day_total DESC, database_name, table_name
      LIMIT ${MAX_DAYS}`,
    parameters: {
      ...(withSchemas && { started_from: timestampParameter(Math.max(0, from - DAY_MS)) }),
      ended_from: timestampParameter(from),
    },
    read(row) {
      const ended = row.number('loaded_end');
      return {
        ...namedIn(row),
        startsAt: (row.number('day_number') ?? 0) * DAY_MS,
        halfHours: row.text('half_hours') ?? '',
        files: row.number('files') ?? 0,
        tableId: (row.number('table_id') ?? 0) > 0 ? row.text('table_id') : undefined,
        loadedAt: ended && ended * SECOND_MS,
        filledFrom: row.time('loaded_start'),
        runningSince: row.time('running_start'),
        source: commonFolder(row.text('least_source'), row.text('greatest_source')),
      };
    },
  };
}

/** The newest aborted COPYs of each table whose source no COPY has loaded since, each with its first error. */
export function tableFailures(withSchemas = true): Statement<FailureRow> {
  const isAborted = `${IS_PLAIN} AND LOWER(TRIM(h.status)) = 'aborted'`;
  const ofTable = 'PARTITION BY database_name, table_name, table_path, table_id';
  return {
    name: 'table-failures',
    views: viewsOf('SYS_LOAD_ERROR_DETAIL', withSchemas),
    sql: `SELECT * FROM (
        SELECT *, ROW_NUMBER() OVER (${ofTable} ORDER BY failed_at DESC) AS recency, COUNT(*) OVER (${ofTable}) AS source_total
        FROM (
          SELECT h.database_name, h.table_name, t.table_path, COALESCE(e.table_id, t.table_id) AS table_id, h.data_source,
            CAST(h.query_id AS varchar) AS load_id, COALESCE(h.end_time, h.start_time) AS failed_at,
            e.file_name, e.line_number, e.column_name, e.error_code, e.error_message,
            ROW_NUMBER() OVER (PARTITION BY h.database_name, h.table_name, t.table_path, h.data_source
              ORDER BY h.start_time DESC, e.line_number) AS nth_error
          FROM sys_load_history h
          LEFT JOIN sys_load_error_detail e ON e.query_id = h.query_id
          LEFT JOIN (${targets(`query_id IN (SELECT h.query_id FROM sys_load_history h WHERE ${isAborted})`, withSchemas)}) t
            ON t.query_id = h.query_id
          LEFT JOIN (
            SELECT database_name, table_name, data_source, MAX(start_time) AS retry_start FROM sys_load_history
            WHERE LOWER(TRIM(status)) = 'completed' AND loaded_rows > 0
              AND data_source IN (SELECT h.data_source FROM sys_load_history h WHERE ${isAborted})
            GROUP BY database_name, table_name, data_source
          ) r ON r.database_name = h.database_name AND r.table_name = h.table_name AND r.data_source = h.data_source
          WHERE ${isAborted} AND (r.retry_start IS NULL OR r.retry_start < h.start_time)
        ) errors
        WHERE nth_error = 1
      ) ranked
      WHERE recency <= ${FAILURES_PER_TABLE}
      ORDER BY recency
      LIMIT ${MAX_FAILURES}`,
    read(row) {
      const [source = '', file = ''] = [row.text('data_source'), row.text('file_name')];
      const error = {
        line: row.number('line_number'),
        column: row.text('column_name'),
        code: row.number('error_code'),
        message: row.text('error_message'),
      };
      return {
        ...namedIn(row),
        source,
        tableId: row.text('table_id'),
        unretried: row.number('source_total') ?? 1,
        // The error view cuts a long name, and the history may have it whole.
        failure: {
          at: wholeSecond(row.time('failed_at') ?? 0),
          queryId: row.text('load_id'),
          file: source.startsWith(file) ? source : file,
          ...allowedLoadError(error),
        },
      };
    },
  };
}
