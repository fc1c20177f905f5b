// What a restore would do to each job.

import type { Dated } from '../../../core/versions.ts';
import type { RestoreResult } from '../../../restore/result.ts';
import { predictIntegration, withIntegration } from '../../integrations/restore.ts';
import type { JobFacts } from '../jobs/job.ts';
import { differ } from '../jobs/job-versions.ts';
import { filesOfJob } from '../state/job-files.ts';
import { type AutoCopyRestoreContext, watchedJobs } from '../state/state.ts';
import { formerJobAsDependent, jobAsDependent, resultsToTell } from './jobs.ts';
import { predictFiles } from './predict-files.ts';
import { droppedSinceSnapshot, reverted, versionAt } from './reverted-jobs.ts';

/** Jobs are read only now and then, so a version first seen after the snapshot may yet be older than it. */
function predictRevert(context: AutoCopyRestoreContext, job: Dated<JobFacts>): RestoreResult | undefined {
  const [{ state }, snapshotAt] = [context, context.restore.snapshot?.at];
  if (snapshotAt === undefined) return undefined;
  const versions = state.jobs.versions.filter((each) => each.name === job.name);
  const then = versionAt(versions, snapshotAt);
  if (job.goneAt !== undefined) return then && reverted('planned', job.name, 'back', undefined, then);
  if (then) return differ(job, then) ? reverted('planned', job.name, 'changed', job, then) : undefined;
  const { files } = filesOfJob(state, job.name);
  const loadedByThen = files.some(({ loads = [] }) => loads.some(({ at, byHand }) => !byHand && at <= snapshotAt));
  const watchedByThen = (state.jobs.knownSince ?? Infinity) <= snapshotAt;
  return watchedByThen && !loadedByThen ? reverted('planned', job.name, 'gone', job) : undefined;
}

function predictJob(context: AutoCopyRestoreContext, job: Dated<JobFacts>): RestoreResult[] {
  const dependent = jobAsDependent(context, job);
  const [cause, revert] = [predictIntegration(context, dependent), predictRevert(context, job)];
  if (job.goneAt !== undefined) return revert ? withIntegration([cause ?? revert], dependent) : [];
  return withIntegration(resultsToTell(cause, revert, [predictFiles(context, dependent.subject)]), dependent);
}

export function predictJobs(context: AutoCopyRestoreContext): RestoreResult[] {
  const comingBack = droppedSinceSnapshot(context)
    .filter((job) => job.isInSnapshot)
    .flatMap((job) => {
      const dependent = formerJobAsDependent(context, job);
      return withIntegration(
        [predictIntegration(context, dependent) ?? reverted('planned', job.name, 'back')],
        dependent,
      );
    });
  return [...watchedJobs(context.state, context).feeds.flatMap((job) => predictJob(context, job)), ...comingBack];
}
