import type { Statement } from '../../../aws/statement.ts';
import { allowedJobMessage } from '../../../aws-text/job-messages.ts';
import { groupBy } from '../../../core/group-by.ts';
import type { MessageRow } from '../files/activity.ts';
import type { RecordRow } from '../files/record.ts';
import { crcOfEtag } from '../jobs/key-encoding.ts';
import type { ChannelRow } from '../state/job-readings.ts';
import type { RecordQuery } from '../state/record-query.ts';
import { inSpans, Parameters, sortKeyOf } from './log-spans.ts';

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

/** Databases that a COPY JOB can be in. Shared and external ones cannot be written to. */
export const localDatabases: Statement<string> = {
  name: 'databases',
  views: 'SVV_REDSHIFT_DATABASES',
  sql: `SELECT database_name FROM svv_redshift_databases WHERE LOWER(TRIM(database_type)) = 'local'`,
  read: (row) => row.text('database_name') ?? '',
};

function isAsked({ spans, others }: RecordQuery, parameters: Parameters): string {
  const alike = groupBy(spans, ([, own]) => JSON.stringify(own));
  const cases = [...alike.values()].map((group) => {
    const names = group.map(([name]) => parameters.text(name)).join(', ');
    return `WHEN job_path IN (${names}) THEN CASE WHEN ${inSpans(group[0][1], parameters)} THEN 1 ELSE 0 END`;
  });
  const named = typeof others === 'object' && others.named.map((name) => parameters.text(name)).join(', ');
  const rest = named ? `RTRIM(job_name) IN (${named}) OR job_path IN (${named})` : `1 = ${+(others === 'all')}`;
  return `CASE ${cases.join(' ')} WHEN ${rest} THEN 1 ELSE 0 END`;
}

/**
 * Redshift's record of files, newest first, and the newest row of each job's id whatever is asked. Ordering by rank
 * shares the limit fairly, so a busy job cannot crowd out a quiet one.
 */
export function fileRecord(query: RecordQuery): Statement<RecordRow> {
  const parameters = new Parameters();
  const loggedAt = 'COALESCE(enqueue_time, modification_time)';
  return {
    name: 'file-record',
    views: 'SYS_COPY_JOB_DETAIL',
    sql: `SELECT * FROM (
        SELECT marked.*,
          SUM(asked) OVER (PARTITION BY job_path) AS asked_rows,
          ROW_NUMBER() OVER (PARTITION BY job_path, asked ORDER BY sort_key DESC) AS recency,
          ROW_NUMBER() OVER (PARTITION BY job_path, job_id ORDER BY sort_key DESC) AS recency_in_id,
          MIN(modification_time) OVER (PARTITION BY job_path, job_id) AS first_modified,
          MIN(logged_at) OVER (PARTITION BY job_path, job_id) AS first_queued
        FROM (
          SELECT keyed.*, ${isAsked(query, parameters)} AS asked
          FROM (
            SELECT d.*, RTRIM(database_name) || '/' || RTRIM(job_name) AS job_path, ${loggedAt} AS logged_at,
              ${sortKeyOf(loggedAt, 'file_name')} AS sort_key
            FROM sys_copy_job_detail d
          ) keyed
        ) marked
      ) ranked
      WHERE asked = 1 OR recency_in_id = 1
      ORDER BY CASE WHEN recency_in_id = 1 THEN 0 ELSE recency END
      LIMIT ${query.maxRows}`,
    parameters: parameters.values,
    needs: ['file_name'],
    read(row) {
      const queuedAt = row.time('logged_at') ?? 0;
      const [modifiedAt = queuedAt, etag] = [row.time('modification_time'), row.text('file_etag')];
      return {
        job: row.text('job_path') ?? '',
        jobId: row.text('job_id') ?? '',
        bucket: row.text('file_location'),
        key: row.text('file_name') ?? '',
        size: row.number('file_size'),
        etagCrc: etag === undefined ? undefined : crcOfEtag(etag),
        modifiedAt,
        queuedAt,
        // The manual lists letters and its sample shows words.
        status: row.text('status')?.trim()[0]?.toUpperCase() ?? 'U',
        rank: row.flag('asked') ? row.number('recency') : undefined,
        sortKey: row.text('sort_key') ?? '',
        askedRows: row.number('asked_rows') ?? 0,
        firstModifiedAt: row.time('first_modified') ?? modifiedAt,
        firstQueuedAt: row.time('first_queued') ?? queuedAt,
      };
    },
  };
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
