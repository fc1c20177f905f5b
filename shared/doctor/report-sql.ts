import pMap from 'p-map';
import { present } from '../memory/dated.ts';
import type { Memory } from '../memory/memory.ts';
import { jobDefinitions } from '../observe/sql/job-definitions.ts';
import { jobMessages } from '../observe/sql/job-statements.ts';
import type { SqlSession } from '../observe/sql/session.ts';
import type { Row } from '../observe/sql/statement.ts';
import { known } from '../reading.ts';
import { HOUR_MS } from '../time.ts';
import { columnsOf } from './data-api.ts';
import { enumerated, tally, wordingOf } from './vocabulary.ts';

export const UNREADABLE = 'could not be read';

const VIEWS = [
  'sys_copy_job',
  'sys_copy_job_detail',
  'sys_copy_job_info',
  'svv_copy_job_integrations',
  'sys_load_history',
  'sys_load_error_detail',
  'sys_load_detail',
  'svv_integration',
  'svv_integration_table_state',
];

const FILE_STATUSES = `SELECT TRIM(status) AS file_status, COUNT(*) AS total, MIN(enqueue_time) AS oldest,
    MAX(LENGTH(file_name)) AS longest_key,
    SUM(CASE WHEN file_name LIKE '%!%%' ESCAPE '!' THEN 1 ELSE 0 END) AS with_percent,
    SUM(CASE WHEN RTRIM(file_name) LIKE '% %' THEN 1 ELSE 0 END) AS with_space
  FROM sys_copy_job_detail GROUP BY 1`;

const FILES_OF_OTHERS = `SELECT COUNT(*) AS total FROM sys_copy_job_detail d
  JOIN svv_user_info u ON u.user_name = current_user AND u.user_id <> d.user_id`;

const LOADS = `SELECT TRIM(status) AS load_status, COUNT(*) AS total, SUM(source_file_count) AS files,
    MIN(start_time) AS oldest
  FROM sys_load_history WHERE copy_job_id > 0 GROUP BY 1`;

const FILES_WITH_ERRORS = `SELECT COUNT(DISTINCT e.file_name) AS total FROM sys_load_error_detail e
  JOIN sys_load_history h ON h.query_id = e.query_id WHERE h.copy_job_id > 0`;

const INTEGRATION_STATES = `SELECT TRIM(source) AS source_kind, TRIM(state) AS state_name, COUNT(*) AS total
  FROM svv_integration GROUP BY 1, 2`;

async function jobViewScope(session: SqlSession, memory: Memory): Promise<string> {
  const jobs = present(memory.jobs);
  const elsewhere = jobs.filter((job) => job.database !== session.signIn.database);
  if (elsewhere.length === 0) return 'not known: no job is in another database';
  const shown = known(await session.run(jobDefinitions));
  if (!shown) return UNREADABLE;
  return shown.length > jobs.length - elsewhere.length ? 'the whole warehouse' : 'the connected database';
}

/** Counts, ages, AWS's own spellings and vocabulary. No name, id, key or row value may be added to it. */
export async function reportOnSql(session: SqlSession, memory: Memory): Promise<object> {
  const now = session.probe.runtime.now();
  const ask = async (sql: string, read: (row: Row) => unknown) =>
    known(await session.run({ name: 'report', views: 'a view', sql, read })) ?? UNREADABLE;
  const total = (row: Row) => row.number('total');
  const oldestHours = (row: Row) => Math.round((now - (row.time('oldest') ?? now)) / HOUR_MS);
  const columns = async (view: string) => [view, await columnsOf(session, view).catch(() => UNREADABLE)];
  const jobStates = present(memory.jobs).map(({ auto, channel }) => {
    const link = channel ? `channel ${enumerated(channel.state)}, job_state ${channel.jobState}` : 'no channel';
    return `auto ${auto}, ${link}`;
  });
  const tableReasons = known(memory.sql?.tables)?.flatMap(({ state, cause, examples }) =>
    examples.map(({ reason = '' }) => `${enumerated(state)}, taken as ${cause}: ${wordingOf(reason) || '(blank)'}`),
  );
  const messages = known(await session.run(jobMessages))?.map(({ text }) => wordingOf(text));

  return {
    columns: Object.fromEntries(await pMap(VIEWS, columns, { concurrency: 3 })),
    jobViewScope: await jobViewScope(session, memory),
    jobStates: tally(jobStates),
    channelArns: tally(
      present(memory.jobs).flatMap(({ channel }) => (channel ? (/^arn:/.test(channel.arn) ? 'ARN' : 'id') : [])),
    ),
    files: await ask(FILE_STATUSES, (row) => ({
      status: enumerated(row.text('file_status')),
      total: total(row),
      oldestHours: oldestHours(row),
      longestKey: row.number('longest_key'),
      keysWithPercent: row.number('with_percent'),
      keysWithSpace: row.number('with_space'),
    })),
    superuserOrMonitor: memory.sql?.user?.seesAll,
    filesOfOtherUsersSeen: await ask(FILES_OF_OTHERS, total),
    // With `files`, these show what becomes of good files batched with a bad one, and what outlived a restore.
    jobLoads: await ask(LOADS, (row) => ({
      status: enumerated(row.text('load_status')),
      total: total(row),
      files: row.number('files'),
      oldestHours: oldestHours(row),
    })),
    filesWithAnErrorRow: await ask(FILES_WITH_ERRORS, total),
    integrationStates: await ask(INTEGRATION_STATES, (row) => ({
      source: enumerated(row.text('source_kind')),
      state: enumerated(row.text('state_name')),
      total: total(row),
    })),
    tableReasons: tableReasons ? tally(tableReasons) : UNREADABLE,
    jobMessages: messages ? tally(messages) : UNREADABLE,
  };
}
