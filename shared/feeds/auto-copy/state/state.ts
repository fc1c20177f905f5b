// What is remembered of auto-copy, and how a reading changes it. Nothing in this folder reads anything.

import { homeDatabase } from '../../../config/settings.ts';
import type { IntegrationFacts } from '../../../core/facts.ts';
import { sameSubject } from '../../../core/finding.ts';
import { isJobNamed } from '../../../core/job-name.ts';
import type { Reading, ReadStatus } from '../../../core/reading.ts';
import type { Instant } from '../../../core/time.ts';
import { type Dated, newestVersions, present, track, type Versions } from '../../../core/versions.ts';
import { rewindsOf } from '../../../restore/restore.ts';
import { undoneBy } from '../../../restore/rewinds.ts';
import type { RuleContext } from '../../interface/context.ts';
import type { RestoreContext } from '../../interface/restore-context.ts';
import type { CommonState } from '../../interface/state.ts';
import { sortWatched, type Watched, type WatchRules } from '../../interface/watched.ts';
import type { JobActivity } from '../files/activity.ts';
import type { Coverage } from '../files/coverage.ts';
import type { HistoryMark } from '../files/history-breaks.ts';
import type { Ledger } from '../files/ledger.ts';
import type { FormerJob, JobFacts } from '../jobs/job.ts';
import { rereadJobs } from '../jobs/job-versions.ts';

/** What the latest look found, beyond the list of jobs and the ledgers. */
export interface LoadViews {
  channels: ReadStatus;
  fileRecord: ReadStatus;
  loadErrors: ReadStatus;
  /** The completed loads of each file. Missing when there was no prefix to ask about. */
  completedLoadsRead?: ReadStatus;
  /** The tables into which a COPY by hand is running. Only an audit asks. */
  runningByHand?: RunningCopy[];
  activity: Reading<JobActivity[]>;
  formerJobs?: FormerJob[];
  /** The loads of a recent span, to hold against AWS's count of them. */
  counts?: { jobLoads: number; manualLoads: number };
}

export interface AutoCopyState extends CommonState {
  jobs: Versions<JobFacts>;
  loadViews?: LoadViews;
  historyMark?: HistoryMark;
  /** When each database was last asked for its jobs. */
  databasesAskedAt?: Record<string, Instant>;
  /** By the id of its ledger. */
  coverage: Record<string, Coverage>;
  /** A ledger that did not change keeps its identity from one check to the next. */
  ledgers: Ledger[];
}

export type AutoCopyContext = RuleContext<AutoCopyState>;
export type AutoCopyRestoreContext = RestoreContext<AutoCopyState>;

export const isFromS3 = ({ source }: IntegrationFacts): boolean => source === 's3';

export function watchedJobs(state: AutoCopyState, { settings, operatorActions }: WatchRules): Watched<Dated<JobFacts>> {
  // AUTO OFF before the DROP makes a new version of a job, but not a new job. A restore can undo a DROP that no look saw.
  function watchedAnewAt({ name, bornAt, firstSeenAt, lastSeenAt }: Dated<JobFacts>): Instant {
    const retiredAt = operatorActions.retirements.find(({ subject }) =>
      sameSubject(subject, { kind: 'copy-job', name }),
    )?.at;
    const restoredAt = retiredAt && undoneBy(retiredAt, rewindsOf(state.restores))?.startedAt;
    return restoredAt && restoredAt < lastSeenAt ? restoredAt : (bornAt ?? firstSeenAt);
  }
  const seen = newestVersions(state.jobs);
  const database = homeDatabase(settings, state.warehouse);
  const unseen = Object.keys(settings.jobs)
    .filter((key) => !seen.some(({ name }) => isJobNamed(name, key)))
    .map((key) => (key.includes('/') ? key : `${database}/${key}`));
  return sortWatched('copy-job', operatorActions, { seen, unseen, bornAt: watchedAnewAt });
}

export interface RunningCopy {
  database: string;
  table: string;
  startedAt: Instant;
}

function jobVersion(job: JobFacts): string {
  return JSON.stringify([job.name, job.id, job.auto, job.location, job.target, job.options, job.digests]);
}

export function rememberJobs(stored: AutoCopyState, reading: Reading<JobFacts[]>): AutoCopyState {
  const state = { ...stored, jobs: rereadJobs(stored.jobs, reading.state === 'seen' ? reading.value : []) };
  if (reading.state === 'blind') return { ...state, jobs: track(state.jobs, reading, jobVersion) };
  // A job seen only by its channel has not changed its definition.
  const known = new Map(present(state.jobs).map((each) => [each.name, each]));
  const value = reading.value.map((each) => (each.id === undefined ? { ...known.get(each.name), ...each } : each));
  return { ...state, jobs: track(state.jobs, { ...reading, value }, jobVersion) };
}
