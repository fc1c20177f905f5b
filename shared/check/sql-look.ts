import { SqlSession } from '../aws/data-api.ts';
import { blindnessOf, known, sightOf } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import { present } from '../core/versions.ts';
import { unaskedDatabases } from '../feeds/auto-copy/read/databases.ts';
import { accountForFiles } from '../feeds/auto-copy/read/files.ts';
import { jobMessages, whoAmI } from '../feeds/auto-copy/read/job-statements.ts';
import { readJobs } from '../feeds/auto-copy/read/jobs.ts';
import {
  jobLoads,
  type LoadTotals,
  loadErrors,
  loadTotals,
  runningManualLoads,
} from '../feeds/auto-copy/read/load-statements.ts';
import { openLedgers } from '../feeds/auto-copy/read/open-ledgers.ts';
import { recordQuery } from '../feeds/auto-copy/read/record.ts';
import { formerJobsIn } from '../feeds/auto-copy/restore/reverted-jobs.ts';
import { calibrationSpan } from '../feeds/auto-copy/rules/load-counts.ts';
import { checkJobs, checkLoads } from '../feeds/auto-copy/state/cross-checks.ts';
import type { Task } from '../feeds/interface/read-policy.ts';
import { readReplicas } from '../feeds/zero-etl/read/replicas.ts';
import { rememberJobs, rememberReplicas } from './remember.ts';
import type { Memory } from './state.ts';

export function openSession({ probe, settings }: Pick<Task, 'probe' | 'settings'>, memory: Memory): SqlSession {
  const { dbUser, secretArn, database = memory.warehouse?.firstDatabase ?? 'dev' } = settings;
  return new SqlSession(probe, { database, dbUser, secretArn }, memory.warehouse?.multiAz);
}

/** Sends the statements of one look in one burst, and remembers what they say. */
export async function lookWithSql(
  task: Task,
  before: Memory,
  resumedAt: Instant | undefined,
): Promise<{ memory: Memory; totals?: LoadTotals }> {
  const asOf = task.probe.runtime.now();
  const session = openSession(task, before);
  const query = recordQuery(task, before, asOf);
  const expectedJobs = [...present(before.jobs).map((job) => job.name), ...Object.keys(task.settings.jobs)];
  const span = calibrationSpan(before.answeredAt, asOf);

  const pendingLoads = session.run(jobLoads);
  const pendingReplicas = readReplicas(session, task.settings, before);
  const destinations = pendingReplicas.then(({ replicas }) => known(replicas)?.map(({ name }) => name) ?? []);
  const databases = unaskedDatabases(session, before, destinations, asOf);
  const [{ jobs, channels, record }, loads, errors, totals, messages, identity, zeroEtl, running] = await Promise.all([
    readJobs(
      session,
      query,
      expectedJobs,
      pendingLoads,
      databases.then(({ unasked }) => unasked),
    ),
    pendingLoads,
    session.run(loadErrors),
    session.run(loadTotals(span.from, span.until, before.historyMark?.at)),
    session.run(jobMessages),
    session.run(whoAmI),
    pendingReplicas,
    // Asked before the completed loads, so that a COPY which ends in between is seen one way or the other.
    task.mode === 'audit' ? session.run(runningManualLoads) : undefined,
  ]);

  const user = known(identity)?.[0];
  const channelBuckets = known(channels)?.map((row) => row.bucket) ?? [];
  const sawLoads = Boolean(known(loads)?.length);
  const inventoried = rememberReplicas(
    rememberJobs(before, checkJobs(jobs, before, { channelBuckets, sawLoads, user })),
    zeroEtl.replicas,
  );
  const opened = await openLedgers(task, inventoried, asOf);
  const { memory, ...ofFiles } = await accountForFiles(
    task,
    session,
    { before, opened },
    {
      asOf,
      user,
      query,
      record,
      loads: checkLoads(loads, known(record) ?? []),
      errors: known(errors) ?? [],
      // These only add detail to other findings, so their absence is not blindness.
      messages: known(messages) ?? [],
      extent: totals,
      resumedAt,
    },
  );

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
        runningByHand: known(running),
        ...sights,
        ...ofFiles,
      },
      databasesAskedAt: answered && !blindnessOf(jobs)?.transient ? (await databases).askedAt : before.databasesAskedAt,
      answeredAt: answered ? asOf : before.answeredAt,
    },
    totals: known(totals)?.[0],
  };
}
