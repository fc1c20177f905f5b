import type {
  Gauges,
  IntegrationFacts,
  JobActivity,
  JobFacts,
  ReplicaFacts,
  TableGroup,
  WarehouseFacts,
} from '../core/facts.ts';
import type { Blindness, Reading, Sight } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import type { Inventory } from '../core/versions.ts';
import type { Coverage } from '../feeds/auto-copy/files/coverage.ts';
import type { HistoryMark } from '../feeds/auto-copy/files/history-breaks.ts';
import type { Ledger } from '../feeds/auto-copy/files/ledger.ts';
import type { FormerJob, Restore, RestoreCall } from '../restore/restore.ts';
import { type Cadence, NEW_CADENCE } from '../sql-budget/sql-budget.ts';

export type KnownIntegration = IntegrationFacts & { statusSince: Instant };

export interface RunningCopy {
  database: string;
  table: string;
  startedAt: Instant;
}

/** What the latest look with SQL found, beyond the inventories and the ledgers. */
export interface SqlMemory {
  asOf: Instant;
  /** Whether any statement got through to the database. */
  answered: boolean;
  /** The database user, and whether it is a superuser or holds `sys:monitor`. */
  user?: { name: string; seesAll: boolean };
  channels: Sight;
  fileRecord: Sight;
  loadErrors: Sight;
  /** The completed loads of each file. Missing when there was no prefix to ask about. */
  loadProofs?: Sight;
  /** The tables into which a COPY by hand is running. Only an audit asks. */
  runningByHand?: RunningCopy[];
  activity: Reading<JobActivity[]>;
  /** Integrations that SVV_INTEGRATION lists with no destination database. */
  awaitingDatabase: string[];
  tables: Reading<TableGroup[]>;
  formerJobs?: FormerJob[];
}

/** All that is known of one warehouse. Plain JSON, and never changed in place. */
export interface Memory {
  /** The latest attempt to read the warehouse's status, and the last that worked. */
  statusSight?: Sight;
  warehouse?: WarehouseFacts & { conditionSince: Instant };
  /** When it was last found able to ingest after being down. */
  resumedAt?: Instant;
  integrations: Inventory<KnownIntegration>;
  jobs: Inventory<JobFacts>;
  replicas: Inventory<ReplicaFacts>;
  gauges?: Gauges[];
  sql?: SqlMemory;
  /** When SQL last answered. */
  answeredAt?: Instant;
  historyMark?: HistoryMark;
  /** When each database was last asked for its jobs. */
  databasesAskedAt?: Record<string, Instant>;
  /** By the id of its ledger. */
  coverage: Record<string, Coverage>;
  cadence: Cadence;
  /** The latest few, oldest first. */
  restores?: Restore[];
  tableRestore?: RestoreCall;
  /** Why the schedule has for some time been unable to read CloudTrail's history. */
  trailGap?: Blindness & { since: Instant };
  /** When some or all of the stored state was found missing or damaged, so that ledgers had to start again. */
  lostAt?: Instant;
  /** A ledger that did not change keeps its identity from one check to the next. */
  ledgers: Ledger[];
}

export function emptyMemory(): Memory {
  return {
    integrations: { versions: [] },
    jobs: { versions: [] },
    replicas: { versions: [] },
    coverage: {},
    cadence: NEW_CADENCE,
    ledgers: [],
  };
}
