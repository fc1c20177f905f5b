// What a restore would do to each job.

import type { Dated } from '../../../core/versions.ts';
import type { Result } from '../../../restore/result.ts';
import { predictIntegration, withIntegration } from '../../integrations/restore.ts';
import type { JobFacts } from '../jobs/job.ts';
import { differ } from '../jobs/job-versions.ts';
import { accountOf } from '../state/job-files.ts';
import { type AutoCopyRestoreContext, watchedJobs } from '../state/state.ts';
import { formerJobAsDependent, jobAsDependent, resultsToTell } from './jobs.ts';
import { predictFiles } from './predict-files.ts';
import { droppedSinceSnapshot, reverted, versionAt } from './reverted-jobs.ts';

/** Jobs are read only now and then, so a version first seen after the snapshot may yet be older than it. */
function predictRevert(inquiry: AutoCopyRestoreContext, job: Dated<JobFacts>): Result | undefined {
  const [{ memory }, snapshotAt] = [inquiry, inquiry.restore.snapshot?.at];
  if (snapshotAt === undefined) return undefined;
  const versions = memory.jobs.versions.filter((each) => each.name === job.name);
  const then = versionAt(versions, snapshotAt);
  if (job.goneAt !== undefined) return then && reverted('planned', job.name, 'back', undefined, then);
  if (then) return differ(job, then) ? reverted('planned', job.name, 'changed', job, then) : undefined;
  const { files } = accountOf(memory, job.name);
  const loadedByThen = files.some(({ loads = [] }) => loads.some(({ at, byHand }) => !byHand && at <= snapshotAt));
  const watchedByThen = (memory.jobs.knownSince ?? Infinity) <= snapshotAt;
  return watchedByThen && !loadedByThen ? reverted('planned', job.name, 'gone', job) : undefined;
}

function predictJob(inquiry: AutoCopyRestoreContext, job: Dated<JobFacts>): Result[] {
  const dependent = jobAsDependent(inquiry, job);
  const [cause, revert] = [predictIntegration(inquiry, dependent), predictRevert(inquiry, job)];
  if (job.goneAt !== undefined) return revert ? withIntegration([cause ?? revert], dependent) : [];
  return withIntegration(resultsToTell(cause, revert, [predictFiles(inquiry, dependent.subject)]), dependent);
}

export function predictJobs(inquiry: AutoCopyRestoreContext): Result[] {
  const comingBack = droppedSinceSnapshot(inquiry)
    .filter((job) => job.isInSnapshot)
    .flatMap((job) => {
      const dependent = formerJobAsDependent(inquiry, job);
      return withIntegration(
        [predictIntegration(inquiry, dependent) ?? reverted('planned', job.name, 'back')],
        dependent,
      );
    });
  return [...watchedJobs(inquiry.memory, inquiry).feeds.flatMap((job) => predictJob(inquiry, job)), ...comingBack];
}
