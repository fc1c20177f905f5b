// A finding that has been told, followed from check to check until it ends. This folder decides what is news, and knows
// nothing of how it is sent.
import { CATALOGUE, type Code } from '../core/catalogue.ts';
import { type Finding, type Subject, subjectKey } from '../core/finding.ts';
import type { Signed } from '../core/operator-actions.ts';
import type { Instant } from '../core/time.ts';

/** Holds back messages and pages. It changes no judgement. */
export interface Silence extends Signed {
  subject: Subject;
  until: Instant;
}

export type News =
  | 'opened'
  | 'escalated'
  | 'confirmed'
  | 'grown'
  | 'changed'
  | 'new-cause'
  | 'suspected'
  | 'renewed'
  | 'unsilenced'
  | 'reminder'
  | 'ended';

export type Ending = { at: Instant } & (
  | {
      how: 'recovered';
      mendedAt?: Instant;
      /** Nothing shows when it was mended, and that may have been long before it was seen. */
      atLatest?: true;
    }
  /** Still true, but now only `info`. */
  | { how: 'eased'; summary: string }
  /** It stood for whatever an alarm was firing for, and an incident of its own now does. */
  | { how: 'found' }
  /** The question no longer arises, as after a change to the configuration. */
  | { how: 'withdrawn'; why: string }
  | { how: 'acknowledged' | 'retired'; by?: Signed }
  /** A suspicion that SQL did not bear out, or whose signs went before any SQL ran. */
  | { how: 'refuted' | 'faded' }
  /** A suspicion about the warehouse that SQL pinned on these feeds. */
  | { how: 'traced'; to: string[] }
);

export interface ToldFailures {
  causes: string[];
  /** Since when any of those has not been found. */
  awaySince?: Record<string, Instant>;
  newestAt?: Instant;
  /** The latest acknowledgement that the incident has outlived, and the causes that had been told by then. */
  acknowledged?: { at: Instant; causes: string[] };
}

export interface Incident {
  /** As it was when last seen firing. */
  finding: Finding;
  /** The integration of its feed when it opened. */
  integration?: string;
  openedAt: Instant;
  lastFiringAt: Instant;
  lastCriticalAt?: Instant;
  /** It is critical, and has not yet lasted for its `pageAfter`. With `isUnproven`, its page waits until it is found again. */
  pageHold?: { since?: Instant; until: Instant; isUnproven?: true };
  /** The latest check that found it true but muted. */
  lastMutedAt?: Instant;
  /** What the latest check made of it. `clear` is for one that flaps and has not stayed away long enough. */
  latest: 'firing' | 'muted' | 'unknown' | 'clear';
  /** With `unknown`, why the latest check could not end it. */
  whyOpen?: string;
  clearSince?: Instant;
  /** How often it has come back, each time soon after ending. */
  returns: number;
  /** Opened without SQL, and not confirmed since. */
  suspected: boolean;
  /** It is confirmed, and this further failure is not. */
  suspicion?: string;
  /** When such a suspicion was last told. */
  suspicionToldAt?: Instant;
  /** The numbers of the alarms that it has fired beside its feed's own, which was firing already. */
  furtherAlarms?: number[];
  toldOf?: ToldFailures;
  /** When SQL had last answered, at the latest check that found it. */
  sqlAsOf?: Instant;
  /** The alarm that it pages through, where that was found firing and is not its subject's own. */
  alarm?: string;
  /** Its proof was lost at `at`, so not finding it proves nothing. `lookedAt` is the first check with SQL since. */
  forgotten?: { at: Instant; extent: number; lookedAt?: Instant };
  /** The time of the latest acknowledgement that does not cover it. */
  outlivedAck?: Instant;
  silenced?: boolean;
  /** Its failed tables are why the integration needs attention, which therefore gets no message of its own. */
  explainsIntegration?: boolean;
  /** The latest thing to tell, with the number of files or tables at that time, and which they were. */
  news: { kind: News; sequence: number; at: Instant; extent: number; members?: string[] };
  /** Each destination that is to hear of it, with the sequence number at which that was decided. */
  audience: Record<string, number>;
  /** When a destination was last added. */
  joinedAt?: Instant;
  ending?: Ending;
  /** What the history needs and later checks would overwrite. */
  past?: { since: Instant; toldAt?: Instant; pagedAt?: Instant; acknowledgements?: Signed[] };
}

/** An incident after a check, and what about it is worth telling. */
export interface IncidentChange {
  incident: Incident;
  news?: News;
}

export interface IncidentLog {
  /** Rises with each check, also across a loss of state. What is owed to a destination is all that has a higher number than its receipt. */
  sequence: number;
  incidents: Incident[];
  /** Since when each finding that must last a while has been firing. */
  pending: Record<string, Instant>;
}

/** For each destination, the sequence number up to which it has been told. */
export type Receipts = Record<string, number>;

export const EMPTY_LOG: IncidentLog = { sequence: 0, incidents: [], pending: {} };

export function questionKey({ code, subject }: { code: Code; subject: Subject }): string {
  return `${code} ${subjectKey(subject)}`;
}

export function isNotice({ finding }: Incident): boolean {
  return CATALOGUE[finding.code].notice === true;
}

export function isOpen(incident: Incident): boolean {
  return !incident.ending && !isNotice(incident);
}

export function isCritical(incident: Incident): boolean {
  return isOpen(incident) && incident.finding.severity === 'critical';
}

export function isPaging(incident: Incident): boolean {
  return isCritical(incident) && !incident.pageHold;
}

/** Only a reading from after this can end it. */
export function lastTrueAt({ lastFiringAt, lastMutedAt = 0 }: Incident): Instant {
  return Math.max(lastFiringAt, lastMutedAt);
}

export function isFlapping({ returns }: Incident): boolean {
  return returns >= 2;
}

export function hasHeardOf({ audience }: Incident, destination: string, receipt: number): boolean {
  return (audience[destination] ?? Number.POSITIVE_INFINITY) <= receipt;
}

export function isOwed({ audience, news }: Incident, destination: string, receipt: number): boolean {
  const joined = audience[destination];
  return joined !== undefined && Math.max(joined, news.sequence) > receipt;
}
