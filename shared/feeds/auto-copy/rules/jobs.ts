// Asks every question of each job. This folder has auto-copy's findings and suspicions.

import { commandFor } from '../../../core/command-line.ts';
import type { KnownIntegration } from '../../../core/facts.ts';
import { type Assessment, clear, firing, type Subject, unknown, withMending } from '../../../core/finding.ts';
import { needsGrant } from '../../../core/grant.ts';
import { isWhole, type ReadFailure, type ReadStatus, readFailureOf } from '../../../core/reading.ts';
import { count } from '../../../core/text.ts';
import type { Instant } from '../../../core/time.ts';
import { type Dated, present, readStatusOfOne } from '../../../core/versions.ts';
import { SET_UP_MS } from '../../integrations/integrations.ts';
import { cannotSee } from '../../interface/cannot-see.ts';
import type { AssessedFeed } from '../../interface/feed-kind.ts';
import { watchedIntegrations } from '../../interface/watched.ts';
import { filesIn, type Ledger } from '../files/ledger.ts';
import type { JobFacts } from '../jobs/job.ts';
import { type AutoCopyContext, isFromS3, watchedJobs } from '../state/state.ts';
import { jobDetails } from './details.ts';
import { fileEvidence, fileLost, fileOverwritten, fileReloaded, loadFailed, nameFiles, rowsSkipped } from './files.ts';
import { type JobContext, jobContextOf } from './job-context.ts';
import { sourceSilent } from './source-silent.ts';
import { filesUnverified, partlyChecked, unjudgedFiles } from './unverified.ts';
import { volumeDrop } from './volume.ts';
import { jobPaused, jobStalled } from './waiting.ts';

function bucketOf(job: JobFacts, ledger: Ledger | undefined): string | undefined {
  return job.channel?.bucket || ledger?.location?.bucket;
}

/** A warehouse has one integration for each bucket. */
export function integrationOf(
  context: AutoCopyContext,
  job: JobFacts,
  ledger?: Ledger,
): Dated<KnownIntegration> | undefined {
  const bucket = bucketOf(job, ledger);
  const fitting = watchedIntegrations(context.state, context.operatorActions).feeds.filter(
    (each) => bucket && each.bucket === bucket,
  );
  return fitting.find((each) => each.goneAt === undefined) ?? fitting[0];
}

/** Why the job gets no events, `false` if it does, or nothing if that cannot be told. */
export function whyOrphaned(
  context: AutoCopyContext,
  { job, ledger }: Pick<JobContext, 'job' | 'ledger'>,
): string | false | undefined {
  const { integrations, sql, loadViews } = context.state;
  const bucket = bucketOf(job, ledger);
  const onS3 = present(integrations).filter(isFromS3);
  const integration = onS3.find((each) => each.bucket === bucket);

  if (job.channel) {
    const { state } = job.channel;
    if (/^established$/i.test(state)) return false;
    const settingUp = integration && (sql?.asOf ?? 0) - (integration.createdAt ?? 0) < SET_UP_MS;
    if (/^pending$/i.test(state) && (settingUp || integration?.status === 'creating')) return false;
    return /^(inactive|pending)$/i.test(state) ? `Its channel from the bucket ${bucket} is ${state}` : undefined;
  }
  if (!isWhole(integrations.lastRead)) return undefined;
  if (bucket && !integration) return `No integration connects the bucket ${bucket} to this warehouse`;
  const othersSeen = isWhole(loadViews?.channels) && present(context.state.jobs).some((each) => each.channel);
  if (!bucket && (onS3.length === 0 || (othersSeen && sql?.user?.seesAll))) return 'It has no S3 event integration';
  const recreated = integration && ledger?.lastRecordAt && (integration.createdAt ?? 0) > ledger.lastRecordAt;
  return recreated && isWhole(loadViews?.channels)
    ? `It is not attached to the new integration of ${bucket}`
    : undefined;
}

/** A job that was made again existed, and got events, by the time that it first took up a file. */
function firstQueuedAt({ job, ledger }: JobContext): Instant | undefined {
  return ledger?.loaders.find(({ id }) => id === job.id)?.firstQueuedAt;
}

function jobOrphaned(
  context: AutoCopyContext,
  job: JobContext,
  why: ReturnType<typeof whyOrphaned>,
  lastRead?: ReadStatus,
): Assessment {
  const { subject, ledger } = job;
  if (why === undefined) return unknown('job-orphaned', subject, 'Its channel was not seen.');
  if (why === false) return withMending(clear('job-orphaned', subject, lastRead), { overBy: firstQueuedAt(job) });
  const [waiting, bucket] = [filesIn(job.files, 'unseen', 'queued'), bucketOf(job.job, ledger)];
  const files = waiting[0] ? ` ${count(waiting.length, 'file is', 'files are')} waiting: ${nameFiles(waiting)}.` : '';
  return firing('job-orphaned', subject, {
    since: waiting[0]?.stateAt ?? context.state.sql?.asOf ?? context.now,
    summary: `${why}, so the job loads nothing.${files}`,
    sharedCause: bucket && `get no events from the bucket ${bucket}, and so load nothing`,
    evidence: { bucket, channel: job.job.channel, files: waiting.length },
    nextStep:
      'Create the S3 event integration again, then drop the job and create it again. ' +
      'Files that arrived meanwhile are not picked up, so then load them with the COPY that `recover` writes.',
    commands: [commandFor(context, 'recover', subject.name)],
  });
}

function jobReadFailures(
  { state }: AutoCopyContext,
  { job, jobFiles }: JobContext,
  orphanKnown: boolean,
): ReadFailure[] {
  const found = jobFiles.jobLedgers.map(({ coverage }) => readFailureOf(coverage.listing?.lastRead));
  if (!orphanKnown && job.channel) {
    found.push({ cause: `Its channel has the unknown state "${job.channel.state}".`, cure: SEE_FOR_YOURSELF });
  } else if (!orphanKnown && isWhole(state.loadViews?.channels) && isWhole(state.integrations.lastRead)) {
    found.push(needsGrant('SVV_COPY_JOB_INTEGRATIONS has no row for the job, so whether it gets events is not known.'));
  }
  return found.filter((each) => each !== undefined);
}

const SEE_FOR_YOURSELF = 'See in SVV_COPY_JOB_INTEGRATIONS and the console whether the integration is delivering.';

function jobMissing(context: AutoCopyContext, subject: Subject, dropped?: JobContext): Assessment {
  const [gone, owed] = [dropped?.job, filesIn(dropped?.files, 'unseen', 'queued', 'rejected', 'lost')];
  const files = owed[0] ? ` Its table lacks ${count(owed.length, 'file')}: ${nameFiles(owed)}.` : '';
  if (!gone && !isWhole(context.state.jobs.lastRead))
    return unknown('job-missing', subject, 'The jobs were not all seen.');
  return firing('job-missing', subject, {
    since: gone?.goneAt ?? context.state.jobs.knownSince ?? context.now,
    summary: gone
      ? `The job was dropped, or a restore took it away.${files}`
      : 'The configuration names this job, and it was not found.',
    evidence: { location: gone?.location, target: gone?.target, ...(owed[0] && fileEvidence(owed)) },
    nextStep: gone
      ? 'Create it again, then run `recover`, which looks at once and finds the files that arrived meanwhile. If it was meant to go, `retire` it.'
      : 'Create it, or correct its name in the configuration. A job in another database is written `database/job`.',
  });
}

function assessJob(context: AutoCopyContext, own: JobContext): Assessment[] {
  const { job, subject } = own;
  if (job.goneAt !== undefined) return [jobMissing(context, subject, own)];
  const orphaned = whyOrphaned(context, own);
  const lastRead = readStatusOfOne(context.state.jobs, job);
  const failures = [
    ...jobReadFailures(context, own, orphaned !== undefined),
    ...unjudgedFiles(context, own, Boolean(orphaned)),
  ];
  return [
    withMending(clear('job-missing', subject, lastRead), { at: job.createdAt, overBy: firstQueuedAt(own) }),
    jobOrphaned(context, own, orphaned, lastRead),
    jobPaused(context, own),
    loadFailed(context, own),
    jobStalled(context, own),
    fileLost(context, own),
    fileOverwritten(context, own),
    filesUnverified(context, own),
    rowsSkipped(context, own),
    fileReloaded(context, own),
    sourceSilent(context, own),
    volumeDrop(context, own),
    cannotSee(context, subject, failures),
    partlyChecked(context, own),
  ];
}

export function assessJobs(context: AutoCopyContext): AssessedFeed[] {
  const kind = 'copy-job';
  const { feeds, expected } = watchedJobs(context.state, context);
  const found = feeds.map((job): AssessedFeed => {
    const own = jobContextOf(context, job);
    const integration = integrationOf(context, job, own.ledger)?.name;
    return { kind, name: job.name, integration, ...jobDetails(context, own), assessments: assessJob(context, own) };
  });
  return [
    ...found,
    ...expected.map(
      (subject): AssessedFeed => ({ kind, name: subject.name, assessments: [jobMissing(context, subject)] }),
    ),
  ];
}
