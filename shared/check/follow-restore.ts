import type { Acknowledgement } from '../core/operator-actions.ts';
import { isWhole } from '../core/reading.ts';
import { SURELY_KEPT_MS } from '../feeds/auto-copy/files/coverage.ts';
import { applyAcknowledgement } from '../feeds/auto-copy/files/operator-actions.ts';
import { backlogOf } from '../feeds/auto-copy/restore/backlog.ts';
import { stillReverted } from '../feeds/auto-copy/restore/reverted-jobs.ts';
import { followUnaccounted, unaccountedAfter } from '../feeds/auto-copy/restore/unaccounted.ts';
import { ledgersInHand, type Task, withLedgers } from '../feeds/interface/read-policy.ts';
import { readForRestore } from '../feeds/zero-etl/read/after-restore.ts';
import {
  canBeJudged,
  carryOver,
  conclusionOf,
  isFollowed,
  looksPerRestore,
  whyLookAtRestore,
  withDecisions,
  withUnmended,
} from '../restore/progress.ts';
import { currentRestore, type Restore, withRestore } from '../restore/restore.ts';
import { type Reason, type Result, worstFirst } from '../restore/result.ts';
import { sceneOf } from './context.ts';
import { whyNoSql } from './free-signals.ts';
import { judgeRestore } from './judge-restore.ts';
import type { Memory } from './state.ts';
import { isFeedNamed } from './watched.ts';

/** Debits a look from the restore's own budget, if one is worth taking now. */
export function planRestoreLook({ probe, settings }: Task, memory: Memory) {
  const restore = currentRestore(memory);
  if (!restore || whyNoSql(memory) || memory.warehouse?.condition === 'changing') return undefined;
  const now = probe.runtime.now();
  const reason = whyLookAtRestore(restore, memory, looksPerRestore(settings.budget, memory.warehouse?.baseRpu), now);
  if (!reason) return undefined;
  const debited = withRestore(memory, restore, { paidLooks: [...restore.paidLooks, now] });
  return { reason, memory: { ...debited, cadence: { ...memory.cadence, lastAttemptAt: now } } };
}

/** Accepts the files that a failed verdict named. Accepting a broken integration accepts no file. */
function acceptFiles(
  task: Task,
  memory: Memory,
  { results = [], startedAt }: Restore,
  ack: Acknowledgement | undefined,
): Memory {
  const shown = results.filter(({ foundAt = Infinity }) => foundAt <= (ack?.through ?? 0));
  if (!ack || shown.length === 0) return memory;
  const accepted = ledgersInHand(task, memory).map((each) => {
    const has = (reason: Reason) => shown.some((one) => one.reason === reason && one.subject.name === each.job.name);
    const { lost, outstanding } = backlogOf(each.ledger.files, startedAt, each.rules, ack.through);
    const named = new Set([...(has('files-lost') ? lost : []), ...(has('not-caught-up') ? outstanding : [])]);
    return { ...each, ledger: applyAcknowledgement(each.ledger, each.rules, ack.through, (file) => named.has(file)) };
  });
  return withLedgers(memory, accepted);
}

/** Other feeds have not been read. */
function resultsInHand(task: Task, memory: Memory, restore: Restore): Result[] {
  const { onlyFeed } = task;
  return judgeRestore({ ...sceneOf(task, memory), restore, planned: false }).filter(
    ({ subject }) => onlyFeed === undefined || subject.kind === 'warehouse' || isFeedNamed(subject, onlyFeed),
  );
}

async function moveVerdictOn(task: Task, before: Memory, looked: boolean): Promise<Memory> {
  // A restore that is reported failed after it was judged has undone nothing after all.
  let memory: Memory = {
    ...before,
    restores: before.restores?.map((each) => (each.failed ? { ...each, results: undefined } : each)),
  };
  const stored = currentRestore(memory);
  const now = task.probe.runtime.now();
  // An audit starts afresh and does not wait, since it is asked how things stand now.
  const isAudit = task.mode === 'audit';
  if (!stored || !(isAudit || (canBeJudged(stored, now) && isFollowed(stored, now)))) return memory;

  const restore = { ...stored };
  if (looked && memory.sql?.answered) {
    restore.look = await readForRestore(task, memory, restore.startedAt);
    if (isWhole(memory.jobs.sight)) restore.jobsSeenAt ??= now;
  }
  const ack = task.decisions.acknowledgements.find((each) => each.subject.kind === 'warehouse');
  memory = acceptFiles(task, memory, stored, ack);
  const earlier = stored.results ?? [];
  const isRead = restore.look !== undefined && (memory.sql?.answered ?? false);
  const fresh = isRead || isAudit ? resultsInHand(task, memory, restore) : undefined;
  if (!fresh && !stored.results) return memory;

  // Redshift's record has aged out by then, and the verdict reached in time is all that there is.
  const startsAfresh = isAudit && now - restore.startedAt < SURELY_KEPT_MS;
  const lastVerdict = memory.restores?.findLast((each) => each.results)?.results ?? [];
  const own = fresh && carryOver(startsAfresh ? [] : earlier, fresh);
  const inherited = stillReverted(sceneOf(task, memory), lastVerdict, own ?? [], restore.startedAt);
  const results = withDecisions(
    own ? worstFirst([...inherited, ...own]) : earlier,
    [...inherited, ...earlier],
    ack,
    now,
  );
  restore.results = withUnmended(results, lastVerdict, memory, ack);
  restore.conclusion = conclusionOf(restore.results, stored.conclusion, now);
  if (task.mode === 'scheduled') restore.unaccounted = unaccountedAfter(restore);
  // Only the latest verdict is ever read, and a verdict can be large.
  const restores = memory.restores?.map((each) =>
    each === stored ? restore : { ...each, results: undefined, look: undefined, watchedUntil: {} },
  );
  return { ...memory, restores };
}

/** Moves the latest restore's verdict on. `looked` is whether this check ran SQL. */
export async function followRestore(task: Task, memory: Memory, looked: boolean): Promise<Memory> {
  return followUnaccounted(await moveVerdictOn(task, memory, looked), task.decisions, task.probe.runtime.now());
}
