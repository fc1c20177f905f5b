import type { ViewName } from '../sql/views.ts';

/** The ways in which real warehouses differ, or may: AWS's pages leave each of these open. */
export interface Quirks {
  /** SYS_COPY_JOB as documented, with `data_source` and `copy_query` too, or with those and `job_create_time` but no `job_text`. */
  jobView: 'documented' | 'with-source' | 'without-job-text';
  /** SYS_COPY_JOB_DETAIL with one-letter statuses, or as in AWS's sample: words, and no `job_text`. */
  fileView: 'documented' | 'sample';
  /** Older patches lack the last four columns of SVV_INTEGRATION, the last two of SYS_LOAD_DETAIL, and newer metrics. */
  olderPatch: boolean;
  /** Any further columns to leave out. */
  missingColumns: Partial<Record<ViewName, string[]>>;
  /** Puts a column that no page lists at the front of every view. */
  extraColumn: boolean;
  /** How the views spell keys. The char(256) columns cut them in any case. Set it before files arrive. */
  keys: 'plain' | 'url-encoded' | 'cut';
  /** Whether SYS_COPY_JOB_DETAIL forgets after seven days, as the other logs do. */
  fileRecordsExpire: boolean;
  reloadsOverwritten: boolean;
  /** Whether files that arrive during AUTO OFF are queued, or never seen. */
  queuesWhileOff: boolean;
  /** Whether the query metrics count a job's loads, and what they call a load. */
  jobLoadsCounted: boolean;
  loadQueryType: 'LOAD' | 'COPY';
  /** ComputeSeconds as each minute's, as one point for each half hour, or as a rolling sum of 30 minutes. */
  computeSeconds: 'each-minute' | 'half-hourly' | 'rolling';
  /** Whether ComputeCapacity is averaged over the time that queries ran, or over idle time too and rounded up. */
  computeCapacity: 'while-running' | 'with-idle-time';
  /** With AI-driven scaling, a workgroup reports a base capacity of -1. */
  reportsCapacity: boolean;
  /** Whether SYS_QUERY_DETAIL has a row for a COPY, which is all that gives its table's schema. */
  copyTargetsShown: boolean;
}

export const DEFAULT_QUIRKS: Quirks = {
  jobView: 'with-source',
  fileView: 'sample',
  olderPatch: false,
  missingColumns: {},
  extraColumn: false,
  keys: 'plain',
  fileRecordsExpire: true,
  reloadsOverwritten: false,
  queuesWhileOff: true,
  jobLoadsCounted: true,
  loadQueryType: 'LOAD',
  computeSeconds: 'each-minute',
  computeCapacity: 'while-running',
  reportsCapacity: true,
  copyTargetsShown: true,
};
