// Auto-copy's part of a look. This folder has all of its SQL, its listings of S3 and its use of the archive.

import { known, readFailureOf, readStatusOf } from '../../../core/reading.ts';
import { present } from '../../../core/versions.ts';
import type { CheckContext, SqlLook } from '../../interface/check-context.ts';
import { keptFrom } from '../files/history-breaks.ts';
import { calibrationSpan } from '../rules/load-counts.ts';
import type { FileAnswers } from '../state/conclusions.ts';
import { checkJobs, checkLoads } from '../state/cross-checks.ts';
import { isDatabaseListDue, unaskedDatabases } from '../state/databases.ts';
import { formerJobsIn } from '../state/job-readings.ts';
import { recordQuery } from '../state/record-query.ts';
import { type AutoCopyState, type LoadViews, rememberJobs } from '../state/state.ts';
import { compareLogsWithS3 } from './files.ts';
import { jobMessages, localDatabases } from './job-statements.ts';
import { readJobs } from './jobs.ts';
import { jobLoads, loadErrors, loadTotals, runningManualLoads } from './load-statements.ts';
import { openLedgers } from './open-ledgers.ts';
import { readRecord } from './record.ts';

async function databasesToAsk({ session, asOf, readOnlyDatabases }: SqlLook, state: AutoCopyState) {
  const all = isDatabaseListDue(state, asOf) ? known(await session.run(localDatabases)) : undefined;
  return unaskedDatabases(state, all, all ? await readOnlyDatabases : [], asOf);
}

/** The rows of the record do not outlive this function, so that they are gone before those of the load history come. */
async function readFirstRound(check: CheckContext, look: SqlLook, before: AutoCopyState) {
  const { session, asOf, resumedAt } = look;
  const query = recordQuery(check, before, asOf);
  const expectedJobs = [...present(before.jobs).map((job) => job.name), ...Object.keys(check.settings.jobs)];
  const span = calibrationSpan(before.answeredAt, asOf);
  const pendingLoads = session.run(jobLoads);
  const databases = databasesToAsk(look, before);
  const [{ jobs, channels, record }, loads, errors, totals, messages, user, running] = await Promise.all([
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
    look.user,
    // Asked before the completed loads, so that a COPY which ends in between is seen one way or the other.
    check.policy.readsAllFiles ? session.run(runningManualLoads) : undefined,
  ]);

  const channelBuckets = known(channels)?.map((row) => row.bucket) ?? [];
  const sawLoads = Boolean(known(loads)?.length);
  const listed = rememberJobs(before, checkJobs(jobs, before, { channelBuckets, sawLoads, user }));
  const opened = await openLedgers(check, listed, asOf);
  const answers: FileAnswers = {
    asOf,
    user,
    query,
    loads: checkLoads(loads, known(record) ?? []),
    errors: known(errors) ?? [],
    // These only add detail to other findings, so their absence is not blindness.
    messages: known(messages) ?? [],
    extent: totals,
    resumedAt,
  };
  const [counts] = known(totals) ?? [];
  const recorded = await readRecord(check, session, opened, {
    ...answers,
    record,
    loads: known(answers.loads) ?? [],
    keptFrom: keptFrom({ asOf, earliestAt: counts?.earliestAt }),
  });
  return {
    taken: { before, opened, recorded, recordRead: readStatusOf(record) },
    answers,
    views: {
      channels: readStatusOf(channels),
      loadErrors: readStatusOf(errors),
      runningByHand: known(running),
      formerJobs: formerJobsIn(known(record) ?? [], opened.jobs),
      counts,
    },
    askedAt: readFailureOf(jobs)?.transient ? before.databasesAskedAt : (await databases).askedAt,
  };
}

export async function readJobsAndFiles(
  check: CheckContext,
  look: SqlLook,
  before: AutoCopyState,
): Promise<AutoCopyState> {
  const { session } = look;
  const { taken, answers, views, askedAt } = await readFirstRound(check, look, before);
  const { state, ...ofFiles } = await compareLogsWithS3(check, session, taken, answers);
  const loadViews: LoadViews = { ...ofFiles, ...views };
  return { ...state, loadViews, databasesAskedAt: session.answered ? askedAt : before.databasesAskedAt };
}
