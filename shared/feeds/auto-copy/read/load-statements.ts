import { type Statement, timestampParameter } from '../../../aws/statement.ts';
import { allowedLoadError } from '../../../aws-text/load-errors.ts';
import { type Instant, SECOND_MS } from '../../../core/time.ts';
import type { ErrorRow, LoadRow } from '../files/activity.ts';
import type { HistoryExtent } from '../files/history-breaks.ts';
import type { RunningCopy } from '../state/state.ts';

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
export const runningManualLoads: Statement<RunningCopy> = {
  name: 'running-manual-loads',
  views: 'SYS_LOAD_HISTORY',
  sql: `SELECT database_name, table_name, MAX(start_time) AS latest_start FROM sys_load_history
    WHERE COALESCE(copy_job_id, 0) = 0 AND LOWER(TRIM(status)) = 'running'
    GROUP BY database_name, table_name`,
  read: (row) => ({
    database: row.text('database_name') ?? '',
    table: row.text('table_name') ?? '',
    startedAt: row.time('latest_start') ?? 0,
  }),
};

export interface LoadTotals extends HistoryExtent {
  jobLoads: number;
  manualLoads: number;
}

/** Counts the loads completed in a span, to hold against AWS's query metrics, and shows how much history there is. */
export function loadTotals(from: Instant, until: Instant, markAt: Instant = 0): Statement<LoadTotals> {
  const inSpan = `LOWER(TRIM(status)) = 'completed'
    AND end_time >= CAST(:span_from AS timestamp) AND end_time < CAST(:span_until AS timestamp)`;
  const isAfterMark = 'start_time >= CAST(:after_mark AS timestamp)';
  return {
    name: 'load-totals',
    views: 'SYS_LOAD_HISTORY',
    sql: `SELECT MIN(start_time) AS earliest_start, MAX(start_time) AS latest_start,
        SUM(CASE WHEN ${isAfterMark} THEN 0 WHEN start_time >= CAST(:mark AS timestamp) THEN 1 ELSE 0 END) AS marks,
        MIN(CASE WHEN ${isAfterMark} THEN start_time END) AS next_start,
        SUM(CASE WHEN copy_job_id > 0 AND ${inSpan} THEN 1 ELSE 0 END) AS job_loads,
        SUM(CASE WHEN ${inSpan} THEN 1 ELSE 0 END) AS all_loads
      FROM sys_load_history`,
    parameters: {
      span_from: timestampParameter(from),
      span_until: timestampParameter(until),
      mark: timestampParameter(markAt),
      after_mark: timestampParameter(markAt + SECOND_MS),
    },
    read(row) {
      const [byJobs = 0, all = 0] = [row.number('job_loads'), row.number('all_loads')];
      return {
        earliestAt: row.time('earliest_start'),
        newestAt: row.time('latest_start'),
        hasMark: Boolean(row.number('marks')),
        firstAfterMarkAt: row.time('next_start'),
        jobLoads: byJobs,
        manualLoads: all - byJobs,
      };
    },
  };
}
