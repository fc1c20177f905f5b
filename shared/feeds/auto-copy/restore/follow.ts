// Keeps a restore's verdict on a job up to date from check to check, and picks what an inventory saves.

import type { Acknowledgement } from '../../../core/operator-actions.ts';
import { isWhole } from '../../../core/reading.ts';
import { type Instant, latest, MINUTE_MS } from '../../../core/time.ts';
import { currentRestore, type Restore, withRestore } from '../../../restore/restore.ts';
import type { Reason, RestoreResult } from '../../../restore/result.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import { applyAcknowledgement } from '../files/operator-actions.ts';
import { isUndone } from '../files/undo.ts';
import { filesOfJob } from '../state/job-files.ts';
import type { AutoCopyState } from '../state/state.ts';
import { watchedLedgers, withLedgers } from '../state/watched-ledgers.ts';
import { backlogOf } from './backlog.ts';

const LOAD_TIME_MS = 2 * MINUTE_MS;

export function hasNewDelivery(state: AutoCopyState, { subject }: RestoreResult, now: Instant): boolean {
  return filesOfJob(state, subject.name).files.some(
    (file) => file.state === 'pending' && now - file.arrivedAt >= LOAD_TIME_MS,
  );
}

/** Accepts the files that a failed verdict named. Accepting a broken integration accepts no file. */
export function acceptFiles(
  scope: CheckScope,
  state: AutoCopyState,
  { results = [], startedAt }: Restore,
  ack: Acknowledgement,
): AutoCopyState {
  const shown = results.filter(({ foundAt = Infinity }) => foundAt <= ack.through);
  if (shown.length === 0) return state;
  const accepted = watchedLedgers(scope, state).map((each) => {
    const has = (reason: Reason) => shown.some((one) => one.reason === reason && one.subject.name === each.job.name);
    const { lost, outstanding } = backlogOf(each.ledger.files, startedAt, each.rules, ack.through);
    const named = new Set([...(has('files-lost') ? lost : []), ...(has('not-caught-up') ? outstanding : [])]);
    return { ...each, ledger: applyAcknowledgement(each.ledger, each.rules, ack.through, (file) => named.has(file)) };
  });
  return withLedgers(state, accepted);
}

export function lacksFiles(state: AutoCopyState, { subject, unaccounted }: RestoreResult): boolean {
  const { files, jobLedgers } = filesOfJob(state, subject.name);
  // The files that the failure named may be among those that lost state has forgotten.
  const mayBeForgotten = unaccounted && jobLedgers.some(({ ledger }) => ledger.forgottenThrough !== undefined);
  const isAccepted = currentRestore(state)?.unaccounted?.[subject.name] === 'accepted';
  return (mayBeForgotten && !isAccepted) || files.some((file) => isUndone(file) && !file.acknowledged);
}

/** Records the first whole reading of the jobs after a restore. A later change to a job is not blamed on the restore. */
export function withJobsSeen(state: AutoCopyState, restore: Restore, now: Instant): AutoCopyState {
  return isWhole(state.jobs.lastRead)
    ? withRestore(state, restore, { definitionsReadAt: restore.definitionsReadAt ?? now })
    : state;
}

/** The files in scope. Some keys are left out, so the listing is dropped: with it, those keys would look new. */
export function inventoryOfJobs({ jobs, historyMark, ledgers, coverage }: AutoCopyState): Partial<AutoCopyState> {
  return {
    jobs,
    historyMark,
    ledgers: ledgers.map(({ files, shards, forgottenThrough, ...ledger }) => ({
      ...ledger,
      files: files.filter((file) => file.state !== 'out-of-scope'),
      shards: [],
      forgottenThrough: latest([forgottenThrough, ...shards.map((shard) => shard.newestAt)]),
    })),
    coverage: Object.fromEntries(Object.entries(coverage).map(([id, { listing: _, ...read }]) => [id, read])),
  };
}
