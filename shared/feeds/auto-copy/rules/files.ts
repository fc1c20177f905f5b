import { explainLoadError, type LoadFailure } from '../../../aws-text/load-errors.ts';
import { commandFor } from '../../../core/command-line.ts';
import {
  type Assessment,
  clear,
  type FindingText,
  firing,
  inconclusive,
  notApplicable,
} from '../../../core/finding.ts';
import { groupBy } from '../../../core/group-by.ts';
import { count, nameFirst } from '../../../core/text.ts';
import { DAY_MS, describeSpan, describeTime, earliest, isoTime } from '../../../core/time.ts';
import { rewindsOf } from '../../../restore/restore.ts';
import type { TrackedFile } from '../files/file.ts';
import { filesIn } from '../files/ledger.ts';
import { loadedAgainAt } from '../files/loads.ts';
import { isUndone } from '../files/undo.ts';
import { twinFinder } from '../state/recovery.ts';
import type { AutoCopyContext } from '../state/state.ts';
import { clearOnceSettled, type JobContext } from './job-context.ts';

const FILES_NAMED = 10;
const SAME_KEY = 'Uploading the same key again loads nothing';

export function fileEvidence(files: TrackedFile[]): { files: number; firstFiles: string[] } {
  return { files: files.length, firstFiles: files.slice(0, FILES_NAMED).map((file) => file.key) };
}

export function nameFiles(files: TrackedFile[]): string {
  return nameFirst(
    files.slice(0, 2).map((file) => file.key),
    files.length,
    2,
  );
}

/** Only a stack can be told to accept something. */
export function orAccept({ stage }: AutoCopyContext): string {
  return stage ? ' If a file is not needed or has no rows, `ack` the job.' : '';
}

/** Advice to deliver a file again would double one that was only renamed. */
function ifRenamed({ jobFiles }: JobContext, files: TrackedFile[]): string {
  const twinOf = twinFinder(jobFiles.files);
  const file = files.find((each) => each.goneAt !== undefined && twinOf(each));
  if (!file) return '';
  const same = `${file.key} has the same content as ${twinOf(file)?.key}, which is loaded.`;
  return `${same} If it was only a temporary name, add it to \`ignore:\` and load nothing. Otherwise: `;
}

function describeFailure(failure: LoadFailure | undefined): string {
  if (failure?.code === undefined) return 'Redshift logged no error for it.';
  const { line, column, code } = failure;
  const place = [line && `line ${line}`, column && `column ${column}`, `error ${code}`].filter(Boolean).join(', ');
  const { meaning } = explainLoadError(failure);
  return `${place[0]?.toUpperCase()}${place.slice(1)}${meaning ? `: ${meaning}` : ''}.`;
}

function rejectedFiles(context: AutoCopyContext, job: JobContext, files: TrackedFile[]): FindingText {
  const [{ subject }, table] = [job, job.activity?.table];
  // The first file of the newest cause leads, so that a further alert tells what is new.
  const causeOf = ({ failure }: TrackedFile) => [failure?.code, failure?.column].join(' ');
  const byCause = groupBy(
    files.filter((file) => file.failure?.code !== undefined),
    causeOf,
  );
  const explained = [...byCause.values()].reverse().flat();
  const ordered = [...explained, ...files.filter((file) => file.failure?.code === undefined)];
  const { key, failure } = ordered[0] ?? {};
  const into = failure?.table ?? table;
  const others = files.length > 1 ? ` ${count(files.length - 1, 'other file')} failed too.` : '';
  return {
    since: files[0]?.stateAt ?? context.now,
    summary: `${key} was not loaded${into ? ` into ${into}` : ''}. ${describeFailure(failure)}${others}`,
    failures: {
      causes: [...byCause.keys()],
      since: Object.fromEntries([...byCause].map(([cause, [first]]) => [cause, first.stateAt])),
      newestAt: files.at(-1)?.stateAt,
    },
    evidence: {
      ...fileEvidence(ordered),
      table: into,
      errors: explained.slice(0, FILES_NAMED).map((file) => {
        const { line, column, code, queryId } = file.failure ?? {};
        const { message } = explainLoadError(file.failure);
        return { file: file.key, line, column, code, message, queryId };
      }),
    },
    nextStep:
      `${ifRenamed(job, files)}${explainLoadError(failure).fix} ${SAME_KEY}: mend the file under its key and load it with the COPY ` +
      `that \`recover\` writes${context.stage ? ', or deliver it under a new key and `ack` this one' : ''}.`,
    commands: [...explainLoadError(failure).commands, commandFor(context, 'recover', subject.name)],
  };
}

export function loadFailed(context: AutoCopyContext, job: JobContext): Assessment {
  const { subject, activity } = job;
  const files = filesIn(job.files, 'rejected');
  if (files.length > 0) return firing('load-failed', subject, rejectedFiles(context, job, files));

  const { loadViews } = context.state;
  const failure = activity?.unexplainedFailure;
  if (failure) {
    const { message, fix, commands } = explainLoadError(failure);
    return firing('load-failed', subject, {
      since: failure.at,
      summary: `The load of ${describeTime(failure.at)} ${failure.table ? `into ${failure.table} ` : ''}was aborted. ${describeFailure(failure)}`,
      evidence: { ...failure, message, at: isoTime(failure.at), lastMessage: activity.lastMessage?.text },
      nextStep: `${fix} ${SAME_KEY}.`,
      commands: [...commands, commandFor(context, 'files', subject.name)],
    });
  }
  return clearOnceSettled('load-failed', job, ['rejected'], job.logs, loadViews?.activity);
}

/** A job may or may not load a key that is put back, so a COPY by hand at once could load it twice. */
export function putBackAdvice(stallMs: number): string {
  return (
    'Put each file back under its key, from an earlier version in the bucket or from the producer. The job may load it ' +
    `by itself, so wait ${describeSpan(stallMs)}, then run \`recover\`, which writes a COPY for what is still missing.`
  );
}

export function fileLost(context: AutoCopyContext, job: JobContext): Assessment {
  const files = filesIn(job.files, 'lost');
  if (!files[0]) return clearOnceSettled('file-lost', job, ['lost'], job.logs);
  return firing('file-lost', job.subject, {
    since: files[0].stateAt,
    summary: `${count(files.length, 'file')} left S3 without being loaded: ${nameFiles(files)}.`,
    failures: { causes: [], newestAt: files.at(-1)?.stateAt },
    evidence: fileEvidence(files),
    nextStep:
      `${ifRenamed(job, files)}${putBackAdvice(job.settings.thresholds.stall)} ` +
      `Look for the lifecycle rule or clean-up that removes files before they load.${orAccept(context)}`,
    commands: [commandFor(context, 'recover', job.subject.name)],
  });
}

/** Whoever deletes the old rows of a key that no COPY can read is left with neither content. */
function ifUnreadable(files: TrackedFile[]): string {
  const gone = files.filter((file) => file.goneAt !== undefined);
  const archived = files.filter((file) => file.goneAt === undefined && file.coldClass);
  return [
    gone[0] && `Delete no rows of ${nameFiles(gone)} until the new content, which has left S3, is put back. `,
    archived[0] && `Delete no rows of ${nameFiles(archived)} until the new content, which is archived, is restored. `,
  ]
    .filter(Boolean)
    .join('');
}

export function fileOverwritten(context: AutoCopyContext, job: JobContext): Assessment {
  const files = filesIn(job.files, 'overwritten');
  if (!files[0]) return clearOnceSettled('file-overwritten', job, ['overwritten'], job.logs);
  return firing('file-overwritten', job.subject, {
    since: files[0].stateAt,
    summary: `${count(files.length, 'key')} got new content, which the job has not loaded: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep:
      `${ifUnreadable(files)}A job loads each key once, so have the producer write a new key each time. To load the new content, ` +
      `first delete the rows of the old, or a plain COPY will duplicate them.${orAccept(context)}`,
  });
}

export function rowsSkipped(context: AutoCopyContext, job: JobContext): Assessment {
  const files = job.files.filter((file) => file.skipped).sort((a, b) => (a.skipped?.at ?? 0) - (b.skipped?.at ?? 0));
  if (!files[0]?.skipped) {
    // A restore that takes the whole file out of the table brings none of its skipped rows in.
    return job.unsettled.some(isUndone)
      ? inconclusive('rows-skipped', job.subject, 'Files that a restore undid have not been loaded again.', job.logs)
      : clear('rows-skipped', job.subject, job.logs);
  }
  const rows = files.reduce((sum, file) => sum + (file.skipped?.rows ?? 0), 0);
  const where = files.some((file) => file.skipped?.inBatch)
    ? 'the files loaded with'
    : `${count(files.length, 'file')}:`;
  return firing('rows-skipped', job.subject, {
    since: files[0].skipped.at,
    summary: `A completed COPY left out ${count(rows, 'row')} of ${where} ${nameFiles(files)}.`,
    evidence: { rows, ...fileEvidence(files) },
    nextStep:
      'MAXERROR let the COPY go on without them, and SYS_LOAD_ERROR_DETAIL has their lines. Deliver those rows alone ' +
      `in a new file, since loading the whole file again would duplicate the others.${context.stage ? ' Then `ack` the job.' : ''}`,
  });
}

export function fileReloaded({ now, state }: AutoCopyContext, { subject, jobFiles }: JobContext): Assessment {
  const rewinds = rewindsOf(state.restores);
  const loaders = jobFiles.jobLedgers.flatMap(({ ledger }) => ledger.loaders);
  const freshStarts = [
    ...rewinds.map((each) => each.startedAt),
    ...loaders.flatMap((each) => each.firstQueuedAt ?? []),
  ];
  const reloadedAt = (file: TrackedFile) => (file.loads?.[1] ? loadedAgainAt(file, rewinds, freshStarts) : undefined);
  const files = jobFiles.files.filter((file) => now - (reloadedAt(file) ?? 0) < DAY_MS);
  if (!files[0]) return notApplicable('file-reloaded', subject, 'There is nothing to tell.');
  return firing('file-reloaded', subject, {
    since: earliest(files.map(reloadedAt)) ?? now,
    summary: `${count(files.length, 'key was', 'keys were')} loaded again, so rows may be duplicated: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep: "Check the job's table for duplicate rows from the earlier load.",
  });
}
