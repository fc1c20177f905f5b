import { type Cadence, NEW_CADENCE } from '../cadence/cadence.ts';
import type { Ledger, ListingProgress } from '../files/ledger.ts';
import type { Blindness, Reading, Sight } from '../reading.ts';
import type { FormerJob, Restore, RestoreCall } from '../restore/restore.ts';
import type { Instant } from '../time.ts';
import type { Inventory } from './dated.ts';
import type {
  Gauges,
  IntegrationFacts,
  JobActivity,
  JobFacts,
  ReplicaFacts,
  TableGroup,
  WarehouseFacts,
} from './facts.ts';

export type KnownIntegration = IntegrationFacts & { statusSince: Instant };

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
  /** Missing when no file needed a search for the COPY that loaded it. */
  loadProofs?: Sight;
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
  /** When Redshift's record of each job's files was last read, by `database/job`. */
  recordAsOf: Record<string, Instant>;
  listings: ListingProgress[];
  cadence: Cadence;
  /** The latest few, oldest first. */
  restores?: Restore[];
  tableRestore?: RestoreCall;
  /** Why the schedule has for some time been unable to read CloudTrail's history. */
  trailGap?: Blindness & { since: Instant };
  /** When some or all of the stored state was found missing or damaged, so that ledgers had to start again. */
  lostAt?: Instant;
  /** One per job. A ledger that did not change keeps its identity from one check to the next. */
  ledgers: Ledger[];
}

export function emptyMemory(): Memory {
  return {
    integrations: { versions: [] },
    jobs: { versions: [] },
    replicas: { versions: [] },
    recordAsOf: {},
    listings: [],
    cadence: NEW_CADENCE,
    ledgers: [],
  };
}

/** Whether the latest look showed the record of this job's files. */
export function hasCurrentRecord(memory: Memory, job: string): boolean {
  return memory.sql !== undefined && memory.recordAsOf[job] === memory.sql.asOf;
}
