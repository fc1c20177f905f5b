import { explainLoadError } from '../aws-text/load-errors.ts';
import { type Ledger, openFiles, type TrackedFile } from '../files/ledger.ts';
import type { JobActivity, LoadFailure } from '../memory/facts.ts';
import { count, nameFirst } from '../text.ts';
import { DAY_MS, describeTime, isoTime } from '../time.ts';
import { type Assessment, clear, type FindingText, firing, notApplicable, type Subject } from './finding.ts';
import { recordSight } from './record-sight.ts';
import { commandFor, type Scene } from './scene.ts';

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

function describeFailure(failure: LoadFailure | undefined): string {
  if (failure?.code === undefined) return 'Redshift logged no error for it.';
  const { line, column, code } = failure;
  const place = [line && `line ${line}`, column && `column ${column}`, `error ${code}`].filter(Boolean).join(', ');
  const { meaning } = explainLoadError(failure);
  return `${place[0]?.toUpperCase()}${place.slice(1)}${meaning ? `: ${meaning}` : ''}.`;
}

function rejectedFiles(scene: Scene, subject: Subject, files: TrackedFile[], table?: string): FindingText {
  const explained = files.filter((file) => file.failure?.code !== undefined);
  const ordered = [...explained, ...files.filter((file) => file.failure?.code === undefined)];
  const { key, failure } = ordered[0] ?? {};
  const into = failure?.table ?? table;
  const others = files.length > 1 ? ` ${count(files.length - 1, 'other file')} failed too.` : '';
  return {
    since: files[0]?.fateAt ?? scene.now,
    summary: `${key} was not loaded${into ? ` into ${into}` : ''}. ${describeFailure(failure)}${others}`,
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
      `${explainLoadError(failure).fix} ${SAME_KEY}: mend the file under its key and load it with the COPY ` +
      'that `recover` writes, or deliver it under a new key and `ack` this one.',
    commands: [...explainLoadError(failure).commands, commandFor(scene, 'recover', subject.name)],
  };
}

export function loadFailed(scene: Scene, subject: Subject, ledger?: Ledger, activity?: JobActivity): Assessment {
  const files = openFiles(ledger, 'rejected');
  if (files.length > 0) return firing('load-failed', subject, rejectedFiles(scene, subject, files, activity?.table));

  const { sql } = scene.memory;
  const failure = activity?.unexplainedFailure;
  if (failure) {
    const { message, fix, commands } = explainLoadError(failure);
    return firing('load-failed', subject, {
      since: failure.at,
      summary: `The load of ${describeTime(failure.at)} into ${failure.table} was aborted. ${describeFailure(failure)}`,
      evidence: { ...failure, message, at: isoTime(failure.at), lastMessage: activity.lastMessage?.text },
      nextStep: `${fix} ${SAME_KEY}.`,
      commands: [...commands, commandFor(scene, 'files', subject.name)],
    });
  }
  return clear('load-failed', subject, recordSight(scene.memory, subject.name), sql?.activity);
}

export function fileLost({ memory }: Scene, subject: Subject, ledger?: Ledger): Assessment {
  const files = openFiles(ledger, 'lost');
  if (!files[0]) return clear('file-lost', subject, recordSight(memory, subject.name));
  return firing('file-lost', subject, {
    since: files[0].fateAt,
    summary: `${count(files.length, 'file')} left S3 without being loaded: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep:
      'Get the data back, from an earlier version in the bucket or from the producer, and load it with a plain COPY. ' +
      'Look for the lifecycle rule or clean-up that removes files before they load. If it is not needed, `ack` it.',
  });
}

export function fileOverwritten({ memory }: Scene, subject: Subject, ledger?: Ledger): Assessment {
  const files = openFiles(ledger, 'overwritten');
  if (!files[0]) return clear('file-overwritten', subject, recordSight(memory, subject.name));
  return firing('file-overwritten', subject, {
    since: files[0].fateAt,
    summary: `${count(files.length, 'loaded key')} got new content, which the job has not loaded: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep:
      'A job loads each key once, so have the producer write a new key each time. To load the new content, ' +
      'first delete the rows of the old, or a plain COPY will duplicate them. If it is not needed, `ack` it.',
  });
}

export function fileReloaded({ now }: Scene, subject: Subject, ledger?: Ledger): Assessment {
  const files = ledger?.files.filter((file) => now - (file.loaded?.secondContentAt ?? 0) < DAY_MS) ?? [];
  if (!files[0]) return notApplicable('file-reloaded', subject, 'There is nothing to tell.');
  return firing('file-reloaded', subject, {
    since: files[0].loaded?.secondContentAt ?? now,
    summary: `${count(files.length, 'overwritten key')} loaded again, so rows may be duplicated: ${nameFiles(files)}.`,
    evidence: fileEvidence(files),
    nextStep: "Check the job's table for duplicate rows from the key's earlier content.",
  });
}
