// What predicting a restore and verifying one both need to know of a job. This folder has auto-copy's rules for restores.

import { jobSettings } from '../../../config/settings.ts';
import type { Subject } from '../../../core/finding.ts';
import type { Seen } from '../../../core/reading.ts';
import type { Dated } from '../../../core/versions.ts';
import type { RestoreResult } from '../../../restore/result.ts';
import type { Rewind } from '../../../restore/rewinds.ts';
import type { Dependent } from '../../integrations/restore.ts';
import { notSeen, snapshotUnknown } from '../../interface/restore-context.ts';
import { watchedIntegrations } from '../../interface/watched.ts';
import type { FileRules, TrackedFile } from '../files/file.ts';
import { fileRules } from '../files/rules.ts';
import type { FormerJob, JobFacts } from '../jobs/job.ts';
import { integrationOf, whyOrphaned } from '../rules/jobs.ts';
import { filesOfJob, filesReadStatus, type JobFiles, logsReadAt } from '../state/job-files.ts';
import type { AutoCopyRestoreContext } from '../state/state.ts';

/** A verdict is stored and shown whole. `files` lists the rest. */
const FILES_LISTED = 100;

export function verdictEvidence(files: TrackedFile[]): { files: number; firstFiles: string[] } {
  return { files: files.length, firstFiles: files.slice(0, FILES_LISTED).map((file) => file.key) };
}

const RECREATE_JOB =
  'then drop the job and create it again. Files since the snapshot are not picked up: load them with the COPY that `recover` writes.';

/** `commands` follow the advice to create its integration again. */
export function jobAsDependent(context: AutoCopyRestoreContext, job: Dated<JobFacts>, commands?: string[]): Dependent {
  const ledger = filesOfJob(context.state, job.name).current?.ledger;
  return {
    subject: { kind: 'copy-job', name: job.name },
    integration: integrationOf(context, job, ledger),
    orphaned: (job.goneAt === undefined && whyOrphaned(context, { job, ledger })) || undefined,
    afterwards: { advice: RECREATE_JOB, commands },
  };
}

export function formerJobAsDependent(
  { state, operatorActions }: AutoCopyRestoreContext,
  job: FormerJob,
  commands?: string[],
): Dependent {
  return {
    subject: { kind: 'copy-job', name: job.name },
    integration: watchedIntegrations(state, operatorActions).feeds.find(
      ({ bucket }) => bucket && bucket === job.bucket,
    ),
    afterwards: { advice: RECREATE_JOB, commands },
  };
}

/** For a job that is there: what is wrong with its integration, else with its definition, and with its files. */
export function resultsToTell(
  cause: RestoreResult | undefined,
  revert: RestoreResult | undefined,
  ofFiles: RestoreResult[],
): RestoreResult[] {
  // A broken integration explains why nothing loads, but not why a file has left S3.
  if (cause) return [cause, ...ofFiles.filter((each) => each.reason === 'files-lost')];
  return revert
    ? [revert, ...ofFiles.filter((each) => each.verdict === 'fail' || each.reason === 'catching-up')]
    : ofFiles;
}

/** The job's files as the latest look left them. A result in their place if those, or the snapshot's time, are not known. */
export function filesToJudge(
  context: AutoCopyRestoreContext,
  subject: Subject,
): { jobFiles: JobFiles; rewind: Rewind; rules: FileRules; lastRead: Seen } | RestoreResult {
  const { state, restore, settings } = context;
  const { snapshot, startedAt } = restore;
  if (!snapshot) return { ...snapshotUnknown(context, subject), unaccounted: true };
  const jobFiles = filesOfJob(state, subject.name);
  const lastRead = filesReadStatus(state, jobFiles);
  const refusal = jobFiles.jobLedgers
    .map(({ coverage }) => coverage.listing?.lastRead)
    .find((each) => each?.state === 'blind');
  if (refusal || lastRead?.state !== 'seen' || logsReadAt(jobFiles) !== state.sql?.asOf) {
    return notSeen(context, subject, refusal, state.jobs.lastRead, lastRead);
  }
  const rules = fileRules(jobSettings(settings, subject.name), jobFiles.current?.ledger.location?.prefix);
  return { jobFiles, rewind: { snapshotAt: snapshot.at, startedAt }, rules, lastRead };
}
