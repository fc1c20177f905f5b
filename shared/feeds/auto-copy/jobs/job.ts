// A COPY JOB as Redshift defines it. This folder reads its COPY, and writes a plain one like it.
import type { Instant } from '../../../core/time.ts';

export interface S3Location {
  bucket: string;
  prefix: string;
}

export const uriOf = ({ bucket, prefix }: S3Location): string => `s3://${bucket}/${prefix}`;

export interface JobFacts {
  /** `database/job`. */
  name: string;
  database: string;
  /** Missing, like `auto`, when only the job's channel could be seen. */
  id?: string;
  auto?: boolean;
  /** From a column that AWS does not document, so it only dates the end of an incident. */
  createdAt?: Instant;
  /** Only where Redshift shows it whole. */
  location?: S3Location;
  /** The table and column list, and the options, of the job's COPY. They hold no comment and no secret. */
  target?: string;
  options?: string;
  /** Of the target, where Redshift shows it. */
  tableId?: string;
  /** Redshift blanks the role in the COPY, and shows it in a column of its own. Missing if that is cut. */
  role?: string;
  /** Missing in what version 0.1.0 stored, which took comments for SQL. */
  readByTokens?: true;
  /** Of the columns that hold its definition, by name. They show a change even where the text is cut short. */
  digests?: Record<string, string>;
  /** Its row in SVV_COPY_JOB_INTEGRATIONS. */
  channel?: { arn: string; bucket: string; state: string; jobState?: number };
}

/** A job that has files in Redshift's record and no definition. */
export interface FormerJob {
  name: string;
  bucket?: string;
  firstFileAt: Instant;
  lastFileAt: Instant;
}
