import type { Assessment, Finding, Subject } from './finding.ts';
import type { FeedKindName } from './subject-kinds.ts';
import type { Instant } from './time.ts';
import type { Warehouse } from './warehouse.ts';

export type Status = 'healthy' | 'unhealthy' | 'unknown';

export interface FeedReport {
  kind: FeedKindName;
  name: string;
  /** Counts the feed's own findings and those of its causes: its integration and its warehouse. */
  status: Status;
  /** The name of the integration that feeds it, where known. */
  integration?: string;
  /** The table that it fills, as `database.schema.table`, if that is one. */
  table?: string;
  /** The prefixes that it loads from or has done, as `s3://bucket/prefix`. */
  sources?: string[];
  /** It was only discovered, and has no alarm. */
  isUndeclared?: true;
  /** When SQL last vouched for it. */
  verifiedAt?: Instant;
  lastArrivalAt?: Instant;
  lastLoadAt?: Instant;
  /** Files that arrived and that no SQL has yet shown to be loaded. */
  unverified?: { files: number; since: Instant };
  /** When a file is expected, in words, and as an `expect:` value to pin in the configuration. */
  rhythm?: { source: 'declared' | 'learned'; words: string; dueAt: Instant; pin?: string };
  /** How much of the prefix and of Redshift's record were compared, in words. */
  coverage?: string;
  partlyCovered?: boolean;
  lagSeconds?: number;
  /** Its lag is over what its source and refresh interval explain, though perhaps not yet a finding. */
  isFallingBehind?: true;
  tables?: { replicated: number; failed: number };
}

/** What a kind of feed has to say of one, beyond its findings. */
export type FeedDetails = Omit<FeedReport, 'kind' | 'name' | 'status' | 'integration'>;

export interface IntegrationReport {
  name: string;
  source: 's3' | 'zero-etl';
  /** The last part of its ARN, which is the `IntegrationId` of AWS's metrics. */
  id?: string;
  status: Status;
}

/** Why something is not known to be healthy, where no finding says so. */
export interface Doubt {
  subject: Subject;
  /** A sentence. */
  why: string;
}

/** The result of one check of one warehouse. */
export interface Report {
  warehouse: Warehouse;
  checkedAt: Instant;
  status: Status;
  feeds: FeedReport[];
  integrations: IntegrationReport[];
  /** Firing and not muted, the worst first. */
  findings: Finding[];
  doubts: Doubt[];
  sql: {
    /** Whether this check ran SQL, and why or why not. */
    looked: boolean;
    reason: string;
    /** Paid looks debited by this check, and what they cost by the billing model. */
    paidLooks: number;
    paidUsd: number;
    /** When SQL last answered. */
    asOf?: Instant;
    /** For a Serverless workgroup: paid looks in the last 24 hours, those that it earns a day, and those that it may take now. */
    budget?: { spent: number; limit: number; left?: number; loadsCounted: 'yes' | 'no' | 'unknown' };
  };
}

export interface Judgement {
  report: Report;
  /** Every question asked, for incidents and metrics. A code and subject that is absent here is unknown. */
  assessments: Assessment[];
  /** Subjects no longer watched: their incidents close without a recovery, and their alarms go. */
  retired: Subject[];
}

/** A known problem outranks unknown. */
export function worstStatus(statuses: Status[]): Status {
  return statuses.includes('unhealthy') ? 'unhealthy' : statuses.includes('unknown') ? 'unknown' : 'healthy';
}

export function statusOfAssessment(assessment: Assessment): Status {
  if (assessment.state === 'unknown') return 'unknown';
  if (assessment.state !== 'firing') return 'healthy';
  if (assessment.code === 'cannot-see' || assessment.finding.unconfirmed) return 'unknown';
  if (assessment.finding.severity === 'info') return 'healthy';
  // A cause has a status of its own. A maintenance window or a restore has none, and must not pass for health.
  if (assessment.mutedBy === 'maintenance' || assessment.mutedBy === 'restore') return 'unknown';
  return assessment.mutedBy ? 'healthy' : 'unhealthy';
}
