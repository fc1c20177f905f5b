import { DAY_MS, describeSpan, HOUR_MS, type Instant, MINUTE_MS } from '../time.ts';
import { leavesRoom, withinDay } from './budget.ts';
import { isHandsOff } from './busy.ts';
import { type Cadence, refutals, type Suspicion } from './cadence.ts';

export interface Situation {
  now: Instant;
  scheduleMs: number;
  cadence: Cadence;
  provisioned: boolean;
  /** Why the warehouse should not be asked at all. */
  unavailable?: string;
  /** Whether others keep the workgroup billed in any case. */
  busy: boolean;
  looksPerDay: number;
  answeredAt?: Instant;
  suspicions: Suspicion[];
  /** Whether a load that fails or never comes would show in the metrics. */
  loadsCounted: boolean;
  /** Since when something has gone unverified that only SQL can verify. */
  unverifiedSince?: Instant;
  /** Whether a file among those has had time to load, so that a look would settle it. */
  verifiable: boolean;
  /** A load that no new file explains, while files are open: perhaps someone has mended them. */
  mendingSeen: boolean;
  /** Whether part of the last look failed in a way that another try may get past. */
  partlyBlind: boolean;
}

export interface Decision {
  look: 'no' | 'free' | 'paid';
  reason: string;
  /** The suspicions that this look is to settle. */
  settles?: Suspicion[];
  /** Those that there is no budget to settle. */
  unconfirmed?: Suspicion[];
}

const MAX_UNVERIFIED_MS = 4 * HOUR_MS;
const FIRST_RECOVERY_GAP_MS = 20 * MINUTE_MS;
/** Ticks are not punctual, and a look that is due must not slip to the one after. */
const TICK_SLACK_MS = 90_000;

const no = (reason: string): Decision => ({ look: 'no', reason });
const paid = (reason: string): Decision => ({ look: 'paid', reason });

function backOff(firstMs: number, times: number): number {
  return Math.min(MAX_UNVERIFIED_MS, firstMs * 2 ** (times - 1));
}

/** The one place that decides whether a scheduled check runs SQL. */
export function decideOnSql(situation: Situation): Decision {
  const { now, cadence, suspicions, looksPerDay } = situation;
  if (situation.unavailable) return no(situation.unavailable);
  if (situation.provisioned) return { look: 'free', reason: 'a provisioned cluster costs the same either way' };

  const sinceAttemptMs = now - (cadence.lastAttemptAt ?? 0) + TICK_SLACK_MS;
  if (situation.busy && cadence.misjudged.length < Math.max(2, looksPerDay / 3)) {
    if (isHandsOff(now)) return no('keeping off, to see whether the workgroup is busy without us');
    if (sinceAttemptMs < 5 * MINUTE_MS) return no('looked a moment ago');
    return { look: 'free', reason: 'others keep the workgroup busy' };
  }

  if (withinDay(cadence.paid, now).length >= looksPerDay) {
    const unconfirmed = suspicions.filter((each) => refutals(cadence, each.kind, now) < 2);
    return { ...no(`the budget of ${looksPerDay} looks a day is spent`), unconfirmed };
  }
  if (cadence.unanswered > 0) {
    const due = sinceAttemptMs >= backOff(5 * MINUTE_MS, cadence.unanswered * 2 - 1);
    return due ? paid('the last look got no answer') : no('backing off after a look that got no answer');
  }
  if (situation.answeredAt === undefined) return paid('the first look at this warehouse');
  return decideOnPaidLook(situation, situation.answeredAt, sinceAttemptMs);
}

function decideOnPaidLook(situation: Situation, answeredAt: Instant, sinceLookMs: number): Decision {
  const { now, cadence, looksPerDay, unverifiedSince } = situation;
  // Routine looks leave the last of the budget to suspicion, and optional ones leave room for the routine.
  const allowance = looksPerDay - 1;
  const routineGapMs = Math.max(MAX_UNVERIFIED_MS - situation.scheduleMs, DAY_MS / allowance);
  const hasRoom = leavesRoom(cadence.paid, now, allowance, routineGapMs);

  const settles = situation.suspicions.filter((each) => {
    const times = refutals(cadence, each.kind, now);
    return times < 2 || (hasRoom && sinceLookMs >= backOff(15 * MINUTE_MS, times));
  });
  if (settles[0]) return { ...paid(`suspicion: ${settles[0].why}`), settles };
  if (cadence.unconfirmed.length > 0) return paid('confirming a suspicion that has alerted');
  if (sinceLookMs >= DAY_MS) return paid('the daily sweep');

  const unverifiedMs = now - (unverifiedSince ?? now) + TICK_SLACK_MS;
  const routineDue = unverifiedMs >= MAX_UNVERIFIED_MS - situation.scheduleMs && sinceLookMs >= routineGapMs;
  if (routineDue && withinDay(cadence.paid, now).length < allowance) {
    return paid(`files unverified for ${describeSpan(unverifiedMs - TICK_SLACK_MS)}`);
  }
  if (!hasRoom) return no('nothing suspicious, and the rest of the budget is kept for later');

  if (cadence.troubleSince !== undefined) {
    const troubleMs = answeredAt - cadence.troubleSince;
    const firstGapMs = situation.partlyBlind ? 5 * MINUTE_MS : FIRST_RECOVERY_GAP_MS;
    const gapMs = situation.mendingSeen ? firstGapMs : Math.max(firstGapMs, 2 * troubleMs);
    if (sinceLookMs >= gapMs) return paid('confirming a recovery');
  }
  if (!situation.loadsCounted && situation.verifiable && sinceLookMs >= DAY_MS / Math.max(1, allowance - 2)) {
    return paid("AWS's metrics are not known to count this workgroup's loads, so the budget is spaced over the day");
  }
  return no('nothing suspicious');
}
