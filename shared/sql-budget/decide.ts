// Whether a scheduled check runs SQL. A look wakes a Serverless workgroup, so this folder spends looks on suspicions first.
import { DAY_MS, describeSpan, HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { leavesRoom, withinDay } from './allowance.ts';
import { isHandsOff } from './busy.ts';
import { falseAlarmsOn, type SqlBudget, type Suspicion } from './sql-budget.ts';

export interface SqlDecisionInput {
  now: Instant;
  sqlBudget: SqlBudget;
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

export interface SqlDecision {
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
/** A suspicion that has come to nothing this often in a row neither goes first nor alerts unconfirmed. */
const MAX_FALSE_ALARMS = 2;

const no = (reason: string): SqlDecision => ({ look: 'no', reason });
const paid = (reason: string): SqlDecision => ({ look: 'paid', reason });

function backOff(firstMs: number, times: number): number {
  return Math.min(MAX_UNVERIFIED_MS, firstMs * 2 ** (times - 1));
}

/** The one place that decides whether a scheduled check runs SQL. */
export function decideOnSql(input: SqlDecisionInput): SqlDecision {
  const { now, sqlBudget, suspicions, looksPerDay, answeredAt } = input;
  if (input.unavailable) return no(input.unavailable);
  if (input.provisioned) return { look: 'free', reason: 'a provisioned cluster costs the same either way' };

  const spent = withinDay(sqlBudget.paid, now).length;
  const sinceLookMs = now - Math.max(sqlBudget.lastAttemptAt ?? 0, answeredAt ?? 0) + TICK_SLACK_MS;
  // A look taken as free may yet turn out to be paid, so it holds a place in the budget until that is known.
  const hasPlace = spent + sqlBudget.presumedFree.length < looksPerDay;
  // The end of each busy spell costs a look, so a day of short spells must not go on being trusted.
  const trusted = hasPlace && withinDay(sqlBudget.misjudged, now).length < Math.max(2, looksPerDay / 3);
  if (input.busy && trusted) {
    if (sinceLookMs < 5 * MINUTE_MS) return no('looked a moment ago');
    // On a slow schedule every tick may fall in those minutes, and its looks could fill no gap.
    if (isHandsOff(now) && sinceLookMs < 15 * MINUTE_MS) {
      return no('keeping off, to see whether the workgroup is busy without us');
    }
    return { look: 'free', reason: 'others keep the workgroup busy' };
  }

  if (spent >= looksPerDay) {
    const unconfirmed = suspicions.filter((each) => falseAlarmsOn(sqlBudget, each.topic, now) < MAX_FALSE_ALARMS);
    return { ...no(`the budget of ${looksPerDay} looks a day is spent`), unconfirmed };
  }
  if (!hasPlace) return no('waiting to learn whether the last looks were free');
  if (sqlBudget.unanswered > 0) {
    const due = sinceLookMs >= backOff(5 * MINUTE_MS, sqlBudget.unanswered * 2 - 1);
    return due ? paid('the last look got no answer') : no('backing off after a look that got no answer');
  }
  if (answeredAt === undefined) return paid('the first look at this warehouse');
  return decideOnPaidLook(input, answeredAt, sinceLookMs);
}

/** Suspicion may have the whole budget and the routine all but one look. The rest must leave room for both. */
function decideOnPaidLook(input: SqlDecisionInput, answeredAt: Instant, sinceLookMs: number): SqlDecision {
  const { now, sqlBudget, looksPerDay, unverifiedSince } = input;
  const routineGapMs = Math.max(MAX_UNVERIFIED_MS, DAY_MS / (looksPerDay - 1));
  const optionalLooks = looksPerDay - Math.ceil(looksPerDay / 4);
  const hasRoom = leavesRoom(sqlBudget.paid, now, optionalLooks, routineGapMs);

  const settles = input.suspicions.filter((each) => {
    if (each.minor) return hasRoom;
    const times = falseAlarmsOn(sqlBudget, each.topic, now);
    return times < MAX_FALSE_ALARMS || (hasRoom && sinceLookMs >= backOff(15 * MINUTE_MS, times));
  });
  if (settles[0]) return { ...paid(`suspicion: ${settles[0].why}`), settles };
  if (sqlBudget.unconfirmed.length > 0) return paid('confirming a suspicion that has alerted');
  if (sinceLookMs >= DAY_MS) return paid('the daily sweep');

  // Where files come at least hourly, looks are thus four hours apart, which bounds the wait for any fault.
  const longUnverified = unverifiedSince !== undefined && now - unverifiedSince >= MAX_UNVERIFIED_MS - HOUR_MS;
  if (longUnverified && sinceLookMs >= routineGapMs && withinDay(sqlBudget.paid, now).length < looksPerDay - 1) {
    return paid(`unverified for ${describeSpan(now - unverifiedSince)}`);
  }
  if (!hasRoom) return no('nothing suspicious, and the rest of the budget is kept for later');

  if (sqlBudget.awaitingSqlSince !== undefined) {
    const firstGapMs = input.partlyBlind ? 5 * MINUTE_MS : FIRST_RECOVERY_GAP_MS;
    const gapMs = input.mendingSeen ? firstGapMs : Math.max(firstGapMs, 3 * (answeredAt - sqlBudget.awaitingSqlSince));
    if (sinceLookMs >= gapMs) return paid('confirming a recovery');
  }
  if (!input.loadsCounted && input.verifiable && sinceLookMs >= DAY_MS / optionalLooks) {
    return paid("AWS's metrics are not known to count this workgroup's loads, so the budget is spaced over the day");
  }
  return no('nothing suspicious');
}
