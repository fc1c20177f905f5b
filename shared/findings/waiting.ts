import { bareJobName, type JobSettings } from '../config/settings.ts';
import { type Ledger, openFiles, type TrackedFile } from '../files/ledger.ts';
import type { JobActivity, JobFacts } from '../memory/facts.ts';
import { count, quoteIdentifier } from '../text.ts';
import { describeSpan, HOUR_MS, type Instant, SECOND_MS } from '../time.ts';
import { fileEvidence, nameFiles } from './files.ts';
import { type Assessment, clear, firing, inconclusive, type Subject, unknown } from './finding.ts';
import { recordSight } from './record-sight.ts';
import { commandFor, type Scene } from './scene.ts';

/** A COPY that has run for longer than this is itself the stall. */
const LONGEST_LOAD_MS = 6 * HOUR_MS;

export interface JobScene {
  job: JobFacts;
  subject: Subject;
  settings: JobSettings;
  ledger?: Ledger;
  activity?: JobActivity;
}

/** Whether a running COPY may be loading the file, or be what the file is queued behind. */
function isAccountedFor(file: TrackedFile, { activity, ledger, settings }: JobScene, asOf: Instant): boolean {
  return (activity?.running ?? []).some(({ startedAt, source = '', files = 1 }) => {
    if (asOf - startedAt > LONGEST_LOAD_MS) return false;
    if (source.endsWith(`/${file.key}`)) return true;
    if (file.fate !== 'queued') return false;
    const overtaken = (activity?.lastCompletedAt ?? 0) > file.fateAt + settings.thresholds.stall;
    const startedFirst = startedAt <= file.fateAt + SECOND_MS;
    const loadsAnother =
      files === 1 && ledger?.files.some((other) => source.endsWith(`/${other.key}`) && other.fateAt > file.fateAt);
    return startedFirst || (!overtaken && !loadsAnother);
  });
}

/** Ages are measured at the time of Redshift's record, so old facts raise nothing by ageing. */
function waitingTooLong({ memory }: Scene, job: JobScene): TrackedFile[] {
  const asOf = memory.recordAsOf[job.subject.name] ?? 0;
  if (job.settings.mode === 'manual') return [];
  return openFiles(job.ledger, 'unseen', 'queued').filter((file) => asOf - file.fateAt > job.settings.thresholds.stall);
}

function overdueFiles(scene: Scene, job: JobScene): TrackedFile[] {
  const asOf = scene.memory.recordAsOf[job.subject.name] ?? 0;
  return waitingTooLong(scene, job).filter((file) => !isAccountedFor(file, job, asOf));
}

const STAGES = {
  unseen: {
    where: 'in S3, unseen by Redshift',
    nextStep: (bucket: string) =>
      `Check the notification configuration of the bucket ${bucket}: Terraform and CDK can overwrite the integration's ` +
      'entry. Files that arrived meanwhile are not picked up, so load them with the COPY that `recover` writes.',
  },
  queued: {
    where: "in Redshift's queue",
    nextStep: () =>
      "Look in SYS_COPY_JOB_INFO for a problem with the job's role, and for a lock on its table. " +
      'COPY JOB RUN may start it again. Do not load queued files by hand: the job will load them too.',
  },
};

export function jobStalled(scene: Scene, job: JobScene): Assessment {
  const { subject, ledger, activity, settings } = job;
  const recordAsOf = scene.memory.recordAsOf[subject.name] ?? 0;
  const files = overdueFiles(scene, job);
  if (!files[0]) {
    const record = recordSight(scene.memory, subject.name);
    const notYet = (why: string) => inconclusive('job-stalled', subject, why, record);
    if (openFiles(ledger, 'lost').length > 0) return notYet('A file has left S3 unloaded, which is no recovery.');
    if (waitingTooLong(scene, job).length > 0) return notYet('A COPY is still running.');
    return clear('job-stalled', subject, record);
  }
  if (recordAsOf - (scene.resumedAt ?? 0) <= settings.thresholds.stall) {
    return unknown('job-stalled', subject, 'Files are waiting, and the warehouse has only just resumed.');
  }
  const stage = files[0].fate === 'queued' ? 'queued' : 'unseen';
  const unseen = files.filter((file) => file.fate === 'unseen').length;
  const waited = describeSpan(recordAsOf - files[0].fateAt);
  const where =
    unseen > 0 && unseen < files.length ? `, ${unseen} of them unseen by Redshift` : ` ${STAGES[stage].where}`;
  const run = `COPY JOB RUN ${quoteIdentifier(bareJobName(subject.name))};`;
  return firing('job-stalled', subject, {
    since: files[0].fateAt + settings.thresholds.stall,
    summary: `${count(files.length, 'file has', 'files have')} waited up to ${waited}${where}: ${nameFiles(files)}.`,
    evidence: {
      stage,
      ...fileEvidence(files),
      unseen,
      queued: files.length - unseen,
      lastMessage: activity?.lastMessage?.text,
    },
    nextStep: STAGES[stage].nextStep(ledger?.location?.bucket ?? ''),
    commands: [
      ...(unseen < files.length ? [run] : []),
      ...(unseen > 0 ? [commandFor(scene, 'recover', subject.name)] : []),
    ],
  });
}

/** What piled up while a job was off gets the usual time to load before it is a stall. */
function backlogOfPause(scene: Scene, job: JobScene, onSince: Instant): Assessment {
  const { subject, settings } = job;
  const { jobs, recordAsOf } = scene.memory;
  const wasOff = jobs.versions.some((each) => each.name === subject.name && each.goneAt === onSince && !each.auto);
  const lately = (recordAsOf[subject.name] ?? 0) - onSince <= settings.thresholds.stall;
  const files = wasOff && lately ? overdueFiles(scene, job) : [];
  if (!files[0]) return clear('job-paused', subject, jobs.sight);
  return firing('job-paused', subject, {
    since: files[0].fateAt,
    summary: `The job is AUTO ON again, and ${count(files.length, 'file is', 'files are')} still waiting: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep: `Nothing yet. Files that have not loaded within ${describeSpan(settings.thresholds.stall)} are a stall.`,
  });
}

/** `since` is when the job was first seen as it now is. */
export function jobPaused(scene: Scene, job: JobScene, since: Instant): Assessment {
  const { subject } = job;
  if (job.job.auto === undefined) return unknown('job-paused', subject, "The job's definition was not read.");
  if (job.job.auto) return backlogOfPause(scene, job, since);
  const files = overdueFiles(scene, job);
  const waiting = files[0]
    ? `${count(files.length, 'file is', 'files are')} waiting: ${nameFiles(files)}`
    : 'no file is waiting';
  return firing('job-paused', subject, {
    severity: files[0] ? 'warning' : 'info',
    since: files[0]?.fateAt ?? since,
    summary: `The job is AUTO OFF, and ${waiting}.`,
    evidence: fileEvidence(files),
    nextStep:
      'Turn it on, then see with `files` whether the waiting files load, which AWS does not promise. ' +
      'If the job is run by hand, set `mode: manual`.',
    commands: [`COPY JOB ALTER ${quoteIdentifier(bareJobName(subject.name))} AUTO ON;`],
  });
}
