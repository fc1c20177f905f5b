import { withAwsCall } from '../../shared/aws/call.ts';
import { readWarehouseStatus } from '../../shared/aws/warehouse-status.ts';
import type { CheckResult } from '../../shared/check/check.ts';
import { known, type ReadFailure } from '../../shared/core/reading.ts';
import { describeTime, earliest, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import type { RestoreAdvice } from '../../shared/feeds/interface/feed-kind.ts';
import { AUDIT } from '../../shared/feeds/interface/read-policy.ts';
import type { WarehouseState } from '../../shared/feeds/kinds.ts';
import { CALL_DELAY_MS, type Restore } from '../../shared/restore/restore.ts';
import { noEvidence, type RestoreResult, result, worstFirst } from '../../shared/restore/result.ts';
import { LONGEST_RESTORE_MS } from '../../shared/restore/timeline.ts';
import { findRestores, TRAIL_DAYS } from '../common/find-restores.ts';
import { lookNow } from '../common/look.ts';
import type { TargetOptions } from '../common/target.ts';
import type { Opened } from './warehouse.ts';

/** What one look says of the latest restore. */
export interface Verification {
  restore?: Restore;
  results: RestoreResult[];
  advice: RestoreAdvice[];
  state: WarehouseState;
  looked: CheckResult;
  checkedAt: Instant;
}

export interface VerifyRequest extends Opened {
  options: TargetOptions;
  /** When the inventory was saved: the restore to verify comes after that. */
  savedAt?: Instant;
  /** Tells of progress. */
  say(text: string): void;
  /** Passes on what a look has found. */
  share(looked: CheckResult): Promise<void>;
}

const POLL_MS = 30 * SECOND_MS;
const FIRST_GAP_MS = MINUTE_MS;
const LONGEST_GAP_MS = HOUR_MS;
const SHOWS_LATE = 'A restore takes about five minutes to show in CloudTrail: --wait waits for it.';

/** Reasons why the verdict on `restore` may not describe the warehouse as it is now. */
function doubts(
  { runtime, warehouse, savedAt = 0 }: VerifyRequest,
  state: WarehouseState,
  gap: ReadFailure | undefined,
): RestoreResult[] {
  const subject = { kind: 'warehouse', name: warehouse.name } as const;
  const restore = state.restores?.at(-1);
  if (gap && warehouse.kind === 'workgroup') {
    return [noEvidence(subject, `The latest restore cannot be looked up. ${gap.cause}`, gap.cure)];
  }
  if (!restore) return [noEvidence(subject, `No restore was found in the last ${TRAIL_DAYS} days.`, SHOWS_LATE)];
  const began = describeTime(restore.startedAt);
  if (restore.failed) {
    const text = { summary: `AWS reports that the restore of ${began} failed.`, evidence: { restore: 'failed' } };
    return [result('not-caught-up', subject, { ...text, nextStep: "See the warehouse's events, and restore again." })];
  }
  if (restore.startedAt + SECOND_MS < savedAt) {
    const summary = `The latest restore found, of ${began}, is older than the inventory.`;
    return [noEvidence(subject, summary, SHOWS_LATE)];
  }
  const isOld = restore.seenOverAt !== undefined || runtime.now() - restore.startedAt > CALL_DELAY_MS;
  if (isOld && state.warehouse?.condition === 'changing') {
    return [noEvidence(subject, `It is ${state.warehouse.status}, so a newer restore may be running.`, SHOWS_LATE)];
  }
  const hasFeeds = (restore.results ?? []).length > 0;
  return hasFeeds ? [] : [noEvidence(subject, 'It has no COPY JOB and no integration to verify.', 'Nothing.')];
}

export async function verifyOnce(request: VerifyRequest): Promise<Verification> {
  const { runtime, warehouse, options, remembered } = request;
  const { signals, gap } = await findRestores(runtime, warehouse);
  const looked = await lookNow(runtime, warehouse, options, {
    ...remembered,
    policy: AUDIT,
    restoreNews: { signals },
  });
  const { state } = looked;
  const restore = state.restores?.at(-1);
  const results = worstFirst([...doubts(request, state, gap), ...(restore?.results ?? [])]);
  const undone = looked.report.findings.filter(({ code }) => code === 'loads-undone');
  const advice = undone.map(({ summary, evidence, nextStep }) => ({ summary, evidence, nextStep }));
  return { restore, results, advice, state, looked, checkedAt: runtime.now() };
}

/** Waits, without SQL, for the restore to end and for its call to show. Gives its end, if that was seen. */
async function waitForRestore({ runtime, warehouse, savedAt = 0, say }: VerifyRequest): Promise<Instant | undefined> {
  const from = runtime.now();
  let wasRunning = false;
  let endedAt: Instant | undefined;
  for (; runtime.now() - from < LONGEST_RESTORE_MS; await runtime.sleep(POLL_MS)) {
    const status = known(await withAwsCall(runtime, warehouse, runtime.now() + MINUTE_MS, readWarehouseStatus));
    if (status?.condition === 'changing') {
      wasRunning = true;
      say(`${warehouse.name} is ${status.status}.`);
      continue;
    }
    if (wasRunning) endedAt ??= runtime.now();
    if (warehouse.kind === 'cluster' || status?.condition !== 'available') break;
    const { signals, gap } = await findRestores(runtime, warehouse);
    // An earlier drill's call must not be taken for that of the restore which was just seen running.
    const notBefore = Math.max(savedAt - SECOND_MS, wasRunning ? from - CALL_DELAY_MS : 0);
    if (gap || signals.some(({ at }) => at >= notBefore) || runtime.now() - from > CALL_DELAY_MS) break;
    say('Waiting for the restore to show in CloudTrail.');
  }
  return endedAt;
}

/** Looks until nothing is catching up. Each look may bill a minute, so the gaps double. */
export async function verifyUntilSettled(first: VerifyRequest): Promise<Verification> {
  const { runtime, say, share } = first;
  const endedAt = await waitForRestore(first);
  const from = runtime.now();
  let request = first;
  for (;;) {
    const verification = await verifyOnce(request);
    const { state, results, restore } = verification;
    const pending = results.filter((each) => each.reason === 'catching-up');
    if (pending.length === 0) {
      return { ...verification, restore: restore && { ...restore, endedAt: restore.endedAt ?? endedAt } };
    }
    await share(verification.looked);
    const now = runtime.now();
    const gapMs = Math.min(LONGEST_GAP_MS, Math.max(FIRST_GAP_MS, now - from));
    const nextAt = Math.max(now + FIRST_GAP_MS, earliest([now + gapMs, ...pending.map((each) => each.dueAt)]) ?? now);
    const [{ subject, summary }] = pending as [RestoreResult];
    const others = pending.length > 1 ? ` ${pending.length - 1} more catching up.` : '';
    say(`${subject.name}: ${summary}${others} Next look at ${describeTime(nextAt).slice(11)}.`);
    await runtime.sleep(nextAt - now);
    request = { ...request, remembered: { ...request.remembered, state } };
  }
}
