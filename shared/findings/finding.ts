import type { Instant } from '../time.ts';
import { CATALOGUE, type Code, type Severity } from './catalogue.ts';

export type FeedKind = 'copy-job' | 'zero-etl';

/** What a finding is about, within one warehouse. Named, never numbered: ids change when a job is recreated. */
export interface Subject {
  kind: FeedKind | 'integration' | 'warehouse';
  name: string;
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
  nextStep: string;
  /** Statements or commands to paste, in which names are already quoted. */
  commands?: string[];
  /** Free signals point to it, and no SQL could be spent to make sure. */
  unconfirmed?: true;
  /** Of `cannot-see`: the role in the warehouse's account cannot be assumed. */
  unreachable?: true;
}

export type Outcome =
  /** A muted finding is true but explained by a cause. It opens no incident and ends none. */
  | { state: 'firing'; finding: Finding; mutedBy?: Code | 'maintenance' | 'restore' }
  /** Seen to be untrue. Only this ends an incident. */
  | { state: 'clear' }
  | { state: 'unknown'; why: string };

export type Assessment = { code: Code; subject: Subject } & Outcome;

export type FindingText = Omit<Finding, 'code' | 'subject' | 'severity'> & { severity?: Severity };

export function firing(code: Code, subject: Subject, text: FindingText): Assessment {
  const finding = { ...text, code, subject, severity: text.severity ?? CATALOGUE[code].severity };
  return { code, subject, state: 'firing', finding };
}

export function clear(code: Code, subject: Subject): Assessment {
  return { code, subject, state: 'clear' };
}

export function unknown(code: Code, subject: Subject, why: string): Assessment {
  return { code, subject, state: 'unknown', why };
}

export function subjectKey({ kind, name }: Subject): string {
  return `${kind}:${name}`;
}
