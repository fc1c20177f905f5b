import { type JobSettings, jobSettings } from '../../../config/settings.ts';
import type { Code } from '../../../core/catalogue.ts';
import {
  type Assessment,
  clear,
  type Evidence,
  inconclusive,
  notApplicable,
  type Subject,
  withMending,
} from '../../../core/finding.ts';
import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import { isWhole, known, type ReadStatus } from '../../../core/reading.ts';
import { type Instant, latest, MINUTE_MS } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import type { JobActivity } from '../files/activity.ts';
import { type FileState, isSettled, type TrackedFile } from '../files/file.ts';
import type { Ledger } from '../files/ledger.ts';
import { isForVerdict } from '../files/undo.ts';
import type { JobFacts } from '../jobs/job.ts';
import { filesOfJob, filesReadStatus, type JobFiles, logsReadAt, logsReadStatus } from '../state/job-files.ts';
import { type AutoCopyContext, watchedJobs } from '../state/state.ts';
import { restoreAnswersFor } from '../state/verdict.ts';
import type { RhythmContext } from './rhythm.ts';

const LONGEST_CHECK_MS = 5 * MINUTE_MS;

/** All that the rules are given about one job. */
export interface JobContext {
  job: Dated<JobFacts>;
  subject: Subject;
  settings: JobSettings;
  jobFiles: JobFiles;
  /** That of its present prefix and table. */
  ledger?: Ledger;
  /** The files of which something is still expected, and those of them that a restore's verdict does not speak for. */
  unsettled: TrackedFile[];
  files: TrackedFile[];
  /** The unsettled files that it had inherited, and that another job answers for again. */
  handedBack: TrackedFile[];
  activity?: JobActivity;
  rhythm: RhythmContext;
  /** Ages are measured at the time that Redshift's logs were read, so old facts raise nothing by ageing. */
  readAt: Instant;
  logs?: ReadStatus;
  /** The logs and the prefix together. */
  allFiles?: ReadStatus;
}

export function jobContextOf(
  { state, settings: all, operatorActions }: AutoCopyContext,
  job: Dated<JobFacts>,
): JobContext {
  const subject: Subject = { kind: 'copy-job', name: job.name };
  const [jobFiles, settings] = [filesOfJob(state, job.name), jobSettings(all, job.name)];
  const unsettled = jobFiles.files.filter((file) => !isSettled(file, { manual: settings.mode === 'manual' }));
  const isWatched = (other: string) =>
    watchedJobs(state, { settings: all, operatorActions }).feeds.some(({ name }) => name === other);
  const handedBack = state.ledgers
    .filter((each) => each.formerHeir === job.name && each.job !== job.name && isWatched(each.job))
    .flatMap(({ files }) => files.filter((file) => !isSettled(file, { manual: false })));
  return {
    job,
    subject,
    settings,
    jobFiles,
    ledger: jobFiles.current?.ledger,
    unsettled,
    handedBack,
    files: restoreAnswersFor(state, job.name) ? unsettled.filter((file) => !isForVerdict(file)) : unsettled,
    activity: known(state.loadViews?.activity)?.find((each) => each.job === job.name),
    rhythm: { current: jobFiles.current, settings, acceptedThrough: acknowledgedThrough(operatorActions, subject) },
    readAt: logsReadAt(jobFiles) ?? 0,
    logs: logsReadStatus(state, jobFiles),
    allFiles: filesReadStatus(state, jobFiles),
  };
}

/** When a file that had been in one of these states was last loaded. */
export function lastMendedAt({ jobFiles }: JobContext, states: FileState[]): Instant | undefined {
  return latest(jobFiles.jobLedgers.flatMap(({ coverage }) => states.map((each) => coverage.mendedAt?.[each])));
}

/** A finding about files in these states is over only when each has been loaded or accepted, whatever else befell it. */
export function clearOnceSettled(code: Code, job: JobContext, states: FileState[], ...evidence: Evidence): Assessment {
  const shown = new Set(job.files);
  const isOwed = (file: TrackedFile) =>
    !file.acknowledged &&
    [...(file.was ?? []), ...(shown.has(file) ? [] : [file.state])].some((each) => states.includes(each));
  if (job.unsettled.some(isOwed) || job.handedBack.some(isOwed)) {
    return inconclusive(code, job.subject, 'A file that it was about is not known to have been loaded.', ...evidence);
  }
  const isJustExcluded = ({ state, excluded }: TrackedFile) =>
    state === 'out-of-scope' &&
    excluded &&
    states.includes(excluded.state) &&
    job.readAt - excluded.at < LONGEST_CHECK_MS;
  if (evidence.every(isWhole) && job.jobFiles.files.some(isJustExcluded)) {
    return notApplicable(code, job.subject, 'The configuration now leaves its files out.');
  }
  return withMending(clear(code, job.subject, ...evidence), { at: lastMendedAt(job, states) });
}
