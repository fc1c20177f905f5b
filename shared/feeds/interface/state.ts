import type { DatabaseUser, KnownIntegration, WarehouseFacts } from '../../core/facts.ts';
import type { ReadStatus } from '../../core/reading.ts';
import type { Instant } from '../../core/time.ts';
import type { Versions } from '../../core/versions.ts';
import type { RestoreState } from '../../restore/restore.ts';
import type { SqlBudget } from '../../sql-budget/sql-budget.ts';

/** What is known of a warehouse whatever its feeds. Each kind adds keys of its own. Plain JSON, and never changed in place. */
export interface CommonState extends RestoreState {
  /** The latest attempt to read the warehouse's status, and the last that worked. */
  statusRead?: ReadStatus;
  warehouse?: WarehouseFacts & { conditionSince: Instant };
  /** When it was last found able to ingest after being down. */
  resumedAt?: Instant;
  integrations: Versions<KnownIntegration>;
  /** The latest look, and whether any of its statements got through to the database. */
  sql?: { asOf: Instant; answered: boolean; user?: DatabaseUser };
  /** When SQL last answered. */
  answeredAt?: Instant;
  sqlBudget: SqlBudget;
  /** The tables that jobs fill, which no other kind takes for its own. */
  filledTables?: string[];
  /** When some or all of the stored state was found missing or damaged. */
  lostAt?: Instant;
}
