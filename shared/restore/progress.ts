import { subjectKey } from '../core/finding.ts';
import { HISTORY_KEPT_MS } from '../core/limits.ts';
import type { Acknowledgement } from '../core/operator-actions.ts';
import { type Instant, latest, MINUTE_MS } from '../core/time.ts';
import type { Allowance } from '../sql-budget/allowance.ts';
import { CALL_DELAY_MS, isOver, type Restore } from './restore.ts';
import { isOpenFailure, isPending, type RestoreResult, worstFirst, worstVerdict } from './result.ts';

/** The first look, one at the deadline for reloading files, and one at the deadline for resyncing tables. */
const MIN_LOOKS = 3;
const MAX_LOOKS = 8;
const FIRST_GAP_MS = 10 * MINUTE_MS;

/** One restore may cost what one day's looks may. */
export function looksPerRestore({ affordablePerDay }: Allowance): number {
  return Math.max(MIN_LOOKS, Math.min(MAX_LOOKS, Math.floor(affordablePerDay)));
}

/** It is over, and its call has been seen or is no longer waited for. */
export function canBeJudged(restore: Restore, now: Instant): boolean {
  return isOver(restore) && (restore.call !== undefined || now - restore.noticedAt >= CALL_DELAY_MS);
}

/** Whether a later look could still change its verdict. */
export function isFollowed({ results, startedAt }: Restore, now: Instant): boolean {
  if (!results) return true;
  if (results.some((each) => isOpenFailure(each) || isPending(each) || each.unmended)) return true;
  return (
    now - startedAt < HISTORY_KEPT_MS && results.some((each) => each.awaits || each.unaccounted || each.isAccepted)
  );
}

/** Why the restore is worth a look from its own budget now, if it is. The gaps between looks double. */
export function whyLookAtRestore(
  restore: Restore,
  {
    limit,
    sqlAsOf,
    hasNewDelivery,
  }: { limit: number; sqlAsOf?: Instant; hasNewDelivery(result: RestoreResult): boolean },
  now: Instant,
): string | undefined {
  const { results, paidLooks } = restore;
  const left = limit - paidLooks.length;
  if (left <= 0 || !canBeJudged(restore, now) || !isFollowed(restore, now)) return undefined;
  if (!results && paidLooks.length === 0) return 'the first look after a restore';

  const lookedAt = latest([sqlAsOf, ...paidLooks]) ?? 0;
  const open = results ?? [];
  if (open.some(({ dueAt = Infinity }) => lookedAt < dueAt && dueAt <= now)) return "a restore's catch-up is due";
  const deadlines = new Set(open.flatMap((each) => (each.dueAt === undefined ? [] : each.subject.kind)));
  if (left <= deadlines.size || now - lookedAt < FIRST_GAP_MS - MINUTE_MS) return undefined;
  if (open.some((each) => each.awaits === 'delivery' && hasNewDelivery(each))) {
    return 'the first delivery after a restore';
  }
  const isMoving = !results || open.some((each) => each.dueAt || each.awaits === 'sight' || isOpenFailure(each));
  const firstLookAt = paidLooks[0] ?? restore.seenOverAt ?? restore.startedAt;
  return isMoving && now - lookedAt >= lookedAt - firstLookAt ? 'following a restore' : undefined;
}

/**
 * A feed that has passed stays passed, unless it may have inherited what a retired one was owed. One that has failed
 * stays failed while it cannot be read.
 */
export function carryOver(
  before: RestoreResult[],
  fresh: RestoreResult[],
  isOwed: (result: RestoreResult) => boolean,
): RestoreResult[] {
  const keyOf = (each: RestoreResult) => subjectKey(each.subject);
  const unseen = new Set(fresh.filter((each) => each.awaits === 'sight').map(keyOf));
  const present = new Set(fresh.map(keyOf));
  const hasOneLeft = before.some((each) => each.verdict !== 'pass' && !present.has(keyOf(each)));
  const kept = before.filter((each) =>
    each.verdict === 'pass'
      ? present.has(keyOf(each)) && !(hasOneLeft && isOwed(each))
      : each.verdict === 'fail' && unseen.has(keyOf(each)),
  );
  const settled = new Set(kept.map(keyOf));
  // Files that cannot be read cannot be acknowledged one by one, so an acknowledgement goes by the verdict's time.
  return worstFirst([
    ...kept.map((each) => ({ ...each, isAccepted: undefined })),
    ...fresh.filter((each) => !settled.has(keyOf(each))),
  ]);
}

/** Dates each result from when it was first reached, and applies an acknowledgement to the failures that it saw. */
export function withAcknowledgement(
  results: RestoreResult[],
  before: RestoreResult[],
  ack: Acknowledgement | undefined,
  now: Instant,
): RestoreResult[] {
  const keyOf = (each: RestoreResult) => `${each.reason} ${subjectKey(each.subject)}`;
  const earlier = new Map(before.map((each) => [keyOf(each), each]));
  return results.map((each): RestoreResult => {
    const { foundAt = now, acknowledgedAt } = earlier.get(keyOf(each)) ?? {};
    if (each.isAccepted === false)
      return { ...each, foundAt: acknowledgedAt ? now : foundAt, acknowledgedAt: undefined };
    const accepted = each.isAccepted || (each.verdict === 'fail' && ack !== undefined && foundAt <= ack.through);
    return { ...each, foundAt, acknowledgedAt: acknowledgedAt ?? (accepted ? (ack?.at ?? now) : undefined) };
  });
}

/** Marks the results that follow a failure without showing it to be over. `before` may be an earlier restore's. */
export function withUnmended(
  results: RestoreResult[],
  before: RestoreResult[],
  isOwed: (result: RestoreResult) => boolean,
  ack: Acknowledgement | undefined,
): RestoreResult[] {
  const unended = before.filter(
    (each) => (isOpenFailure(each) || each.unmended) && (each.foundAt ?? 0) > (ack?.through ?? 0),
  );
  const failed = new Set(unended.map((each) => subjectKey(each.subject)));

  return results.map((each) => {
    const isUnmended =
      each.verdict === 'unknown' && failed.has(subjectKey(each.subject)) && (isPending(each) || isOwed(each));
    return { ...each, unmended: isUnmended || undefined };
  });
}

export function conclusionOf(
  results: RestoreResult[],
  before: Restore['conclusion'],
  now: Instant,
): Restore['conclusion'] {
  const verdict = worstVerdict(results);
  const isEarly = verdict !== 'fail' && results.some((each) => each.reason === 'catching-up');
  if (results.length === 0 || isEarly || verdict === before?.verdict) return before;
  return { verdict, at: now, afterFailure: before !== undefined && (before.afterFailure || before.verdict === 'fail') };
}

/** When the last feed had caught up, if all have. */
export function recoveredAt({ endedAt }: Restore, results: RestoreResult[]): Instant | undefined {
  return worstVerdict(results) === 'pass' ? latest([endedAt, ...results.map((each) => each.caughtUpAt)]) : undefined;
}
