import type { Memory } from '../../../check/state.ts';
import type { JobFacts } from '../../../core/facts.ts';
import type { Subject } from '../../../core/finding.ts';
import { groupBy } from '../../../core/group-by.ts';
import { isWhole } from '../../../core/reading.ts';
import { earliest, type Instant, latest, SECOND_MS } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import type { FormerJob } from '../../../restore/restore.ts';
import { isOpenFailure, type Result, result } from '../../../restore/result.ts';
import type { Scene } from '../../interface/context.ts';
import type { Inquiry } from '../../interface/restore-context.ts';
import type { RecordRow } from '../files/record.ts';
import { definitionOf, differ } from '../jobs/job-versions.ts';
import { accountOf } from '../state/job-files.ts';

type Job = Dated<JobFacts>;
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

function reverted({ planned }: Inquiry, name: string, change: Change, before?: JobFacts, after?: JobFacts): Result {
  const subject: Subject = { kind: 'copy-job', name };
  return result('job-reverted', subject, {
    summary: WORDING[change][planned ? 'planned' : 'past'],
    evidence: { change, before: definitionOf(before), after: definitionOf(after) },
    nextStep: WORDING[change].nextStep,
  });
}

/** The version last seen by then. CloudTrail cuts its times to the second. */
function versionAt(versions: Job[], time: Instant): Job | undefined {
  return versions.findLast((each) => each.firstSeenAt < time + SECOND_MS && (each.goneAt ?? Infinity) > time);
}

/** Jobs are read only now and then, so a version first seen after the snapshot may yet be older than it. */
function predictRevert(inquiry: Inquiry, job: Job, versions: Job[], snapshotAt: Instant): Result | undefined {
  const { memory } = inquiry;
  const then = versionAt(versions, snapshotAt);
  if (job.goneAt !== undefined) return then && reverted(inquiry, job.name, 'back', undefined, then);
  if (then) return differ(job, then) ? reverted(inquiry, job.name, 'changed', job, then) : undefined;
  const { files } = accountOf(memory, job.name);
  const loadedByThen = files.some(({ loads = [] }) => loads.some(({ at, byHand }) => !byHand && at <= snapshotAt));
  const watchedByThen = (memory.jobs.knownSince ?? Infinity) <= snapshotAt;
  return watchedByThen && !loadedByThen ? reverted(inquiry, job.name, 'gone', job) : undefined;
}

/** Whether the snapshot's definition won over the one in force at the restore's start, and has not been mended. */
export function jobRevert(inquiry: Inquiry, job: Job): Result | undefined {
  const { restore, memory, planned } = inquiry;
  const { startedAt, snapshot, jobsSeenAt = Infinity } = restore;
  const versions = memory.jobs.versions.filter((each) => each.name === job.name);
  if (planned) return snapshot && predictRevert(inquiry, job, versions, snapshot.at);

  const { knownSince = Infinity } = memory.jobs;
  const before = versionAt(versions, startedAt);
  // What changed after the first look is somebody's own doing, as is the loss of a version that the snapshot has.
  const changedAt = job.goneAt ?? job.firstSeenAt;
  if (changedAt < startedAt || changedAt > jobsSeenAt || (before && before.firstSeenAt <= (snapshot?.at ?? 0))) {
    return undefined;
  }
  if (job.goneAt !== undefined) return before && reverted(inquiry, job.name, 'gone', before);
  if (before) return differ(before, job) ? reverted(inquiry, job.name, 'changed', before, job) : undefined;
  const isNew = snapshot !== undefined && knownSince <= snapshot.at && !versionAt(versions, snapshot.at);
  return knownSince < startedAt + SECOND_MS && !isNew ? reverted(inquiry, job.name, 'back', undefined, job) : undefined;
}

export function formerJobsIn(record: RecordRow[], jobs: Memory['jobs']): FormerJob[] {
  if (!isWhole(jobs.sight)) return [];
  const defined = new Set(jobs.versions.map((job) => job.name));
  return [...groupBy(record, (row) => row.job)]
    .filter(([name]) => !defined.has(name))
    .map(([name, rows]) => ({
      name,
      bucket: rows[0].bucket,
      firstFileAt: earliest(rows.map((row) => row.firstQueuedAt)) ?? 0,
      lastFileAt: latest(rows.map((row) => row.queuedAt)) ?? 0,
    }));
}

/** A job that only Redshift's record of files still knows of. */
export function formerJobRevert(inquiry: Inquiry, { name, firstFileAt, lastFileAt }: FormerJob): Result | undefined {
  const { snapshot, startedAt } = inquiry.restore;
  if (!snapshot || lastFileAt <= snapshot.at || lastFileAt >= startedAt) return undefined;
  const inSnapshot = firstFileAt <= snapshot.at;
  if (inquiry.planned) return inSnapshot ? reverted(inquiry, name, 'back') : undefined;
  return inSnapshot ? undefined : reverted(inquiry, name, 'gone');
}

/** The jobs that an earlier restore reverted, and that neither the latest one nor anybody has changed since. */
export function stillReverted({ watched }: Scene, before: Result[], fresh: Result[], startedAt: Instant): Result[] {
  const isRevert = (each: Result) => each.reason === 'job-reverted' && isOpenFailure(each);
  return before.filter(isRevert).filter(({ subject, foundAt = Infinity }) => {
    const job = watched.jobs.find(({ name }) => name === subject.name);
    const isRetired = watched.retired.some(({ name }) => name === subject.name);
    const isJudgedAnew = fresh.some((each) => isRevert(each) && each.subject.name === subject.name);
    // One that only Redshift's record knew of does not come back by ageing out of it.
    return !isJudgedAnew && (!job || (foundAt < startedAt && (job.goneAt ?? job.firstSeenAt) <= foundAt)) && !isRetired;
  });
}
