import { calibrationSpan } from '../cadence/load-signals.ts';
import { bareJobName } from '../config/settings.ts';
import { recordNeededFrom } from '../files/reach.ts';
import { checkJobs, checkLoads } from '../findings/cross-checks.ts';
import { present } from '../memory/dated.ts';
import type { Memory } from '../memory/memory.ts';
import { rememberJobs, rememberReplicas } from '../memory/remember.ts';
import { jobMessages, type RecordQuery, whoAmI } from '../observe/sql/job-statements.ts';
import { readJobs } from '../observe/sql/jobs.ts';
import { jobLoads, type LoadTotals, loadErrors, loadTotals } from '../observe/sql/load-statements.ts';
import { readReplicas } from '../observe/sql/replicas.ts';
import { SqlSession } from '../observe/sql/session.ts';
import { known, sightOf } from '../reading.ts';
import { formerJobsIn } from '../restore/history.ts';
import { earliest, type Instant } from '../time.ts';
import { accountForFiles } from './account-for-files.ts';
import { jobsToCheck, LIMITS, type Task } from './task.ts';

export function openSession({ probe, settings }: Pick<Task, 'probe' | 'settings'>, memory: Memory): SqlSession {
  const { dbUser, secretArn, database = memory.warehouse?.firstDatabase ?? 'dev' } = settings;
  return new SqlSession(probe, { database, dbUser, secretArn }, memory.warehouse?.multiAz);
}

function recordQuery(task: Task, memory: Memory): RecordQuery {
  const needed = jobsToCheck(task, memory).map(({ job, ledger }) =>
    recordNeededFrom(ledger, memory.recordAsOf[job.name]),
  );
  return {
    since: task.mode === 'audit' ? 0 : (earliest(needed) ?? 0),
    maxRows: LIMITS[task.mode].recordRows,
    jobNames: task.onlyFeed ? [bareJobName(task.onlyFeed)] : undefined,
  };
}

/** Sends the statements of one look in one burst, and remembers what they say. */
export async function lookWithSql(
  task: Task,
  before: Memory,
  resumedAt: Instant | undefined,
): Promise<{ memory: Memory; totals?: LoadTotals }> {
  const asOf = task.probe.runtime.now();
  const session = openSession(task, before);
  const query = recordQuery(task, before);
  const expectedJobs = [...present(before.jobs).map((job) => job.name), ...Object.keys(task.settings.jobs)];
  const span = calibrationSpan(before.answeredAt, asOf);

  const pendingLoads = session.run(jobLoads);
  const [{ jobs, channels, record }, loads, errors, totals, messages, identity, zeroEtl] = await Promise.all([
    readJobs(session, query, expectedJobs, pendingLoads),
    pendingLoads,
    session.run(loadErrors),
    session.run(loadTotals(span.from, span.until)),
    session.run(jobMessages),
    session.run(whoAmI),
    readReplicas(session, task.settings, before),
  ]);

  const user = known(identity)?.[0];
  const channelBuckets = known(channels)?.map((row) => row.bucket) ?? [];
  const sawLoads = Boolean(known(loads)?.length);
  const inventoried = rememberReplicas(
    rememberJobs(before, checkJobs(jobs, before, { channelBuckets, sawLoads, user })),
    zeroEtl.replicas,
  );
  const { memory, ...ofFiles } = await accountForFiles(task, session, inventoried, {
    asOf,
    user,
    query,
    record,
    loads: checkLoads(loads, known(record) ?? []),
    errors: known(errors) ?? [],
    // These only add detail to other findings, so their absence is not blindness.
    messages: known(messages) ?? [],
    historyFrom: known(totals)?.[0]?.earliestAt,
    resumedAt,
  });

  const { answered } = session;
  const { awaitingDatabase, tables } = zeroEtl;
  const formerJobs = formerJobsIn(known(record) ?? [], memory.jobs);
  const sights = { channels: sightOf(channels), loadErrors: sightOf(errors) };
  return {
    memory: {
      ...memory,
      sql: {
        asOf,
        answered,
        user: user ?? before.sql?.user,
        awaitingDatabase,
        tables,
        formerJobs,
        ...sights,
        ...ofFiles,
      },
      answeredAt: answered ? asOf : before.answeredAt,
    },
    totals: known(totals)?.[0],
  };
}
