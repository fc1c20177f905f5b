// Auto-copy: a COPY JOB that loads each new object under a prefix in S3, and the files that its table is owed.

import type { Evidence } from '../../core/finding.ts';
import { isWhole, known, type ReadStatus } from '../../core/reading.ts';
import { present } from '../../core/versions.ts';
import type { CheckContext } from '../interface/check-context.ts';
import type { FeedKind } from '../interface/feed-kind.ts';
import { pathOf } from './jobs/target.ts';
import { archiveSettled } from './read/archive.ts';
import { awaitedJobs } from './read/await-files.ts';
import { autoCopyDoctor } from './read/doctor.ts';
import { listFiles } from './read/list-files.ts';
import { readJobsAndFiles } from './read/look.ts';
import { openLedgers } from './read/open-ledgers.ts';
import { listingPermissions } from './read/permissions.ts';
import { acceptFiles, hasNewDelivery, inventoryOfJobs, lacksFiles, withJobsSeen } from './restore/follow.ts';
import { watchedUntil } from './restore/load-evidence.ts';
import { predictJobs } from './restore/predict.ts';
import { followUnaccounted } from './restore/unaccounted.ts';
import { stillReverted, verifyJobs } from './restore/verify.ts';
import { assessJobs } from './rules/jobs.ts';
import { calibrate } from './rules/load-counts.ts';
import { needsLoadCounts, suspectJobs } from './rules/suspicions.ts';
import { tallyJobs } from './rules/tally.ts';
import { withLedgersAssigned } from './state/assign-ledgers.ts';
import { lateUploads } from './state/late-uploads.ts';
import { isBetweenDeliveries } from './state/listing-progress.ts';
import { withMendings } from './state/mendings.ts';
import { type AutoCopyState, isFromS3, watchedJobs } from './state/state.ts';
import { withVolumesJudged } from './state/volume.ts';

const nowIn = ({ aws }: CheckContext) => aws.runtime.now();

function viewsRead({ jobs, loadViews }: AutoCopyState): (ReadStatus | undefined)[] {
  // With no job seen and none expected, the views of loads have nothing to hide.
  if (!loadViews || (present(jobs).length === 0 && isWhole(jobs.lastRead))) return [];
  return [
    loadViews.channels,
    loadViews.fileRecord,
    loadViews.activity,
    loadViews.loadErrors,
    loadViews.completedLoadsRead,
  ];
}

export const autoCopy: FeedKind<AutoCopyState> = {
  title: 'auto-copy',
  empty: { jobs: { versions: [] }, coverage: {}, ledgers: [] },
  permissions: listingPermissions,

  readFree(check, state) {
    const now = nowIn(check);
    return listFiles(check, withLedgersAssigned(check, state, now), now, (each) => !isBetweenDeliveries(each, now));
  },
  needsLoadCounts,
  prepare: openLedgers,
  suspect: suspectJobs,

  readSql: async (check, look, state) => withMendings(await readJobsAndFiles(check, look, state), state),
  secondLook: lateUploads,
  noteAnswer: ({ state: { sqlBudget, loadViews }, metrics }) => ({
    sqlBudget: { ...sqlBudget, loadsCounted: calibrate(sqlBudget.loadsCounted, loadViews?.counts, known(metrics)) },
  }),
  tally: tallyJobs,
  finish: (check, state) =>
    archiveSettled(check, withVolumesJudged(check, followUnaccounted(check, state, nowIn(check)))),

  tablesFilled({ jobs, ledgers }) {
    const names = new Set(present(jobs).map(({ name }) => name));
    return ledgers.flatMap(({ job, table, closedAt }) =>
      table && closedAt === undefined && names.has(job) ? pathOf(table) : [],
    );
  },
  shardsInUse: ({ ledgers }) => ledgers.flatMap(({ shards }) => shards.map(({ name }) => name)),
  watched: watchedJobs,
  assess: assessJobs,
  listRead: ({ jobs }) => jobs.lastRead,
  withListUnread: ({ jobs }, lastRead) => ({ jobs: { ...jobs, lastRead } }),
  viewsRead,
  evidenceFor({ jobs, loadViews }) {
    const evidence: Evidence = [jobs.lastRead, loadViews?.fileRecord, loadViews?.activity];
    return { 'load-failed': evidence, 'job-stalled': evidence };
  },

  integration: {
    carries: isFromS3,
    afterRecreating: 'Then create its jobs again, and load the files that arrived meanwhile with `recover`.',
  },
  restore: {
    predict: predictJobs,
    verify: verifyJobs,
    inventory: inventoryOfJobs,
    watchedUntil,
    read: async (check, state, restore) => withJobsSeen(state, restore, nowIn(check)),
    accept: acceptFiles,
    stillFailing: stillReverted,
    lacksData: lacksFiles,
    hasNewDelivery,
  },
  landings: async (_, context, request) => awaitedJobs(context, request),
  doctor: autoCopyDoctor,
};
