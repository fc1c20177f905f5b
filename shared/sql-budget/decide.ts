// Whether a scheduled check runs SQL. A look wakes a Serverless workgroup, so this folder spends looks on suspicions first.
import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import {
  type Allowance,
  DEFAULT_LOOKS_PER_DAY,
  doesDoubtfulSpendPayForLook,
  looksInHand,
  looksSaved,
  looksWithinLimit,
  mostLooksInHand,
  withinDay,
} from './allowance.ts';
import { type Busy, couldKeepSumLevel, isHandsOff } from './busy.ts';
import { falseAlarmsOn, type SqlBudget, type Suspicion } from './sql-budget.ts';

export interface SqlDecisionInput {
  now: Instant;
  sqlBudget: SqlBudget;
  allowance: Allowance;
  provisioned: boolean;
  /** Why the warehouse should not be asked at all. */
  unavailable?: string;
  /** Set while others seem to keep the workgroup billed. */
  busy?: Busy;
  scheduleMs: number;
  answeredAt?: Instant;
  suspicions: Suspicion[];
  /** Whether something has arrived that has had time to load, so that a look would settle it. */
  hasDelivery: boolean;
  /** How many looks a day it would take to verify each delivery by itself. */
  deliveriesPerDay: number;
  /** Whether some feed could break without any free signal. */
  isUnwatched: boolean;
  /** Whether part of the last look failed in a way that another try may get past. */
  partlyBlind: boolean;
}

export interface SqlDecision {
  look: 'no' | 'free' | 'paid';
  reason: string;
  /** It is paid for by the workgroup's other work, and takes none of the looks that are saved. */
  isWaived?: true;
  /** The suspicions that this look is to settle. */
  settles?: Suspicion[];
  /** Those that there is no budget to settle. */
  unconfirmed?: Suspicion[];
}

const ROUTINE_GAP_MS = 4 * HOUR_MS;
/** Spreads over the day the looks of a workgroup that may be busy. */
const DOUBTFUL_GAP_MS = 2.5 * HOUR_MS;
/** Routine looks are spaced so that they use this much of what is earned, and the rest is saved. */
const ROUTINE_SHARE = 0.8;
/** Beyond this, verifying each delivery would leave too little for a bad day. */
const FEW_DELIVERIES_PER_DAY = 9;
/** Ticks are not punctual, and a look that is due must not slip to the one after. */
const TICK_SLACK_MS = 90_000;
/** A suspicion that has come to nothing this often in a row neither goes first nor is warned of. */
const MAX_FALSE_ALARMS = 2;

const no = (reason: string): SqlDecision => ({ look: 'no', reason });
const paid = (reason: string): SqlDecision => ({ look: 'paid', reason });

function backOff(firstMs: number, times: number): number {
  return Math.min(ROUTINE_GAP_MS, firstMs * 2 ** (times - 1));
}

/**
 * A spent budget must not leave a busy workgroup unseen, yet any spell may end in a paid look. So each such look that
 * the budget cannot bear doubles how long a spell must have lasted, and one that a set limit cannot bear does so twice.
 */
function isSpellTooShortToRisk({ now, sqlBudget, allowance }: SqlDecisionInput): boolean {
  const { misjudged, doubtful = [], presumedFree, busySpell } = sqlBudget;
  const unproven = withinDay([...misjudged, ...doubtful, ...presumedFree], now);
  const owed = Math.ceil(-looksSaved(sqlBudget, allowance, now));
  const placesLacking = Math.ceil(1 - looksWithinLimit(sqlBudget, allowance, now));
  const doublings = Math.max(owed - 1, 2 * Math.min(placesLacking, Math.max(owed, unproven.length)));
  return doublings > 0 && now - Math.max(busySpell?.since ?? now, ...unproven) < HOUR_MS * 2 ** doublings;
}

/** Why a busy workgroup gets no free look on this check. */
function whyNotFree(input: SqlDecisionInput, busy: Busy, sinceLookMs: number): string | undefined {
  const { now, sqlBudget, allowance } = input;
  const misjudged = withinDay(sqlBudget.misjudged, now);
  if (sinceLookMs < 5 * MINUTE_MS) return 'looked a moment ago';
  // One look at a time is taken as free, so that looks stop when the others do, however late the metrics are.
  if (sqlBudget.presumedFree.some((at) => at >= busy.until)) return 'waiting to learn whether the last look was free';
  // On a slow schedule every tick may fall in the hands-off minutes, but looks so far apart cannot keep a workgroup busy.
  const couldFillGap = isHandsOff(now) && sinceLookMs < 15 * MINUTE_MS;
  if (couldFillGap || couldKeepSumLevel(busy, [sinceLookMs - TICK_SLACK_MS, input.scheduleMs], now))
    return 'keeping off, to see whether the workgroup is busy without us';
  if (misjudged.length > 1 && now - (misjudged.at(-1) ?? 0) < HOUR_MS * 2 ** (misjudged.length - 1)) {
    return 'the last busy spells were too short to be worth a look';
  }
  if (isSpellTooShortToRisk(input))
    return 'the budget is overdrawn by looks taken as free, so only a long spell gets one';
  // The look that ends a busy spell is paid. Where that would hurt, looks are far apart, so that it seldom comes to it.
  if (sinceLookMs >= HOUR_MS) return undefined;
  if (looksWithinLimit(sqlBudget, allowance, now) < 2 && input.suspicions.length === 0)
    return 'the limit that is set leaves room only for an hourly look';
  return looksSaved(sqlBudget, allowance, now) < 0
    ? 'an overdrawn budget leaves room only for an hourly look'
    : undefined;
}

/** The one place that decides whether a scheduled check runs SQL. */
export function decideOnSql(input: SqlDecisionInput): SqlDecision {
  const { now, sqlBudget, allowance, suspicions, answeredAt } = input;
  if (input.unavailable) return no(input.unavailable);
  if (input.provisioned) return { look: 'free', reason: 'a provisioned cluster costs the same either way' };

  const sinceLookMs = now - Math.max(sqlBudget.lastAttemptAt ?? 0, answeredAt ?? 0) + TICK_SLACK_MS;
  const whyWait = input.busy && whyNotFree(input, input.busy, sinceLookMs);
  if (input.busy && !whyWait) return { look: 'free', reason: 'others keep the workgroup busy' };

  const saved = looksSaved(sqlBudget, allowance, now);
  const left = looksInHand(sqlBudget, allowance, now);
  const mostInHand = mostLooksInHand(allowance);
  const hasPlace = looksWithinLimit(sqlBudget, allowance, now) >= 2;
  if (
    !input.busy &&
    hasPlace &&
    sinceLookMs >= DOUBTFUL_GAP_MS &&
    doesDoubtfulSpendPayForLook(sqlBudget, allowance, now)
  )
    return { ...paid('the workgroup may be busy, and a tenth of its spending pays if it is not'), isWaived: true };
  if (left < 1) {
    const isFreeLookNear = whyWait !== undefined && sinceLookMs < HOUR_MS;
    if (isFreeLookNear) return no(whyWait);
    const unconfirmed = suspicions.filter((each) => falseAlarmsOn(sqlBudget, each.topic, now) < MAX_FALSE_ALARMS);
    return { ...no('the budget is spent'), unconfirmed };
  }
  if (sqlBudget.unanswered > 0) {
    const due = sinceLookMs >= backOff(5 * MINUTE_MS, sqlBudget.unanswered * 2 - 1);
    return due ? paid('the last look got no answer') : no('backing off after a look that got no answer');
  }
  if (answeredAt === undefined) return paid('the first look at this warehouse');

  // A quarter of a day's looks, and at least one, is kept for suspicions.
  const kept = Math.max(1, Math.round(allowance.perDay / 4));
  const hasRoom = left >= Math.min(1 + kept, mostInHand);
  const settles = suspicions.filter(({ topic, minor }) => {
    const times = falseAlarmsOn(sqlBudget, topic, now);
    if (times < (minor ? 1 : MAX_FALSE_ALARMS)) return true;
    return hasRoom && sinceLookMs >= backOff(minor ? HOUR_MS : 15 * MINUTE_MS, times);
  });
  if (settles[0]) return { ...paid(`suspicion: ${settles[0].why}`), settles };
  if (sqlBudget.unconfirmed.some(({ minor }) => !minor)) return paid('confirming a suspicion that has been warned of');
  if (!hasRoom) return no('nothing suspicious, and the last looks are kept for suspicions');

  const reason = routineReason(input, answeredAt, sinceLookMs);
  if (reason) return paid(reason);
  // With nothing to verify, a look must leave a further day's worth.
  const hasPlenty = saved >= Math.min(1 + kept + allowance.perDay, mostInHand);
  return sinceLookMs >= DAY_MS && hasPlenty ? paid('the daily sweep') : no('nothing suspicious');
}

function routineReason(input: SqlDecisionInput, answeredAt: Instant, sinceLookMs: number): string | undefined {
  const { allowance, hasDelivery } = input;
  const { awaitingSqlSince } = input.sqlBudget;
  const areFew = input.deliveriesPerDay <= Math.min(FEW_DELIVERIES_PER_DAY, allowance.perDay);
  if (hasDelivery && areFew) return 'verifying a delivery';
  // Whoever has raised the budget wants to be told sooner.
  const raisedBy = Math.max(1, allowance.perDay / DEFAULT_LOOKS_PER_DAY);
  const gapMs = Math.max(ROUTINE_GAP_MS / raisedBy, DAY_MS / (ROUTINE_SHARE * allowance.perDay));
  if (sinceLookMs >= gapMs && hasDelivery) return 'verifying the deliveries since the last look';
  if (sinceLookMs >= gapMs && input.isUnwatched) return 'a feed has no free signal';
  if (awaitingSqlSince === undefined) return undefined;
  // Most problems are mended early, so the gaps grow with the problem's age.
  const firstGapMs = input.partlyBlind ? 5 * MINUTE_MS : HOUR_MS + HOUR_MS / 2;
  const ageMs = Math.max(0, answeredAt - awaitingSqlSince);
  return sinceLookMs >= Math.min(gapMs, firstGapMs + 2 * ageMs) ? 'seeing whether a problem has ended' : undefined;
}
