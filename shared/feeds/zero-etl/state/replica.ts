// A zero-ETL destination database and its tables, as SQL and the metrics show them.

import type { MetricPoint } from '../../../core/facts.ts';
import type { Instant } from '../../../core/time.ts';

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
  /** When the last of its failed tables, and of its overdue resyncs, came to rest, if the latest look found that out. */
  mendedAt?: { failures?: Instant; resyncs?: Instant };
}

export type FailedTables = Pick<TableGroup, 'database' | 'cause' | 'ignored' | 'total' | 'examples'>;

/** The failed tables of a database, at the last look that saw any. */
export interface LastFailures {
  groups: FailedTables[];
  seenAt?: Instant;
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

/** The newest points that AWS's metrics have given for an integration, and since when its state has been the same. */
export interface Gauges {
  id: string;
  lagSeconds?: MetricPoint;
  state?: MetricPoint & { since: Instant };
  failedTables?: number;
  /** That count last fell after this time. */
  fewerFailedAt?: Instant;
  /** When a check saw its state turn from a broken one. */
  repairedAt?: Instant;
}
