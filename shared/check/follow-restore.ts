import { isFeedNamed } from '../core/finding.ts';
import { SURELY_KEPT_MS } from '../core/limits.ts';
import type { Acknowledgement } from '../core/operator-actions.ts';
import type { CheckScope, Task } from '../feeds/interface/check-context.ts';
import type { RestoreContext } from '../feeds/interface/restore-context.ts';
import { ALL_KINDS, kindOf, type Memory } from '../feeds/kinds.ts';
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
import { currentRestore, withRestore } from '../restore/restore.ts';
import { type Result, worstFirst } from '../restore/result.ts';
import { sceneOf } from './context.ts';
import { inTurn } from './each-kind.ts';
import { whyNoSql } from './free-signals.ts';
import { verifyFeeds } from './verify-restore.ts';

/** Debits a look from the restore's own budget, if one is worth taking now. */
export function planRestoreLook(
  { probe, settings }: Task,
  memory: Memory,
): { reason: string; memory: Memory } | undefined {
  const restore = currentRestore(memory);
  if (!restore || whyNoSql(memory) || memory.warehouse?.condition === 'changing') return undefined;
  const now = probe.runtime.now();
  const limit = looksPerRestore(settings.budget, memory.warehouse?.baseRpu);
  const hasNewDelivery = (each: Result) => kindOf(each.subject)?.restore.hasNewDelivery?.(memory, each, now) ?? false;
  const reason = whyLookAtRestore(restore, { limit, sqlAsOf: memory.sql?.asOf, hasNewDelivery }, now);
  if (!reason) return undefined;
  const debited = withRestore(memory, restore, { paidLooks: [...restore.paidLooks, now] });
  return { reason, memory: { ...debited, cadence: { ...memory.cadence, lastAttemptAt: now } } };
}

/** Nothing while there is neither a verdict nor a look to reach one from. */
function nextResults(
  { policy, onlyFeed }: CheckScope,
  inquiry: RestoreContext<Memory>,
  ack: Acknowledgement | undefined,
): Result[] | undefined {
  const { restore, memory, now } = inquiry;
  const isRead = (restore.looked && memory.sql?.answered) || policy.judgesRestoreAfresh;
  if (!isRead && !restore.results) return undefined;
  // With `onlyFeed`, the others have not been read.
  const isWanted = ({ subject }: Result) =>
    onlyFeed === undefined || subject.kind === 'warehouse' || isFeedNamed(subject, onlyFeed);
  // Once Redshift's history has aged out, the verdict that was reached in time is all that there is.
  const startsAfresh = policy.judgesRestoreAfresh && now - restore.startedAt < SURELY_KEPT_MS;
  const earlier = restore.results ?? [];
  const own = isRead ? carryOver(startsAfresh ? [] : earlier, verifyFeeds(inquiry).filter(isWanted)) : undefined;

  const lastVerdict = memory.restores?.findLast((each) => each.results)?.results ?? [];
  const inherited = ALL_KINDS.flatMap((kind) => kind.restore.stillFailing?.(inquiry, lastVerdict, own ?? []) ?? []);
  const results = withDecisions(
    own ? worstFirst([...inherited, ...own]) : earlier,
    [...inherited, ...earlier],
    ack,
    now,
  );
  const lacksData = (each: Result) => kindOf(each.subject)?.restore.lacksData?.(memory, each) ?? false;
  return withUnmended(results, lastVerdict, lacksData, ack);
}

/** Moves the latest restore's verdict on. `looked` is whether this check ran SQL. */
export async function followRestore(task: Task, before: Memory, looked: boolean): Promise<Memory> {
  // A restore that is reported failed after it was judged has undone nothing after all.
  let memory: Memory = {
    ...before,
    restores: before.restores?.map((each) => (each.failed ? { ...each, results: undefined } : each)),
  };
  const [stored, now] = [currentRestore(memory), task.probe.runtime.now()];
  if (!stored || !(task.policy.judgesRestoreAfresh || (canBeJudged(stored, now) && isFollowed(stored, now))))
    return memory;

  const restoreIn = (each: Memory) => currentRestore(each) ?? stored;
  if (looked && memory.sql?.answered) {
    memory = await inTurn(withRestore(memory, stored, { looked: true }), (kind, each) =>
      kind.restore.read?.(task, each, restoreIn(each)),
    );
  }
  const ack = task.decisions.acknowledgements.find((each) => each.subject.kind === 'warehouse');
  if (ack) memory = await inTurn(memory, (kind, each) => kind.restore.accept?.(task, each, stored, ack));

  const restore = restoreIn(memory);
  const results = nextResults(task, { ...sceneOf(task, memory), now, restore }, ack);
  if (!results) return memory;
  const judged = { ...restore, results, conclusion: conclusionOf(results, stored.conclusion, now) };
  // Only the latest verdict is ever read, and a verdict can be large.
  const restores = memory.restores?.map((each) =>
    each === restore ? judged : { ...each, results: undefined, looked: undefined, watchedUntil: {} },
  );
  return { ...memory, restores };
}
