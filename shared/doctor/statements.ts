import pMap from 'p-map';
import type { Settings } from '../config/settings.ts';
import { jobDefinitions } from '../observe/sql/job-definitions.ts';
import { fileRecord, jobChannels, jobMessages, whoAmI } from '../observe/sql/job-statements.ts';
import { jobLoads, loadErrors, loadProofs, loadTotals, runningManualLoads } from '../observe/sql/load-statements.ts';
import { replicaStates, resyncStarts, tableGroups } from '../observe/sql/replica-statements.ts';
import type { SqlSession } from '../observe/sql/session.ts';
import type { Statement } from '../observe/sql/statement.ts';
import { known } from '../reading.ts';
import { count } from '../text.ts';
import { DAY_MS, type Instant } from '../time.ts';
import { type Trial, trialOf } from './trial.ts';

const FEW_ROWS = 100;

/** Every statement that the product can send, with each of its optional clauses. A test keeps this list whole. */
export function everyStatement(settings: Settings, now: Instant): Statement<unknown>[] {
  const since = now - DAY_MS;
  const ignoring = { example: { thresholds: {}, ignoreTables: ['example.*'] }, ...settings.replicas };
  return [
    whoAmI,
    jobDefinitions,
    jobChannels,
    fileRecord({ since, maxRows: FEW_ROWS }),
    { ...fileRecord({ since, maxRows: FEW_ROWS, jobNames: ['example'] }), name: 'file-record-of-one-job' },
    jobMessages,
    jobLoads,
    loadErrors,
    loadTotals(since, now),
    loadProofs([{ first: 'example/', last: 'example/\u{10fffd}', since }], FEW_ROWS),
    runningManualLoads,
    replicaStates,
    tableGroups(ignoring),
    { ...tableGroups(ignoring, since), name: 'tables-after-a-restore' },
    resyncStarts,
  ];
}

export function tryStatements(session: SqlSession, settings: Settings): Promise<Trial[]> {
  async function tryStatement(statement: Statement<unknown>): Promise<Trial> {
    const reading = await session.run(statement);
    return trialOf(
      `SQL ${statement.name}`,
      reading,
      `${statement.views}, ${count(known(reading)?.length ?? 0, 'row')}`,
    );
  }
  return pMap(everyStatement(settings, session.probe.runtime.now()), tryStatement, { concurrency: 6 });
}

export const postgresDatabases: Statement<number> = {
  name: 'postgres-databases',
  views: 'SVV_INTEGRATION',
  sql: `SELECT COUNT(*) AS total FROM svv_integration WHERE LOWER(source) LIKE '%postgres%'`,
  read: (row) => row.number('total') ?? 0,
};
