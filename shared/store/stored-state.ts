import type { KnownAlarms } from '../alerts/cloudwatch/reconcile.ts';
import type { Report } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import type { Ledger } from '../feeds/auto-copy/files/ledger.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
import type { Unwritten } from '../history/unwritten.ts';
import type { Loss } from '../incidents/forgotten.ts';
import type { IncidentLog } from '../incidents/incident.ts';
import type { PartRef } from './parts.ts';
import type { Slot } from './slots.ts';
import type { Item, Key } from './table.ts';

/** What the latest check concluded. */
export interface LastResult {
  /** It may have missed whatever happened after this. */
  startedAt: Instant;
  report: Report;
  log: IncidentLog;
  alarms: KnownAlarms;
  history?: Unwritten;
  woundDown?: boolean;
  /** The gists of what commands have found and the stack has looked for, since its own report last changed. */
  lookedFor?: string[];
  /** The last check that published every alarm's metric, as one that a command asked for does not. */
  publishedAt?: Instant;
}

export interface WatchState {
  state: WarehouseState;
  lastResult?: LastResult;
  /** What could not be read. It is kept until a check has taken it into the incidents. */
  loss?: Loss;
  /** The state began afresh, and CloudWatch has not yet said whether alarms from before are firing. */
  alarmsUnread?: true;
}

/** What is left to remove from the table. */
export interface Upkeep {
  /** Items that the state has not named since `at`. A command may still be reading them. */
  discarded: { at: Instant; keys: Key[] }[];
  sweptAt: Instant;
  /** Every shard up to this name is named by the state, or is among the discarded. */
  sweptThrough?: string;
}

/** All but the ledgers, which are large and seldom change, and so are parts of their own. */
export interface Core extends Omit<WatchState, 'state'> {
  state: Omit<WarehouseState, 'ledgers'>;
  /** The parts of each, in the order of a `PagedLedger`. */
  ledgers: PartRef[][];
  spare: Slot[];
  upkeep: Upkeep;
  /** No head came before it, so finding it without one only shows that the first save did not finish. */
  first?: true;
}

/** A warehouse's state with where it is stored, which is what a save starts from. */
export interface StoredVersion extends Pick<Core, 'spare' | 'upkeep'> {
  watchState: WatchState;
  /** As it was read, whole or not. */
  headItem?: Item;
  core?: Partial<PartRef>;
  refs: Map<Ledger, PartRef[]>;
}
