// What a restore has done to each job.

import { commandFor } from '../../../core/command-line.ts';
import { SECOND_MS } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import { isOpenFailure, type RestoreResult } from '../../../restore/result.ts';
import { verifyIntegration, withIntegration } from '../../integrations/restore.ts';
import { vanished } from '../../interface/restore-context.ts';
import type { JobFacts } from '../jobs/job.ts';
import { differ } from '../jobs/job-versions.ts';
import { type AutoCopyRestoreContext, watchedJobs } from '../state/state.ts';
import { formerJobAsDependent, jobAsDependent, resultsToTell } from './jobs.ts';
import { droppedSinceSnapshot, reverted, versionAt } from './reverted-jobs.ts';
import { verifyFiles } from './verify-files.ts';

/** Whether the snapshot's definition won over the one in force at the restore's start, and has not been mended. */
function jobRevert(context: AutoCopyRestoreContext, job: Dated<JobFacts>): RestoreResult | undefined {
  const { restore, state } = context;
  const { startedAt, snapshot, definitionsReadAt = Infinity } = restore;
  const versions = state.jobs.versions.filter((each) => each.name === job.name);

  const { knownSince = Infinity } = state.jobs;
  const before = versionAt(versions, startedAt);
  // The restore is not to blame for a change after the first look, or for the loss of a version that the snapshot has.
  const changedAt = job.goneAt ?? job.firstSeenAt;
  if (changedAt < startedAt || changedAt > definitionsReadAt || (before && before.firstSeenAt <= (snapshot?.at ?? 0))) {
    return undefined;
  }
  if (job.goneAt !== undefined) return before && reverted('past', job.name, 'gone', before);
  if (before) return differ(before, job) ? reverted('past', job.name, 'changed', before, job) : undefined;
  const isNew = snapshot !== undefined && knownSince <= snapshot.at && !versionAt(versions, snapshot.at);
  return knownSince < startedAt + SECOND_MS && !isNew ? reverted('past', job.name, 'back', undefined, job) : undefined;
}

/** The jobs that an earlier restore reverted, and that neither the latest one nor anybody has changed since. */
export function stillReverted(
  context: AutoCopyRestoreContext,
  before: RestoreResult[],
  fresh: RestoreResult[],
): RestoreResult[] {
  const [watched, { startedAt }] = [watchedJobs(context.state, context), context.restore];
  const isRevert = (each: RestoreResult) => each.reason === 'job-reverted' && isOpenFailure(each);
  return before.filter(isRevert).filter(({ subject, foundAt = Infinity }) => {
    const job = watched.feeds.find(({ name }) => name === subject.name);
    const isRetired = watched.retired.some(({ name }) => name === subject.name);
    const isJudgedAnew = fresh.some((each) => isRevert(each) && each.subject.name === subject.name);
    // A job known only from SYS_COPY_JOB_DETAIL is still missing when its rows there have aged out.
    return !isJudgedAnew && (!job || (foundAt < startedAt && (job.goneAt ?? job.firstSeenAt) <= foundAt)) && !isRetired;
  });
}

const recoverCommands = (context: AutoCopyRestoreContext, { name }: { name: string }) => [
  commandFor(context, 'recover', name),
];

function verifyJob(context: AutoCopyRestoreContext, job: Dated<JobFacts>): RestoreResult[] {
  const dependent = jobAsDependent(context, job, recoverCommands(context, job));
  const [{ subject }, { startedAt, results }] = [dependent, context.restore];
  const [cause, revert] = [verifyIntegration(context, dependent), jobRevert(context, job)];
  if (job.goneAt === undefined)
    return withIntegration(resultsToTell(cause, revert, verifyFiles(context, subject)), dependent);
  if (!revert && job.goneAt <= startedAt) return [];
  // Acknowledging that the job is gone does not acknowledge the files that its table lacks.
  const isAccepted = results?.some((each) => each.subject.name === job.name && each.acknowledgedAt);
  const owed = isAccepted ? verifyFiles(context, subject).filter((each) => each.verdict === 'fail') : [];
  return withIntegration([cause ?? revert ?? vanished(subject), ...owed], dependent);
}

export function verifyJobs(context: AutoCopyRestoreContext): RestoreResult[] {
  const takenAway = droppedSinceSnapshot(context)
    .filter((job) => !job.isInSnapshot)
    .flatMap((job) => {
      const dependent = formerJobAsDependent(context, job, recoverCommands(context, job));
      return withIntegration([verifyIntegration(context, dependent) ?? reverted('past', job.name, 'gone')], dependent);
    });
  return [...watchedJobs(context.state, context).feeds.flatMap((job) => verifyJob(context, job)), ...takenAway];
}
