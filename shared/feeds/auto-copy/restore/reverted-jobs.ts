import type { Subject } from '../../../core/finding.ts';
import { type Instant, SECOND_MS } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import { type RestoreResult, result } from '../../../restore/result.ts';
import type { FormerJob, JobFacts } from '../jobs/job.ts';
import { definitionOf } from '../jobs/job-versions.ts';
import type { AutoCopyRestoreContext } from '../state/state.ts';

type Change = 'gone' | 'back' | 'changed';

const WORDING: Record<Change, { past: string; planned: string; nextStep: string }> = {
  gone: {
    past: 'The job is gone, as the snapshot does not have it.',
    planned: 'The job was created after the snapshot, so it would be gone.',
    nextStep: 'Create the job again after the restore, and load the files since the snapshot with `recover`.',
  },
  back: {
    past: 'The job was not there before the restore, and the snapshot has brought it back.',
    planned: 'The job was dropped after the snapshot, so it would come back.',
    nextStep: 'Drop the job again after the restore, and check its table for rows that it should not have loaded.',
  },
  changed: {
    past: "The job has gone back to the snapshot's definition.",
    planned: "The job was changed after the snapshot, so it would go back to the snapshot's definition.",
    nextStep: 'Make the change again after the restore.',
  },
};

export function reverted(
  tense: 'past' | 'planned',
  name: string,
  change: Change,
  before?: JobFacts,
  after?: JobFacts,
): RestoreResult {
  const subject: Subject = { kind: 'copy-job', name };
  return result('job-reverted', subject, {
    summary: WORDING[change][tense],
    evidence: { change, before: definitionOf(before), after: definitionOf(after) },
    nextStep: WORDING[change].nextStep,
  });
}

/** The version last seen by then. CloudTrail cuts its times to the second. */
export function versionAt(versions: Dated<JobFacts>[], time: Instant): Dated<JobFacts> | undefined {
  return versions.findLast((each) => each.firstSeenAt < time + SECOND_MS && (each.goneAt ?? Infinity) > time);
}

/** The jobs that only Redshift's record still knows of, and that had files after the snapshot. */
export function droppedSinceSnapshot({
  state,
  restore: { snapshot, startedAt },
}: AutoCopyRestoreContext): (FormerJob & { isInSnapshot: boolean })[] {
  if (!snapshot) return [];
  return (state.loadViews?.formerJobs ?? [])
    .filter(({ lastFileAt }) => snapshot.at < lastFileAt && lastFileAt < startedAt)
    .map((job) => ({ ...job, isInSnapshot: job.firstFileAt <= snapshot.at }));
}
