import { allowedJobMessage } from '../../aws-text/job-messages.ts';
import type { RecordRow } from '../../files/record.ts';
import type { JobFacts } from '../../memory/facts.ts';
import type { Instant } from '../../time.ts';
import { type Statement, timestampParameter } from './statement.ts';

export const whoAmI: Statement<{ name: string; seesAll: boolean }> = {
  name: 'who-am-i',
  views: 'SVV_USER_INFO',
  sql: `SELECT u.user_name, u.superuser, g.role_name
    FROM svv_user_info u
    LEFT JOIN svv_user_grants g ON g.user_id = u.user_id AND g.role_name = 'sys:monitor'
    WHERE u.user_name = current_user`,
  read: (row) => ({ name: row.text('user_name') ?? '', seesAll: row.flag('superuser') || !!row.text('role_name') }),
};

export type ChannelRow = NonNullable<JobFacts['channel']> & { database?: string; jobName?: string };

export const jobChannels: Statement<ChannelRow> = {
  name: 'channels',
  views: 'SVV_COPY_JOB_INTEGRATIONS',
  sql: 'SELECT * FROM svv_copy_job_integrations',
  needs: ['channel_state', 'db_name', 'job_name'],
  read: (row) => ({
    database: row.text('db_name'),
    jobName: row.text('job_name'),
    arn: row.text('channel_arn') ?? '',
    bucket: row.text('bucket') ?? '',
    state: row.text('channel_state') ?? '',
    jobState: row.number('job_state'),
  }),
};

export interface RecordQuery {
  /** Ingested files queued before this are left out, apart from each job's newest. */
  since: Instant;
  maxRows: number;
  /** Bare names. Default: all jobs. */
  jobNames?: string[];
}

/**
 * Redshift's record of files, newest first. Ordering by rank shares the limit fairly between jobs and statuses, so a
 * busy job cannot crowd out a quiet one, nor loaded files a rejected one.
 */
export function fileRecord({ since, maxRows, jobNames = [] }: RecordQuery): Statement<RecordRow> {
  const job = 'database_name, job_name, job_id';
  const names = Object.fromEntries(jobNames.map((name, index) => [`job${index}`, name]));
  const placeholders = Object.keys(names).map((name) => `:${name}`);
  return {
    name: 'file-record',
    views: 'SYS_COPY_JOB_DETAIL',
    sql: `SELECT * FROM (
        SELECT d.*,
          ROW_NUMBER() OVER (PARTITION BY ${job}, UPPER(LEFT(TRIM(status), 1)) ORDER BY enqueue_time DESC) AS recency,
          COUNT(*) OVER (PARTITION BY ${job}) AS job_rows,
          MIN(modification_time) OVER (PARTITION BY ${job}) AS first_modified
        FROM sys_copy_job_detail d
        ${jobNames.length > 0 ? `WHERE TRIM(job_name) IN (${placeholders.join(', ')})` : ''}
      ) ranked
      WHERE recency = 1 OR enqueue_time >= CAST(:since AS timestamp) OR COALESCE(UPPER(LEFT(TRIM(status), 1)), '') <> 'I'
      ORDER BY recency
      LIMIT ${maxRows}`,
    parameters: { ...names, since: timestampParameter(since) },
    needs: ['file_name'],
    read(row) {
      const modifiedAt = row.time('modification_time') ?? row.time('enqueue_time') ?? 0;
      return {
        job: `${row.text('database_name')}/${row.text('job_name')}`,
        jobId: row.text('job_id'),
        bucket: row.text('file_location'),
        key: row.text('file_name') ?? '',
        size: row.number('file_size'),
        etag: row.text('file_etag')?.replaceAll('"', ''),
        modifiedAt,
        queuedAt: row.time('enqueue_time') ?? modifiedAt,
        // The manual lists letters and its sample shows words.
        status: row.text('status')?.trim()[0]?.toUpperCase() ?? 'U',
        recency: row.number('recency') ?? 1,
        jobRows: row.number('job_rows') ?? 1,
        firstModifiedAt: row.time('first_modified') ?? modifiedAt,
      };
    },
  };
}

export interface MessageRow {
  job: string;
  at: Instant;
  text: string;
}

export const jobMessages: Statement<MessageRow> = {
  name: 'job-messages',
  views: 'SYS_COPY_JOB_INFO',
  sql: `SELECT * FROM (
      SELECT database_name, job_name, record_time, message,
        ROW_NUMBER() OVER (PARTITION BY database_name, job_name ORDER BY record_time DESC) AS recency
      FROM sys_copy_job_info
    ) ranked
    WHERE recency = 1`,
  read: (row) => ({
    job: `${row.text('database_name')}/${row.text('job_name')}`,
    at: row.time('record_time') ?? 0,
    text: allowedJobMessage(row.text('message') ?? ''),
  }),
};
