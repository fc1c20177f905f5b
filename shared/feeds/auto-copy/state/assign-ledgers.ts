// Brings the ledgers into line with the jobs, the configuration and the acknowledgements.

import { jobSettings } from '../../../config/settings.ts';
import { groupBy } from '../../../core/group-by.ts';
import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import type { Instant } from '../../../core/time.ts';
import { newestVersions, SNAPSHOTS_KEPT_MS } from '../../../core/versions.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import type { WatchRules } from '../../interface/watched.ts';
import type { TrackedFile } from '../files/file.ts';
import type { Ledger } from '../files/ledger.ts';
import { applyAcknowledgement, applyRules } from '../files/operator-actions.ts';
import { assignLedgers, type PlacedJob } from '../files/succession.ts';
import { isForVerdict } from '../files/undo.ts';
import { parseLocation } from '../jobs/copy-text.ts';
import { type AutoCopyState, watchedJobs } from './state.ts';
import { restoreAnswersFor } from './verdict.ts';
import { type WatchedLedger, watchedLedgers, withLedgers } from './watched-ledgers.ts';

function placedJobs({ settings, operatorActions }: WatchRules, state: AutoCopyState): PlacedJob[] {
  const watched = new Set(watchedJobs(state, { settings, operatorActions }).feeds.map((job) => job.name));
  const versions = groupBy(state.jobs.versions, (job) => job.name);
  return newestVersions(state.jobs).map((job) => ({
    ...job,
    location: job.location ?? parseLocation(jobSettings(settings, job.name).source ?? ''),
    isWatched: watched.has(job.name),
    nameFirstSeenAt: versions.get(job.name)?.[0].firstSeenAt ?? job.firstSeenAt,
  }));
}

export function withLedgersAssigned(scope: CheckScope, state: AutoCopyState, now: Instant): AutoCopyState {
  const jobs = placedJobs(scope, state);
  // A job that is retired and dropped may yet get a successor, or come back with a snapshot.
  const kept = new Set(
    jobs.flatMap((job) => (job.isWatched || now - (job.goneAt ?? now) < SNAPSHOTS_KEPT_MS ? job.name : [])),
  );
  const { lostAt = 0, answeredAt = 0 } = state;
  const isRebuilt = (ledger: Ledger) => lostAt > answeredAt && !state.ledgers.some(({ id }) => id === ledger.id);
  const ledgers = assignLedgers(state.ledgers, jobs, now)
    .filter((ledger) => kept.has(ledger.job))
    .map((ledger) => (isRebuilt(ledger) ? { ...ledger, forgottenThrough: lostAt } : ledger));
  const coverage = ledgers.flatMap(({ id }) => (state.coverage[id] ? [[id, state.coverage[id]]] : []));
  const assigned = { ...state, ledgers, coverage: Object.fromEntries(coverage) };
  const decided = watchedLedgers(scope, assigned).map((each) => {
    const { job, rules, ledger } = each;
    const through = acknowledgedThrough(scope.operatorActions, { kind: 'copy-job', name: job.name });
    // While a restore's verdict reports the files that it undid, acknowledging the job's own findings does not cover them.
    const shown = restoreAnswersFor(state, job.name) ? (file: TrackedFile) => !isForVerdict(file) : () => true;
    return { ...each, ledger: applyAcknowledgement(applyRules(ledger, rules, now), rules, through, shown) };
  });
  return withLedgers(assigned, decided);
}

/** Only a sweep that begins after a restore shows all that it undid. */
export function owingSweep(each: WatchedLedger, restoreAt: Instant | undefined): WatchedLedger {
  const { coverage } = each;
  const isOwed =
    restoreAt !== undefined && restoreAt > Math.max(coverage.sweepOwedSince ?? 0, coverage.listing?.sweptAsOf ?? 0);
  return isOwed ? { ...each, coverage: { ...coverage, sweepOwedSince: restoreAt } } : each;
}
