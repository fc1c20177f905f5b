import pMap from 'p-map';
import type { SqlSession } from '../aws/data-api.ts';
import type { Statement } from '../aws/statement.ts';
import type { Memory } from '../check/state.ts';
import type { Settings } from '../config/settings.ts';
import { optional, type Trial, trialOf } from '../core/diagnostic.ts';
import { known } from '../core/reading.ts';
import { count } from '../core/text.ts';
import { DAY_MS, type Instant } from '../core/time.ts';
import { END_OF_LOG } from '../feeds/auto-copy/files/coverage.ts';
import { completedLoads, loadTargets, skippedRows } from '../feeds/auto-copy/read/completed-load-statements.ts';
import { jobDefinitions } from '../feeds/auto-copy/read/job-definitions.ts';
import {
  fileRecord,
  jobChannels,
  jobMessages,
  localDatabases,
  whoAmI,
} from '../feeds/auto-copy/read/job-statements.ts';
import { jobLoads, loadErrors, loadTotals, runningManualLoads } from '../feeds/auto-copy/read/load-statements.ts';
import { hasNoZeroEtl } from '../feeds/zero-etl/read/replicas.ts';
import { replicaStates, resyncStarts, tableGroups } from '../feeds/zero-etl/read/statements.ts';

const FEW_ROWS = 100;

/** Every statement that the product can send, with each of its optional clauses. A test keeps this list whole. */
export function everyStatement(settings: Settings, now: Instant): Statement<unknown>[] {
  const since = now - DAY_MS;
  const spans = [{ from: since, through: END_OF_LOG }];
  const ignoring = { example: { thresholds: {}, ignoreTables: ['example.*'] }, ...settings.replicas };
  return [
    whoAmI,
    jobDefinitions,
    jobChannels,
    localDatabases,
    fileRecord({ spans: new Map([['dev/example', spans]]), others: { named: 'example' }, maxRows: FEW_ROWS }),
    jobMessages,
    jobLoads,
    loadErrors,
    loadTotals(since, now),
    completedLoads(
      [{ first: 'example/', last: 'example/\u{10fffd}', spans, table: 'example', onlyWithErrors: true }],
      FEW_ROWS,
    ),
    loadTargets([]),
    skippedRows([]),
    runningManualLoads,
    replicaStates,
    tableGroups(ignoring),
    { ...tableGroups(ignoring, since), name: 'tables-after-a-restore' },
    resyncStarts,
  ];
}

/** What the monitor loses without a view that it can do without. */
function lossWithout({ views }: Statement<unknown>, memory: Memory, settings: Settings): string | undefined {
  if (/^S.._INTEGRATION/.test(views) && hasNoZeroEtl(memory, settings))
    return 'It matters only once there is zero-ETL.';
  return views === resyncStarts.views ? 'Without it, a resync is dated from the first look that sees it.' : undefined;
}

/** `checked` is the memory of a check that runs meanwhile. */
export function tryStatements(session: SqlSession, settings: Settings, checked: Promise<Memory>): Promise<Trial[]> {
  async function tryStatement(statement: Statement<unknown>): Promise<Trial> {
    const reading = await session.run(statement);
    const detail = `${statement.views}, ${count(known(reading)?.length ?? 0, 'row')}`;
    const trial = trialOf(`SQL ${statement.name}`, reading, detail);
    const loss = reading.state === 'blind' && lossWithout(statement, await checked, settings);
    return loss ? optional(trial, loss) : trial;
  }
  return pMap(everyStatement(settings, session.probe.runtime.now()), tryStatement, { concurrency: 6 });
}

export const postgresDatabases: Statement<number> = {
  name: 'postgres-databases',
  views: 'SVV_INTEGRATION',
  sql: `SELECT COUNT(*) AS total FROM svv_integration WHERE LOWER(source) LIKE '%postgres%'`,
  read: (row) => row.number('total') ?? 0,
};
