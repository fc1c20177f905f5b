import type { LoadFailure } from '../../../aws-text/load-errors.ts';
import { DAY_MS, type Instant, latest } from '../../../core/time.ts';
import type { FileFailure } from './failures.ts';
import type { TrackedFile } from './file.ts';

/** A row of SYS_LOAD_HISTORY. */
export interface LoadRow {
  jobId: string;
  database: string;
  queryId: string;
  status: string;
  table?: string;
  startedAt: Instant;
  source?: string;
  files?: number;
}

type StartedLoad = Pick<LoadRow, 'startedAt' | 'source' | 'files'>;

/** A row of SYS_LOAD_ERROR_DETAIL. */
export type ErrorRow = LoadFailure & { jobId: string; file?: string };

/** One failure for each file that has an error, and one for each aborted load that logged none. */
export function failuresOf(loads: LoadRow[], errors: ErrorRow[]): FileFailure[] {
  const aborted = new Map(loads.filter((load) => load.status === 'aborted').map((load) => [load.queryId, load]));
  const explained = errors.map(({ jobId: _, file = '', ...failure }) => {
    // The error view cuts a long name, and the history may have it whole.
    const source = aborted.get(failure.queryId ?? '')?.source ?? '';
    return { ...failure, uri: source.startsWith(file) ? source : file };
  });
  for (const { queryId = '' } of errors) aborted.delete(queryId);
  const bare = [...aborted.values()].map(({ startedAt: at, queryId, table, source: uri = '' }) => ({
    at,
    queryId,
    table,
    uri,
  }));
  return [...explained, ...bare];
}

export function activityOf(job: string, loads: LoadRow[]): JobActivity {
  const newestFirst = loads.toSorted((a, b) => b.startedAt - a.startedAt);
  const aborted = newestFirst.find((load) => load.status === 'aborted');
  const started = ({ startedAt, source, files }: LoadRow) => ({ startedAt, source, files });
  return {
    job,
    table: newestFirst[0]?.table,
    lastAborted: aborted && started(aborted),
    lastCompletedAt: latest(loads.filter((load) => load.status === 'completed').map((load) => load.startedAt)),
    running: loads.filter((load) => load.status === 'running').map(started),
  };
}

/**
 * The newest failed load that no rejected file explains. It names no file, so it is reported until the job loads again:
 * by then each of its files has a status of its own, or is overdue.
 */
export function unexplainedFailure(
  untied: LoadFailure[],
  files: TrackedFile[],
  settledAt: Instant,
): LoadFailure | undefined {
  const hasRejectedRow = ({ at }: LoadFailure) =>
    files.some(
      ({ state, unloadedAt = 0 }) => state !== 'queued' && state !== 'unseen' && Math.abs(at - unloadedAt) < DAY_MS,
    );
  return untied.filter((each) => each.at > settledAt && !hasRejectedRow(each)).sort((a, b) => b.at - a.at)[0];
}

/** What SYS_LOAD_HISTORY and SYS_COPY_JOB_INFO hold of one job. */
export interface JobActivity {
  job: string;
  table?: string;
  lastCompletedAt?: Instant;
  running: StartedLoad[];
  lastAborted?: StartedLoad;
  /** The newest aborted load that could not be tied to a file. */
  unexplainedFailure?: LoadFailure;
  lastMessage?: { at: Instant; text: string };
}

export interface MessageRow {
  job: string;
  at: Instant;
  text: string;
}
