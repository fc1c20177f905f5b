import { allowedLoadError } from '../../aws-text/load-errors.ts';
import type { ErrorRow, LoadRow } from '../../files/activity.ts';
import type { LoadProof, ProofRange } from '../../files/proofs.ts';
import type { Instant } from '../../time.ts';
import { type Statement, timestampParameter } from './statement.ts';

const MAX_FAILURE_ROWS = 2000;

/** Each job's newest completed load, and its loads in any other status. A manual COPY has job 0. */
export const jobLoads: Statement<LoadRow> = {
  name: 'job-loads',
  views: 'SYS_LOAD_HISTORY',
  sql: `SELECT * FROM (
      SELECT copy_job_id, database_name, CAST(query_id AS varchar) AS load_id, LOWER(TRIM(status)) AS load_status,
        table_name, start_time, data_source, source_file_count,
        ROW_NUMBER() OVER (PARTITION BY copy_job_id, LOWER(TRIM(status)) ORDER BY start_time DESC) AS recency
      FROM sys_load_history
      WHERE copy_job_id > 0
    ) ranked
    WHERE recency = 1 OR load_status <> 'completed'
    ORDER BY recency
    LIMIT ${MAX_FAILURE_ROWS}`,
  read: (row) => ({
    jobId: row.text('copy_job_id') ?? '',
    database: row.text('database_name') ?? '',
    queryId: row.text('load_id') ?? '',
    status: row.text('load_status') ?? '',
    table: row.text('table_name'),
    startedAt: row.time('start_time') ?? 0,
    source: row.text('data_source'),
    files: row.number('source_file_count'),
  }),
};

/** The first error of each file in each failed job load. The error view has no job, so the history supplies it. */
export const loadErrors: Statement<ErrorRow> = {
  name: 'load-errors',
  views: 'SYS_LOAD_ERROR_DETAIL',
  sql: `SELECT * FROM (
      SELECT h.copy_job_id, CAST(h.query_id AS varchar) AS load_id, h.table_name, h.start_time,
        e.file_name, e.line_number, e.column_name, e.error_code, e.error_message,
        ROW_NUMBER() OVER (PARTITION BY h.query_id, e.file_name ORDER BY e.line_number) AS nth_error,
        DENSE_RANK() OVER (PARTITION BY h.copy_job_id ORDER BY h.start_time DESC) AS recency
      FROM sys_load_history h
      JOIN sys_load_error_detail e ON e.query_id = h.query_id
      WHERE h.copy_job_id > 0 AND LOWER(TRIM(h.status)) = 'aborted'
    ) ranked
    WHERE nth_error = 1
    ORDER BY recency
    LIMIT ${MAX_FAILURE_ROWS}`,
  read(row) {
    return {
      jobId: row.text('copy_job_id') ?? '',
      queryId: row.text('load_id'),
      at: row.time('start_time') ?? 0,
      table: row.text('table_name'),
      file: row.text('file_name'),
      ...allowedLoadError({
        line: row.number('line_number'),
        column: row.text('column_name'),
        code: row.number('error_code'),
        message: row.text('error_message'),
      }),
    };
  },
};

/** Until such a COPY ends, nothing shows which files it takes. */
export const runningManualLoads: Statement<{ database?: string; table?: string; startedAt?: Instant }> = {
  name: 'running-manual-loads',
  views: 'SYS_LOAD_HISTORY',
  sql: `SELECT database_name, table_name, MAX(start_time) AS latest_start FROM sys_load_history
    WHERE COALESCE(copy_job_id, 0) = 0 AND LOWER(TRIM(status)) = 'running'
    GROUP BY database_name, table_name`,
  read: (row) => ({
    database: row.text('database_name'),
    table: row.text('table_name'),
    startedAt: row.time('latest_start'),
  }),
};

export interface LoadTotals {
  /** How far back the load history reaches. */
  earliestAt?: Instant;
  jobLoads: number;
  manualLoads: number;
}

/** Counts the loads completed in a span, to hold against AWS's query metrics. */
export function loadTotals(from: Instant, until: Instant): Statement<LoadTotals> {
  const inSpan = `LOWER(TRIM(status)) = 'completed'
    AND end_time >= CAST(:span_from AS timestamp) AND end_time < CAST(:span_until AS timestamp)`;
  return {
    name: 'load-totals',
    views: 'SYS_LOAD_HISTORY',
    sql: `SELECT MIN(start_time) AS earliest_start,
        SUM(CASE WHEN copy_job_id > 0 AND ${inSpan} THEN 1 ELSE 0 END) AS job_loads,
        SUM(CASE WHEN ${inSpan} THEN 1 ELSE 0 END) AS all_loads
      FROM sys_load_history`,
    parameters: { span_from: timestampParameter(from), span_until: timestampParameter(until) },
    read(row) {
      const [byJobs = 0, all = 0] = [row.number('job_loads'), row.number('all_loads')];
      return { earliestAt: row.time('earliest_start'), jobLoads: byJobs, manualLoads: all - byJobs };
    },
  };
}

/** Completed COPYs of files in the given ranges of names, manual ones first. Some samples show no `s3://`. */
export function loadProofs(ranges: ProofRange[], maxRows: number): Statement<LoadProof> {
  const parameters: Record<string, string> = {
    since: timestampParameter(Math.min(...ranges.map((range) => range.since))),
  };
  const conditions = ranges.map(({ first, last, since }, index) => {
    Object.assign(parameters, { [`first${index}`]: first, [`last${index}`]: last });
    parameters[`since${index}`] = timestampParameter(since);
    return `(file_path BETWEEN :first${index} AND :last${index} AND start_time >= CAST(:since${index} AS timestamp))`;
  });
  return {
    name: 'load-proofs',
    views: 'SYS_LOAD_DETAIL',
    sql: `SELECT * FROM (
        SELECT h.database_name, h.table_name, h.start_time, h.end_time, h.data_source, h.copy_job_id,
          REPLACE(COALESCE(RTRIM(d.file_name), RTRIM(h.data_source)), 's3://', '') AS file_path
        FROM sys_load_history h
        LEFT JOIN sys_load_detail d ON d.query_id = h.query_id
        WHERE LOWER(TRIM(h.status)) = 'completed' AND h.start_time >= CAST(:since AS timestamp)
      ) loaded
      WHERE ${conditions.join(' OR ')}
      ORDER BY copy_job_id, file_path
      LIMIT ${maxRows}`,
    parameters,
    read: (row) => ({
      path: row.text('file_path') ?? '',
      source: row.text('data_source')?.replace('s3://', ''),
      database: row.text('database_name') ?? '',
      table: row.text('table_name') ?? '',
      startedAt: row.time('start_time') ?? 0,
      endedAt: row.time('end_time'),
      jobId: row.number('copy_job_id') ? row.text('copy_job_id') : undefined,
    }),
  };
}
