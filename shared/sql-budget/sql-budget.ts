import type { Code } from '../core/catalogue.ts';
import type { Subject } from '../core/finding.ts';
import { HOUR_MS, type Instant } from '../core/time.ts';

/** A free signal that something is wrong, or has changed, which only SQL can settle. */
export interface Suspicion {
  /** What it is about. A topic that keeps coming to nothing is trusted less, and no other suffers for it. */
  topic: string;
  since: Instant;
  /** What was noticed, as a clause. */
  why: string;
  /** It is no sign of a new problem, so it may take one of the last looks only once, and counts for less each time that it comes. */
  minor?: boolean;
  /** The finding to warn of, unconfirmed, if no SQL can be spent on it. Without a subject it is the warehouse's. */
  suspected?: { code: Code; subject?: Subject };
}

/** What the decision on SQL remembers of one warehouse. */
export interface SqlBudget {
  /** Paid looks of the last 24 hours. */
  paid: Instant[];
  /** Looks are earned as time passes, and those earned up to this time have been spent. */
  spentThrough?: Instant;
  /** The looks a day by which that was reckoned. */
  earnedPerDay?: number;
  /** The workgroup's own use, from the load history, and its highest capacity in AWS's metric. */
  loadTime?: { minutesPerDay?: number; asOf: Instant };
  seenCapacity?: { rpu: number; at: Instant };
  /** When the compute metrics last showed each sign of how AWS reckons them. */
  computeShown?: { realCapacityAt?: Instant; tooLowCapacityAt?: Instant; rollingSumAt?: Instant };
  /** Whether only QueriesRunning can tell if the workgroup is busy. */
  isCapacityInDoubt?: boolean;
  /** What the workgroup has spent since the last look in half hours that may have been busy, counted up to `until`. */
  doubtfulSpend?: { rpuSeconds: number; until: Instant };
  /** The last spell in which others were seen to keep the workgroup billed. */
  busySpell?: { since: Instant; until: Instant };
  /** Looks taken as free, until the metrics show whether the workgroup stayed busy. */
  presumedFree: Instant[];
  /** Those of the last 24 hours that turned out to be paid. They are in `paid` too. */
  misjudged: Instant[];
  /** Those that came so near the end of a spell that the metrics cannot tell. They count only against a limit that is set. */
  doubtful?: Instant[];
  lastAttemptAt?: Instant;
  /** Looks in a row that got no answer, or crashed. */
  unanswered: number;
  /** Whether AWS's query metrics count auto-copy's loads. */
  loadsCounted: 'yes' | 'no' | 'unknown';
  /** Each integration's status and error codes at the last look. */
  signatures: { id: string; listed: string }[];
  /** Open problems that only SQL can end, and when the newest of them was found. */
  awaitingSql: string[];
  awaitingSqlSince?: Instant;
  /** How many files and tables those of each code are about. */
  awaitingSqlExtents?: Partial<Record<Code, number>>;
  /** The check that last noted them. Only a later reading ends one. */
  awaitingSqlAsOf?: Instant;
  /** Looks in a row, for one topic of suspicion, that found nothing new. */
  falseAlarms: { topic: string; times: number; at: Instant }[];
  /** Suspicions that were warned of for want of budget. They stand until SQL answers. */
  unconfirmed: Suspicion[];
}

export const NEW_SQL_BUDGET: SqlBudget = {
  paid: [],
  presumedFree: [],
  misjudged: [],
  unanswered: 0,
  loadsCounted: 'unknown',
  signatures: [],
  awaitingSql: [],
  falseAlarms: [],
  unconfirmed: [],
};

const FALSE_ALARMS_KEPT_MS = 12 * HOUR_MS;

export function recentFalseAlarms(sqlBudget: SqlBudget, now: Instant): SqlBudget['falseAlarms'] {
  return sqlBudget.falseAlarms.filter((each) => now - each.at < FALSE_ALARMS_KEPT_MS);
}

/** How often in a row a suspicion on this topic has lately come to nothing. */
export function falseAlarmsOn(sqlBudget: SqlBudget, topic: string, now: Instant): number {
  return recentFalseAlarms(sqlBudget, now).find((each) => each.topic === topic)?.times ?? 0;
}
