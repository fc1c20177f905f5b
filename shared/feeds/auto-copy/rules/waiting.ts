import { commandFor } from '../../../core/command-line.ts';
import {
  type Assessment,
  clear,
  type Finding,
  firing,
  inconclusive,
  notApplicable,
  unknown,
  withMending,
} from '../../../core/finding.ts';
import { groupBy } from '../../../core/group-by.ts';
import { bareJobName } from '../../../core/job-name.ts';
import { LONGEST_UNVERIFIED_MS } from '../../../core/limits.ts';
import { readFailureOf } from '../../../core/reading.ts';
import { count, quoteIdentifierIfNeeded } from '../../../core/text.ts';
import { describeSpan, HOUR_MS, type Instant, latest, MINUTE_MS, SECOND_MS } from '../../../core/time.ts';
import { currentRestore } from '../../../restore/restore.ts';
import { hasUnreadRows, unreadUntil } from '../files/coverage.ts';
import type { TrackedFile } from '../files/file.ts';
import { filesIn } from '../files/ledger.ts';
import { isForVerdict } from '../files/undo.ts';
import type { AutoCopyContext } from '../state/state.ts';
import { restoreAnswersFor } from '../state/verdict.ts';
import { fileEvidence, nameFiles, orAccept } from './files.ts';
import { clearOnceSettled, type JobContext, lastMendedAt } from './job-context.ts';

/** A COPY that has run for longer than this is itself the stall. */
export const LONGEST_LOAD_MS = 6 * HOUR_MS;

/** A job that has rejected a file this lately is still working through its queue. */
const BETWEEN_LOADS_MS = 5 * MINUTE_MS;

/** The waiting files that a running COPY may be loading, or that are queued behind one. */
function accountedFor(waiting: TrackedFile[], { activity, jobFiles, settings, readAt }: JobContext): Set<TrackedFile> {
  const running = activity?.running.filter(({ startedAt }) => readAt - startedAt <= LONGEST_LOAD_MS) ?? [];
  // Only a load of one file shows where in the queue the job is.
  const { lastAborted } = activity ?? {};
  if (lastAborted?.files === 1 && readAt - lastAborted.startedAt <= BETWEEN_LOADS_MS) running.push(lastAborted);
  const found = running.flatMap(({ startedAt, source = '', files = 1 }) => {
    const isSource = (file: TrackedFile) => source.endsWith(`/${file.key}`);
    const loading = files === 1 ? jobFiles.files.find(isSource) : undefined;
    const queuedAt = (loading?.state === 'rejected' ? loading.arrivedAt : loading?.stateAt) ?? 0;
    const rejected = jobFiles.files.find(({ failure }) => failure?.at === startedAt);
    return waiting.filter((file) => {
      if (file.state !== 'queued') return isSource(file);
      // A job may load good files ahead of bad ones, so a later load overtakes nothing while it is rejecting this file's fellows.
      const dueAt = file.stateAt + settings.thresholds.stall;
      const overtaken = (activity?.lastCompletedAt ?? 0) > dueAt && (rejected?.arrivedAt ?? Infinity) > dueAt;
      const startedFirst = startedAt <= file.stateAt + SECOND_MS;
      return isSource(file) || startedFirst || (!overtaken && queuedAt <= file.stateAt);
    });
  });
  return new Set(found);
}

function waitingTooLong({ files, jobFiles, settings, readAt }: JobContext): TrackedFile[] {
  if (settings.mode === 'manual') return [];
  // While a limit defers rows, those of queued files are not read again.
  const isBehind = jobFiles.jobLedgers.some(({ coverage }) => hasUnreadRows(coverage));
  const waiting = isBehind ? filesIn(files, 'unseen') : filesIn(files, 'unseen', 'queued');
  return waiting.filter((file) => readAt - file.stateAt > settings.thresholds.stall);
}

function overdueFiles(job: JobContext): TrackedFile[] {
  const waiting = waitingTooLong(job);
  const excused = accountedFor(waiting, job);
  return waiting.filter((file) => !excused.has(file));
}

/** A file that an earlier look found waiting may since have been loaded, by a COPY among the rows that a limit deferred. */
function withoutPerhapsLoaded(files: TrackedFile[], { jobFiles }: JobContext): TrackedFile[] {
  const inDoubt = new Set(
    jobFiles.jobLedgers.flatMap(({ files: own, coverage: { history } }) =>
      history?.unread ? own.filter((file) => file.arrivedAt <= unreadUntil(history)) : [],
    ),
  );
  return files.filter((file) => !inDoubt.has(file));
}

const WHY_UNSEEN = {
  undone: () => 'A restore undid their loads, and the job has not loaded them again.',
  beforeJob: () => 'The job was created again, and a new job does not load what was in S3 before it.',
  whileOff: () => 'Files that arrive while a job is AUTO OFF may not be picked up.',
  noEvent: (bucket: string) =>
    `Check the notification configuration of the bucket ${bucket}: Terraform and CDK can overwrite the integration's ` +
    'entry. Files that arrived meanwhile are not picked up.',
};

/** Makes a look-up of why Redshift has not seen a file. */
function reasonFinder({ state }: AutoCopyContext, { job, jobFiles, ledger }: JobContext) {
  const hasPredecessor = jobFiles.jobLedgers.length > 1 || (ledger?.loaders.length ?? 0) > 1;
  const createdBy = Math.min(ledger?.loaders.at(-1)?.firstQueuedAt ?? Infinity, job.bornAt ?? job.firstSeenAt);
  const versions = state.jobs.versions.filter(({ name }) => name === job.name);
  // The job was turned off at some time after the last look that showed the version before.
  const pauses = versions.flatMap(({ auto, goneAt = Infinity }, at) =>
    auto === false ? { from: versions[at - 1]?.lastSeenAt ?? 0, goneAt } : [],
  );
  function whyUnseen({ arrivedAt, undoneAt }: TrackedFile): keyof typeof WHY_UNSEEN {
    if (undoneAt !== undefined) return 'undone';
    if (hasPredecessor && arrivedAt < createdBy) return 'beforeJob';
    return pauses.some(({ from, goneAt }) => from < arrivedAt && arrivedAt < goneAt) ? 'whileOff' : 'noEvent';
  }
  return whyUnseen;
}

function adviceOnUnseen(context: AutoCopyContext, reasons: (keyof typeof WHY_UNSEEN)[], bucket: string): string {
  const why = reasons.map((each) => WHY_UNSEEN[each](bucket)).join(' ');
  return `${why} Load them with the COPY that \`recover\` writes.${orAccept(context)}`;
}

/** It is not known whether COPY JOB takes a quoted name. */
const jobInSql = ({ subject }: JobContext) => quoteIdentifierIfNeeded(bareJobName(subject.name));

const adviceOnQueued = (database: string) =>
  "Look in SYS_COPY_JOB_INFO for a problem with the job's role, and for a lock on its table. " +
  `COPY JOB RUN, in the database ${database}, may start it again. Do not load queued files by hand: the job will load them too.`;

function notStalled({ now }: AutoCopyContext, job: JobContext): Assessment {
  const { subject, unsettled, files, allFiles } = job;
  if (files.length < unsettled.length) {
    const owed = count(unsettled.filter(isForVerdict).length, 'file');
    return unknown('job-stalled', subject, `The restore has left the table without ${owed}. See its verdict.`);
  }
  // What the last look found on its way has not been seen to arrive either.
  const isStale = now - job.readAt > LONGEST_UNVERIFIED_MS;
  const pending = isStale ? filesIn(files, 'pending', 'unseen', 'queued') : filesIn(files, 'pending');
  if (pending[0] && now - pending[0].stateAt > LONGEST_UNVERIFIED_MS) {
    const waited = describeSpan(now - pending[0].stateAt);
    return unknown(
      'job-stalled',
      subject,
      `${count(pending.length, 'file has', 'files have')} gone unverified, for up to ${waited}. \`check\` looks now.`,
    );
  }
  if (waitingTooLong(job).length > 0) return inconclusive('job-stalled', subject, 'A COPY is still running.', allFiles);
  return clearOnceSettled('job-stalled', job, ['unseen', 'queued'], allFiles);
}

/**
 * One missed file stays open for as long as nobody loads it, and must not hide a later stop. A lost event and a stuck
 * queue are two causes, and a job that has loaded and then stopped again is news.
 */
function troublesOf(
  job: JobContext,
  files: TrackedFile[],
  whyUnseen: ReturnType<typeof reasonFinder>,
): Pick<Finding, 'failures' | 'members'> {
  // A file that a new job, a pause or a restore has left behind is part of the trouble that is known.
  const fresh = files.filter((file) => !file.was && (file.state === 'queued' || whyUnseen(file) === 'noEvent'));
  const oldest = [...groupBy(fresh, ({ state }) => state)].map(([state, [{ stateAt }]]) => [state, stateAt] as const);
  const since = Object.fromEntries(oldest.map(([state, at]) => [state, at + job.settings.thresholds.stall]));
  const lastLoadAt = job.activity?.lastCompletedAt;
  const hasStopped = fresh.some(({ arrivedAt }) => arrivedAt > (lastLoadAt ?? 0));
  const members = lastLoadAt === undefined ? undefined : hasStopped ? [String(lastLoadAt)] : [];
  const lastArrivalAt = latest(fresh.map(({ arrivedAt }) => arrivedAt));
  return { failures: { causes: Object.keys(since), since, lastArrivalAt }, members };
}

export function jobStalled(context: AutoCopyContext, job: JobContext): Assessment {
  const { subject, activity, settings, readAt } = job;
  if (settings.mode === 'manual') return notApplicable('job-stalled', subject, 'The job is run by hand.');
  const overdue = overdueFiles(job);
  if (!overdue[0]) return notStalled(context, job);
  const files = withoutPerhapsLoaded(overdue, job);
  if (!files[0]) return unknown('job-stalled', subject, 'Files were waiting, and not all loads since have been read.');
  if (readAt - (context.resumedAt ?? 0) <= settings.thresholds.stall) {
    return unknown('job-stalled', subject, 'Files are waiting, and the warehouse has only just resumed.');
  }
  const stage = files[0].state;
  const unseen = files.filter((file) => file.state === 'unseen');
  const queued = files.length - unseen.length;
  const waited = describeSpan(readAt - files[0].stateAt);
  const inOnePlace = queued > 0 ? " in Redshift's queue" : ' in S3, unseen by Redshift';
  const where = unseen.length > 0 && queued > 0 ? `, ${unseen.length} of them unseen by Redshift` : inOnePlace;
  const number = `${readFailureOf(job.allFiles) ? 'At least ' : ''}${count(files.length, 'file has', 'files have')}`;
  const whyUnseen = reasonFinder(context, job);
  const [reasons, bucket] = [[...new Set(unseen.map(whyUnseen))], job.ledger?.location?.bucket ?? ''];
  const lacksEvents = queued === 0 && reasons.every((each) => each === 'noEvent');
  return firing('job-stalled', subject, {
    sharedCause: lacksEvents ? `have files in the bucket ${bucket} that Redshift never heard of` : undefined,
    since: files[0].stateAt + settings.thresholds.stall,
    summary: `${number} waited up to ${waited}${where}: ${nameFiles(files)}.`,
    evidence: {
      stage,
      ...fileEvidence(files),
      unseen: unseen.length,
      queued,
      lastMessage: activity?.lastMessage?.text,
    },
    ...troublesOf(job, files, whyUnseen),
    nextStep: [
      ...(queued > 0 ? [adviceOnQueued(job.job.database)] : []),
      ...(unseen.length > 0 ? [adviceOnUnseen(context, reasons, bucket)] : []),
    ].join(' As for the unseen files: '),
    commands: [
      ...(queued > 0 ? [`COPY JOB RUN ${jobInSql(job)};`] : []),
      ...(unseen.length > 0 ? [commandFor(context, 'recover', subject.name)] : []),
    ],
  });
}

/** What piled up while a job was off gets the usual time to load before it is a stall. */
function backlogOfPause(context: AutoCopyContext, job: JobContext, onSince: Instant): Assessment {
  const { subject, settings } = job;
  const { jobs } = context.state;
  const off = jobs.versions.find((each) => each.name === subject.name && each.goneAt === onSince && !each.auto);
  // Looks may be hours apart, and a load since the job was last seen off shows that it was on before this one.
  const loadedAt = job.activity?.lastCompletedAt ?? 0;
  const onBy = off && loadedAt > off.lastSeenAt ? Math.min(loadedAt, onSince) : onSince;
  const lately = job.readAt - onBy <= settings.thresholds.stall;
  const files = off && lately ? overdueFiles(job) : [];
  // A stall would take over from here, but a restore's verdict keeps that from being told.
  const restore = currentRestore(context.state);
  const isRestoring = restore && !restore.results;
  const offUntil = jobs.versions.findLast((each) => each.name === subject.name && each.auto === false)?.goneAt ?? 0;
  const isOwed = job.unsettled.some(
    ({ arrivedAt, state, acknowledged }) => arrivedAt < offUntil && state !== 'rejected' && !acknowledged,
  );
  // Nor does the pause end while it is in doubt whether its backlog has loaded or become a stall.
  const isInDoubt = offUntil > 0 && !files[0] && ['unknown', 'inconclusive'].includes(jobStalled(context, job).state);
  if (isInDoubt || (isOwed && (isRestoring || restoreAnswersFor(context.state, subject.name)))) {
    const why = 'The job is AUTO ON again, and not all its files are known to have loaded.';
    return inconclusive('job-paused', subject, why, jobs.lastRead);
  }
  if (!files[0])
    return withMending(clear('job-paused', subject, jobs.lastRead), { at: lastMendedAt(job, ['unseen', 'queued']) });
  return firing('job-paused', subject, {
    since: files[0].stateAt,
    summary: `The job is AUTO ON again, and ${count(files.length, 'file is', 'files are')} still waiting: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep: `Nothing yet. Files that have not loaded within ${describeSpan(settings.thresholds.stall)} are a stall.`,
  });
}

export function jobPaused(context: AutoCopyContext, job: JobContext): Assessment {
  const { subject } = job;
  const since = job.job.firstSeenAt;
  if (job.job.auto === undefined) return unknown('job-paused', subject, "The job's definition was not read.");
  if (job.job.auto) return backlogOfPause(context, job, since);
  if (job.settings.mode === 'manual') {
    const text = { summary: 'The job is AUTO OFF, and is run by hand.', evidence: {}, nextStep: 'Nothing.' };
    return firing('job-paused', subject, { ...text, severity: 'info', since });
  }
  const files = overdueFiles(job);
  if (files[0] && job.logs?.state !== 'seen' && job.readAt < since) {
    return unknown('job-paused', subject, 'The job is AUTO OFF, and whether its files are still waiting was not read.');
  }
  const waiting = files[0]
    ? `${count(files.length, 'file is', 'files are')} waiting: ${nameFiles(files)}`
    : 'no file is waiting';
  return firing('job-paused', subject, {
    severity: files[0] ? 'warning' : 'info',
    since: files[0]?.stateAt ?? since,
    summary: `The job is AUTO OFF, and ${waiting}.`,
    evidence: fileEvidence(files),
    nextStep:
      `Turn it on, in the database ${job.job.database}. Then see with \`files\` whether the waiting files load, which AWS does not promise. ` +
      'If the job is run by hand, set `mode: manual`.',
    commands: [`COPY JOB ALTER ${jobInSql(job)} AUTO ON;`],
  });
}
