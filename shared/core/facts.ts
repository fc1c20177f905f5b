import type { Instant } from './time.ts';

export interface WarehouseFacts {
  /** As AWS words it, in lower case. */
  status: string;
  condition: 'available' | 'changing' | 'down' | 'gone' | 'unrecognised';
  /** What integrations name as their target. */
  namespaceArn?: string;
  namespaceName?: string;
  workgroupId?: string;
  firstDatabase?: string;
  baseRpu?: number;
  patch?: string;
  createdAt?: Instant;
  /** A cluster's `RestoreStatus`. */
  restoreStatus?: string;
  multiAz?: true;
}

export interface IntegrationFacts {
  arn: string;
  id: string;
  /** Its own name, else the last part of its source's ARN. */
  name: string;
  sourceArn: string;
  source: 's3' | 'dynamodb' | 'application' | 'database';
  bucket?: string;
  status: string;
  /** Each message is cut down to its known phrases and names. */
  errors: { code: string; message?: string }[];
  createdAt?: Instant;
}

export interface S3Location {
  bucket: string;
  prefix: string;
}

export interface JobFacts {
  /** `database/job`. */
  name: string;
  database: string;
  /** Missing, like `auto`, when only the job's channel could be seen. */
  id?: string;
  auto?: boolean;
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

/** What SYS_LOAD_HISTORY and SYS_COPY_JOB_INFO hold of one job. */
export interface JobActivity {
  job: string;
  table?: string;
  lastCompletedAt?: Instant;
  running: { startedAt: Instant; source?: string; files?: number }[];
  /** The newest aborted load that could not be tied to a file. */
  unexplainedFailure?: LoadFailure;
  lastMessage?: { at: Instant; text: string };
}

export interface LoadFailure {
  at: Instant;
  queryId?: string;
  table?: string;
  line?: number;
  column?: string;
  code?: number;
  /** The known phrases of Redshift's message. Show it through `explainLoadError`. */
  message?: string;
}

/** A zero-ETL destination database. */
export interface ReplicaFacts {
  name: string;
  integrationId: string;
  state: string;
  lagMs?: number;
  refreshIntervalMs: number;
  replicatedTables: number;
  failedTables: number;
  historyMode: boolean;
  createdAt?: Instant;
  /** The first look that saw it in this state. */
  stateSince?: Instant;
  resyncs?: Resyncs;
  lastFailures?: LastFailures;
}

export type FailedTables = Pick<TableGroup, 'database' | 'cause' | 'ignored' | 'total' | 'examples'>;

/** The failed tables of a database, at the last look that saw any. */
export interface LastFailures {
  groups: FailedTables[];
  /** The first look since then at which every table was at rest. */
  endedAt?: Instant;
}

/** A resync had begun by `since`, and as far as is known not before `notBefore`. */
export interface ResyncStart {
  since: Instant;
  notBefore: Instant;
}

/** The tables of a database that were resyncing when its tables were last read, by a hash of their names. */
export interface Resyncs {
  asOf: Instant;
  tables: Record<string, ResyncStart>;
}

/** The tables of one database that share a state, a cause and the two flags. */
export interface TableGroup {
  database: string;
  state: string;
  /** A `Cause`, or `other`. */
  cause: string;
  ignored: boolean;
  historyMode: boolean;
  total: number;
  oldestUpdateAt?: Instant;
  newestUpdateAt?: Instant;
  /** The longest in this state first. */
  examples: { schema: string; table: string; reason?: string }[];
  /** Of failed tables, where every one was read: a hash of each name. */
  members?: string[];
  /** Of resyncing tables: the earliest dates among them. */
  resync?: ResyncStart;
}

export interface MetricPoint {
  at: Instant;
  value: number;
}

/** The newest points that AWS's metrics have given for an integration, and since when its state has been the same. */
export interface Gauges {
  id: string;
  lagSeconds?: MetricPoint;
  state?: MetricPoint & { since: Instant };
}

/** AWS's own metrics for a Serverless workgroup. Series are oldest first, and counts are per five minutes. */
export interface FreeMetrics {
  loadsSucceeded: MetricPoint[];
  loadsFailed: MetricPoint[];
  computeSeconds: MetricPoint[];
  integrations: {
    id: string;
    lagSeconds?: MetricPoint;
    state?: MetricPoint;
    failedTables?: number;
    /** The minutes in which tables were found to hold duplicates, and how many. It says nothing of those found before. */
    duplicatesFound?: MetricPoint[];
  }[];
}
