// What a restore has done to each job.

import { commandFor } from '../../../core/command-line.ts';
import { SECOND_MS } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import { isOpenFailure, type Result } from '../../../restore/result.ts';
import { verifyIntegration, withIntegration } from '../../integrations/restore.ts';
import { vanished } from '../../interface/restore-context.ts';
import type { JobFacts } from '../jobs/job.ts';
import { differ } from '../jobs/job-versions.ts';
import { type AutoCopyRestoreContext, watchedJobs } from '../state/state.ts';
import { formerJobAsDependent, jobAsDependent, resultsToTell } from './jobs.ts';
import { droppedSinceSnapshot, reverted, versionAt } from './reverted-jobs.ts';
import { verifyFiles } from './verify-files.ts';

/** Whether the snapshot's definition won over the one in force at the restore's start, and has not been mended. */
function jobRevert(inquiry: AutoCopyRestoreContext, job: Dated<JobFacts>): Result | undefined {
  const { restore, memory } = inquiry;
  const { startedAt, snapshot, jobsSeenAt = Infinity } = restore;
  const versions = memory.jobs.versions.filter((each) => each.name === job.name);

  const { knownSince = Infinity } = memory.jobs;
  const before = versionAt(versions, startedAt);
  // What changed after the first look is somebody's own doing, as is the loss of a version that the snapshot has.
  const changedAt = job.goneAt ?? job.firstSeenAt;
  if (changedAt < startedAt || changedAt > jobsSeenAt || (before && before.firstSeenAt <= (snapshot?.at ?? 0))) {
    return undefined;
  }
  if (job.goneAt !== undefined) return before && reverted('past', job.name, 'gone', before);
  if (before) return differ(before, job) ? reverted('past', job.name, 'changed', before, job) : undefined;
  const isNew = snapshot !== undefined && knownSince <= snapshot.at && !versionAt(versions, snapshot.at);
  return knownSince < startedAt + SECOND_MS && !isNew ? reverted('past', job.name, 'back', undefined, job) : undefined;
}

/** The jobs that an earlier restore reverted, and that neither the latest one nor anybody has changed since. */
export function stillReverted(inquiry: AutoCopyRestoreContext, before: Result[], fresh: Result[]): Result[] {
  const [watched, { startedAt }] = [watchedJobs(inquiry.memory, inquiry), inquiry.restore];
  const isRevert = (each: Result) => each.reason === 'job-reverted' && isOpenFailure(each);
  return before.filter(isRevert).filter(({ subject, foundAt = Infinity }) => {
    const job = watched.feeds.find(({ name }) => name === subject.name);
    const isRetired = watched.retired.some(({ name }) => name === subject.name);
    const isJudgedAnew = fresh.some((each) => isRevert(each) && each.subject.name === subject.name);
    // One that only Redshift's record knew of does not come back by ageing out of it.
    return !isJudgedAnew && (!job || (foundAt < startedAt && (job.goneAt ?? job.firstSeenAt) <= foundAt)) && !isRetired;
  });
}

const recoverCommands = (inquiry: AutoCopyRestoreContext, { name }: { name: string }) => [
  commandFor(inquiry, 'recover', name),
];

function verifyJob(inquiry: AutoCopyRestoreContext, job: Dated<JobFacts>): Result[] {
  const dependent = jobAsDependent(inquiry, job, recoverCommands(inquiry, job));
  const [{ subject }, { startedAt, results }] = [dependent, inquiry.restore];
  const [cause, revert] = [verifyIntegration(inquiry, dependent), jobRevert(inquiry, job)];
  if (job.goneAt === undefined)
    return withIntegration(resultsToTell(cause, revert, verifyFiles(inquiry, subject)), dependent);
  if (!revert && job.goneAt <= startedAt) return [];
  // To accept that the job is gone is not to accept that its table lacks files.
  const isAccepted = results?.some((each) => each.subject.name === job.name && each.acknowledgedAt);
  const owed = isAccepted ? verifyFiles(inquiry, subject).filter((each) => each.verdict === 'fail') : [];
  return withIntegration([cause ?? revert ?? vanished(subject), ...owed], dependent);
}

export function verifyJobs(inquiry: AutoCopyRestoreContext): Result[] {
  const takenAway = droppedSinceSnapshot(inquiry)
    .filter((job) => !job.isInSnapshot)
    .flatMap((job) => {
      const dependent = formerJobAsDependent(inquiry, job, recoverCommands(inquiry, job));
      return withIntegration([verifyIntegration(inquiry, dependent) ?? reverted('past', job.name, 'gone')], dependent);
    });
  return [...watchedJobs(inquiry.memory, inquiry).feeds.flatMap((job) => verifyJob(inquiry, job)), ...takenAway];
}
