import { whyNoSql } from '../cadence/situation.ts';
import type { Fate } from '../files/ledger.ts';
import { SURELY_KEPT_MS } from '../files/record.ts';
import { isFeedNamed } from '../findings/watched.ts';
import type { Memory } from '../memory/memory.ts';
import { isWhole } from '../reading.ts';
import { isLoadedByHand, seesAllLoads } from '../restore/files.ts';
import { judgeRestore } from '../restore/judge.ts';
import {
  canBeJudged,
  carryOver,
  conclusionOf,
  isFollowed,
  looksPerRestore,
  whyLookAtRestore,
  withDecisions,
} from '../restore/progress.ts';
import { currentRestore, type Restore, rewindsOf, withRestore } from '../restore/restore.ts';
import type { Reason, Result } from '../restore/result.ts';
import { excuseUnrecorded, rollBack, settleUndone } from '../restore/rollback.ts';
import type { Instant } from '../time.ts';
import { readForRestore } from './read-for-restore.ts';
import { sceneOf } from './scene.ts';
import { jobsToCheck, type Task, withLedgers } from './task.ts';

/** What the ordinary statements of this check's look gave. */
interface LookTaken {
  /** How far back the load history reaches. */
  historyFrom?: Instant;
}

const FATES_OF: Partial<Record<Reason, Fate[]>> = { 'files-lost': ['lost'], 'not-caught-up': ['unseen', 'queued'] };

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

/** Makes the ledgers say what the verdict says, for the jobs whose loads are all in sight. */
function settleLedgers(task: Task, memory: Memory, restore: Restore, look: LookTaken | undefined): Memory {
  const now = memory.sql?.asOf ?? task.probe.runtime.now();
  const rewinds = rewindsOf(memory.restores);
  const wiping = look && (look.historyFrom ?? Infinity) >= restore.startedAt ? rewinds.at(-1) : undefined;
  const jobs = jobsToCheck(task, memory)
    .filter(({ job }) => seesAllLoads({ memory, restore }, job.name))
    .map((each) => {
      const own = restore.results?.filter(({ subject }) => subject.name === each.job.name) ?? [];
      const catchingUp = own.some(({ reason }) => reason === 'catching-up') || isLoadedByHand(restore, each.job.name);
      const accepted = own.flatMap(({ reason, acknowledgedAt }) => (acknowledgedAt && FATES_OF[reason]) || []);
      const acknowledgedThrough = warehouseAck(task)?.through;
      const undone = rollBack(
        wiping ? excuseUnrecorded(each.ledger, wiping, now) : each.ledger,
        rewinds,
        each.rules,
        now,
      );
      return { ...each, ledger: settleUndone(undone, { catchingUp, accepted, acknowledgedThrough, now }) };
    });
  return withLedgers(memory, jobs);
}

function warehouseAck({ decisions }: Task) {
  return decisions.acknowledgements.find((each) => each.subject.kind === 'warehouse');
}

/** A restore that is reported failed after it was judged has undone nothing after all. */
function takeBackFailed(task: Task, memory: Memory): Memory {
  if (!memory.restores?.some((each) => each.failed && each.results)) return memory;
  const [rewinds, now] = [rewindsOf(memory.restores), task.probe.runtime.now()];
  const jobs = jobsToCheck(task, memory).map((each) => ({
    ...each,
    ledger: rollBack(each.ledger, rewinds, each.rules, now),
  }));
  const restores = memory.restores.map((each) => (each.failed ? { ...each, results: undefined } : each));
  return { ...withLedgers(memory, jobs), restores };
}

function noteHistory(memory: Memory, { historyFrom = Infinity }: LookTaken = {}): Memory {
  const restore = currentRestore(memory);
  const isNews = restore && !restore.historyKept && historyFrom < restore.startedAt;
  return isNews ? withRestore(memory, restore, { historyKept: true }) : memory;
}

/** Other feeds have not been read. */
function resultsInHand(task: Task, memory: Memory, restore: Restore): Result[] {
  const { onlyFeed } = task;
  return judgeRestore({ ...sceneOf(task, memory), restore, planned: false }).filter(
    ({ subject }) => onlyFeed === undefined || subject.kind === 'warehouse' || isFeedNamed(subject, onlyFeed),
  );
}

/** Moves the latest restore's verdict on, with this check's look if it took one. */
export async function followRestore(task: Task, before: Memory, taken?: LookTaken): Promise<Memory> {
  let memory = noteHistory(takeBackFailed(task, before), taken);
  const stored = currentRestore(memory);
  const now = task.probe.runtime.now();
  // An audit starts afresh and does not wait, since it is asked how things stand now.
  const isAudit = task.mode === 'audit';
  if (!stored || !(isAudit || (canBeJudged(stored, now) && isFollowed(stored, now)))) return memory;

  const restore = { ...stored };
  const look = memory.sql?.answered ? taken : undefined;
  if (look) {
    ({ memory, look: restore.look } = await readForRestore(task, memory, restore));
    if (isWhole(memory.jobs.sight)) restore.jobsSeenAt ??= now;
  }
  const earlier = stored.results ?? [];
  const isRead = restore.look !== undefined && (memory.sql?.answered ?? false);
  const fresh = isRead || isAudit ? resultsInHand(task, memory, restore) : undefined;
  if (!fresh && !stored.results) return memory;

  // Redshift's record has aged out by then, and the verdict reached in time is all that there is.
  const startsAfresh = isAudit && now - restore.startedAt < SURELY_KEPT_MS;
  const results = fresh ? carryOver(startsAfresh ? [] : earlier, fresh) : earlier;
  restore.results = withDecisions(results, earlier, warehouseAck(task), now);
  restore.conclusion = conclusionOf(restore.results, stored.conclusion, now);
  // Only the latest verdict is ever read, and a verdict can be large.
  const restores = memory.restores?.map((each) =>
    each === stored ? restore : { ...each, results: undefined, look: undefined },
  );
  return { ...settleLedgers(task, memory, restore, look), restores };
}
