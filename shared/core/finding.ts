// What every rule answers with. This folder has the words and helpers that all others share, and imports none of them.
import { CATALOGUE, type Code, type Severity } from './catalogue.ts';
import { isJobNamed } from './job-name.ts';
import { isWhole, type ReadStatus, readFailureOf } from './reading.ts';
import { SUBJECT_KINDS, type SubjectKind } from './subject-kinds.ts';
import type { Instant } from './time.ts';

/** What a finding is about, within one warehouse. Named, never numbered: ids change when a job is recreated. */
export interface Subject {
  kind: SubjectKind;
  name: string;
}

export interface Failures {
  /** What went wrong in them. */
  causes: string[];
  /** An earlier cause that is not among these may still hold. */
  mayHaveMore?: boolean;
  newestAt?: Instant;
  /** Of a wait, which is a failure only some time after its file came. */
  lastArrivalAt?: Instant;
  /** Since when each cause has held, where that is known. */
  since?: Record<string, Instant>;
}

export interface Finding {
  code: Code;
  severity: Severity;
  subject: Subject;
  since: Instant;
  /** One or two sentences of plain text: what stopped and how much. May hold names from Redshift or S3. */
  summary: string;
  /** Counts, and the first few files or tables. */
  evidence: Record<string, unknown>;
  /**
   * Identifies each thing that it is about, such as each failed table, so that a new one is told even when the count
   * stays the same. It is never shown, so a hash will do. Give all of them, or leave it out.
   */
  members?: string[];
  /** Where it is about failures that go on happening. Never shown. */
  failures?: Failures;
  /** Findings with the same words here are told as one problem. They end a sentence about the feeds. */
  sharedCause?: string;
  nextStep: string;
  /** Statements or commands to paste, in which names are already quoted. */
  commands?: string[];
  /** It is told in the daily digest, and gets no message of its own. */
  inDigest?: true;
  /** Nobody has asked for its feed to be watched, so it is no reason to wake a workgroup. */
  isUndeclared?: true;
  /** Free signals point to it, and no SQL could be spent to make sure. */
  unconfirmed?: true;
  /** Free signals point to a further failure that no SQL could be spent on. It is shown with the incident, as sentences. */
  suspicion?: string;
  /** Of `integration-needs-attention`: an error names a cause other than failed tables. */
  beyondTables?: true;
  /** Of `cannot-see`: the role in the warehouse's account cannot be assumed. */
  unreachable?: true;
}

/** What the records show of when a problem ended. */
export interface Mending {
  /** The latest mending of its kind, which may be that of an earlier problem. */
  at?: Instant;
  /** A time by which it was over, where nothing shows the mending itself. */
  overBy?: Instant;
  /** The times, in order, of all that would end it, such as each delivery of a silent feed. */
  cures?: (Instant | undefined)[];
}

export type Outcome =
  /** A muted finding is true but explained by a cause. It opens no incident and ends none. */
  | { state: 'firing'; finding: Finding; mutedBy?: Code | 'maintenance' | 'restore' }
  /** Seen to be untrue, in whole readings of which the oldest is from `asOf`. It ends an incident last seen before that. */
  | { state: 'clear'; asOf: Instant; mending?: Mending }
  | { state: 'inconclusive' | 'not-applicable' | 'unknown'; why: string };

/** The readings that an answer rests on. One that has never been made is `undefined`. */
export type Evidence = [ReadStatus | undefined, ...(ReadStatus | undefined)[]];

export type Assessment = { code: Code; subject: Subject } & Outcome;

export type FindingText = Omit<Finding, 'code' | 'subject' | 'severity'> & { severity?: Severity };

export function firing(code: Code, subject: Subject, text: FindingText): Assessment {
  const finding = { ...text, code, subject, severity: text.severity ?? CATALOGUE[code].severity };
  return { code, subject, state: 'firing', finding };
}

/** It could not be told. This is never healthy, and the user is shown `why`, which is a sentence. */
export function unknown(code: Code, subject: Subject, why: string): Assessment {
  return { code, subject, state: 'unknown', why };
}

/** The problem is absent from this evidence. Unless all of it is whole, that proves nothing and gives `unknown`. */
export function clear(code: Code, subject: Subject, ...evidence: Evidence): Assessment {
  const whole = evidence.filter(isWhole);
  if (whole.length === evidence.length) {
    return { code, subject, state: 'clear', asOf: Math.min(...whole.map((each) => each.asOf)) };
  }
  const cause = evidence.map(readFailureOf).find(Boolean)?.cause;
  return unknown(code, subject, cause ?? 'The latest look did not read all that this depends on.');
}

/** Lets a `clear` date the end of its incident. */
export function withMending(answer: Assessment, mending: Mending): Assessment {
  return answer.state === 'clear' ? { ...answer, mending } : answer;
}

/**
 * The evidence shows something under way that is normal, such as a table that is resyncing. That is healthy by
 * itself, but it ends no incident, since the problem may be back when it is over.
 */
export function inconclusive(code: Code, subject: Subject, why: string, ...evidence: Evidence): Assessment {
  const answer = clear(code, subject, ...evidence);
  return answer.state === 'clear' ? { code, subject, state: 'inconclusive', why } : answer;
}

/**
 * The question does not arise, because of the configuration or of what the subject is. It closes an incident
 * without a recovery, so it must never stand for something that could not be read.
 */
export function notApplicable(code: Code, subject: Subject, why: string): Assessment {
  return { code, subject, state: 'not-applicable', why };
}

export function subjectKey({ kind, name }: Subject): string {
  return `${kind}:${name}`;
}

/** `table` is `database.schema.table`, and `sources` are the prefixes that it has loaded from, as `s3://bucket/prefix`. */
export type Nameable = Subject & { table?: string; sources?: string[] };

function hasName({ kind, name }: Subject, wanted: string): boolean {
  return SUBJECT_KINDS[kind].isInDatabase ? isJobNamed(name, wanted) : name === wanted;
}

/** Whether a name may stand for this feed: its own, with or without its database, its table's, or that of one of its files. */
export function isFeedNamed(feed: Nameable, wanted: string): boolean {
  if (wanted.startsWith('s3://') && feed.sources?.some((source) => wanted.startsWith(source))) return true;
  return hasName(feed, wanted) || (feed.table !== undefined && `.${feed.table}`.endsWith(`.${wanted.toLowerCase()}`));
}

/** Those that a name stands for. A feed's own name comes before another's table. */
export function feedsNamed<Each>(all: Each[], feedOf: (each: Each) => Nameable, wanted: string): Each[] {
  const own = all.filter((each) => hasName(feedOf(each), wanted));
  return own.length > 0 ? own : all.filter((each) => isFeedNamed(feedOf(each), wanted));
}

/** With no names, every feed is wanted. */
export function isFeedWanted(feed: Nameable, names: string[] | undefined): boolean {
  return names?.some((name) => isFeedNamed(feed, name)) ?? true;
}

export function sameSubject(a: Subject, b: Subject): boolean {
  return a.kind === b.kind && a.name === b.name;
}

/** How many files or tables a finding is about. */
export function extentOf({ evidence }: Finding): number {
  return [evidence.files, evidence.tables].find((each) => typeof each === 'number') ?? 1;
}
