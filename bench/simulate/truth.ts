import type { Code } from '../../shared/core/catalogue.ts';
import type { Instant } from '../../shared/core/time.ts';

/** A job or a zero-ETL database with its integration, or the warehouse itself. */
export interface Target {
  name: string;
  integration?: string;
  /** The end of the name of the alarm that pages for it. */
  alarm: string;
}

export interface Claim {
  code: Code;
  subject: string;
}

/** Something that the simulation did to the world. The monitor is judged against these, and never against its state. */
export interface Fault {
  kind: string;
  target: Target;
  /** What must be announced if it lasts. */
  claim: Claim;
  critical: boolean;
  /** What else it makes true. */
  alsoTrue: Claim[];
  /** How long it takes to be a finding for certain, such as the wait for a file and then its 15 minutes. */
  ripensMs: number;
  /** Whether it takes SQL to see it, which Serverless rations. */
  needsSql: boolean;
  /** For a loss of sight, the feeds that it hides. */
  hides?: Target[];
  from: Instant;
  mendedAt?: Instant;
  /** When the world was right again, which can be later than the mending. */
  until?: Instant;
  mend?(): void;
}

/** What a kind of fault says of itself once it has begun. */
export type Harm = Pick<Fault, 'claim' | 'mend' | 'hides'> &
  Partial<Pick<Fault, 'critical' | 'alsoTrue' | 'ripensMs' | 'needsSql'>>;

export function holdsAt({ from, until = Number.POSITIVE_INFINITY }: Fault, time: Instant): boolean {
  return from <= time && time < until;
}

export function makesTrue({ claim, alsoTrue }: Fault, { code, subject }: Claim): boolean {
  return [claim, ...alsoTrue].some((each) => each.code === code && each.subject === subject);
}

export const INVARIANTS = {
  announced: 'Every lasting fault is announced, and so is its end',
  recovery: 'No recovery is announced falsely',
  blind: 'Nothing reads healthy while blind',
  budget: 'The SQL budget holds',
  repeat: 'A message repeats only when in doubt',
  invented: 'Nothing is announced that never happened',
};

export type Invariant = keyof typeof INVARIANTS;
