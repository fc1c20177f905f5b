import pMap from 'p-map';
import type { SqlSession } from '../aws/data-api.ts';
import type { Row } from '../aws/statement.ts';
import { causeOf } from '../aws-text/table-reasons.ts';
import { known } from '../core/reading.ts';
import { HOUR_MS } from '../core/time.ts';
import { present } from '../core/versions.ts';
import { jobDefinitions } from '../feeds/auto-copy/read/job-definitions.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
import { columnsOf } from './data-api.ts';
import { REPORT_SQL } from './report-statements.ts';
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

async function jobViewScope(session: SqlSession, state: WarehouseState): Promise<string> {
  const jobs = present(state.jobs);
  const elsewhere = jobs.filter((job) => job.database !== session.signIn.database);
  if (elsewhere.length === 0) return 'not known: no job is in another database';
  const shown = known(await session.run(jobDefinitions));
  if (!shown) return UNREADABLE;
  return shown.length > jobs.length - elsewhere.length ? 'the whole warehouse' : 'the connected database';
}

/** Counts, ages, AWS's own spellings and vocabulary. No name, id, key or row value may be added to it. */
export async function reportOnSql(session: SqlSession, state: WarehouseState): Promise<object> {
  const now = session.aws.runtime.now();
  const ask = async <Item>(sql: string, read: (row: Row) => Item) =>
    known(await session.run({ name: 'report', views: 'a view', sql, read })) ?? UNREADABLE;
  const total = (row: Row) => row.number('total');
  const oldestHours = (row: Row) => Math.round((now - (row.time('oldest') ?? now)) / HOUR_MS);
  const columns = async (view: string) => [view, await columnsOf(session, view).catch(() => UNREADABLE)];
  const jobStates = present(state.jobs).map(({ auto, channel }) => {
    const link = channel ? `channel ${enumerated(channel.state)}, job_state ${channel.jobState}` : 'no channel';
    return `auto ${auto}, ${link}`;
  });
  const wordings = async (sql: string, read: (row: Row) => string) => {
    const rows = await ask(sql, read);
    return rows === UNREADABLE ? rows : tally(rows);
  };
  const tableReason = (row: Row) => {
    const [state, reason = ''] = [row.text('table_state'), row.text('reason')];
    return `${enumerated(state)}, taken as ${causeOf(reason) ?? 'other'}: ${wordingOf(reason) || '(blank)'}`;
  };

  return {
    columns: Object.fromEntries(await pMap(VIEWS, columns, { concurrency: 3 })),
    jobViewScope: await jobViewScope(session, state),
    jobStates: tally(jobStates),
    channelArns: tally(
      present(state.jobs).flatMap(({ channel }) => (channel ? (/^arn:/.test(channel.arn) ? 'ARN' : 'id') : [])),
    ),
    files: await ask(REPORT_SQL.fileStatuses, (row) => ({
      status: enumerated(row.text('file_status')),
      total: total(row),
      oldestHours: oldestHours(row),
      longestKey: row.number('longest_key'),
      keysWithPercent: row.number('with_percent'),
      keysWithSpace: row.number('with_space'),
    })),
    superuserOrMonitor: state.sql?.user?.seesAll,
    filesOfOtherUsersSeen: await ask(REPORT_SQL.filesOfOthers, total),
    // With `files`, these show what becomes of good files batched with a bad one, and what outlived a restore.
    jobLoads: await ask(REPORT_SQL.loads, (row) => ({
      status: enumerated(row.text('load_status')),
      total: total(row),
      files: row.number('files'),
      oldestHours: oldestHours(row),
    })),
    filesWithAnErrorRow: await ask(REPORT_SQL.filesWithErrors, total),
    integrationStates: await ask(REPORT_SQL.integrationStates, (row) => ({
      source: enumerated(row.text('source_kind')),
      state: enumerated(row.text('state_name')),
      total: total(row),
    })),
    tableReasons: await wordings(REPORT_SQL.tableReasons, tableReason),
    jobMessages: await wordings(REPORT_SQL.jobMessages, (row) => wordingOf(row.text('message') ?? '')),
  };
}
