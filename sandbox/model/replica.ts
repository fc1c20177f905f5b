import { MINUTE, SECOND } from '../clock.ts';
import type { Row } from '../sql/views.ts';
import type { Integration } from './integration.ts';

export interface ReplicaOptions {
  /** Names such as `sales.orders`, or how many to make up. */
  tables?: string[] | number;
  /** The tables that are in history mode. */
  historyMode?: string[];
  refreshIntervalMs?: number;
}

/** A database as AWS's metrics see it at one moment. */
export interface ReplicaSample {
  stateCode: number;
  replicated: number;
  failed: number;
  /** How often a table has been found to hold duplicates, ever. */
  duplicated: number;
  lagMsAt(time: number): number;
}

const STATE_CODES: Record<string, number> = { SchemaDiscoveryState: 1, CdcRefreshState: 2, ErrorState: 3 };
const CHECKPOINT = '{"txn_seq":9834,"txn_id":126597515}';

/** The destination database of a zero-ETL integration. */
export class Replica {
  readonly integration: Integration;
  readonly name: string;
  readonly createdAt: number;
  readonly refreshIntervalMs: number;
  state = 'CdcRefreshState';
  /** Whether `last_updated_timestamp` is the time of a table's last data, and not of its change of state. */
  datesByData = false;
  #stateCode?: number;
  #tables = new Map<string, Row>();
  #counts = { replicated: 0, failed: 0, duplicated: 0 };
  #lagMs = 8 * SECOND;
  #stalledAt?: number;

  constructor(integration: Integration, name: string, options: ReplicaOptions) {
    const { tables = ['public.orders'], historyMode = [] } = options;
    this.integration = integration;
    this.name = name;
    this.createdAt = integration.warehouse.clock.now();
    this.refreshIntervalMs = options.refreshIntervalMs ?? (integration.kind === 'dynamodb' ? 15 * MINUTE : 0);
    const names = Array.isArray(tables) ? tables : Array.from({ length: tables }, (_, index) => `bulk.table_${index}`);
    for (const table of names) this.#write(table, 'Synced', '').is_history_mode = historyMode.includes(table);
  }

  get tableNames(): string[] {
    return [...this.#tables.keys()];
  }

  /** Sets the `state` of SVV_INTEGRATION, such as `ErrorState`, and the metric's value if that state has none. */
  setState(state: string, stateCode?: number): void {
    this.state = state;
    this.#stateCode = stateCode;
    this.integration.sample();
  }

  /** Sets a steady lag, and ends a stall. */
  setLag(lagMs: number): void {
    this.#lagMs = lagMs;
    this.#stalledAt = undefined;
    this.integration.sample();
  }

  /** Nothing more is applied, so the lag grows with the clock. */
  stall(): void {
    this.#stalledAt = this.integration.warehouse.clock.now();
    this.integration.sample();
  }

  /** Moves a table, which may be new, to a state such as `Failed`, `ResyncInitiated` or `Synced`. */
  setTable(table: string, state: string, reason = ''): void {
    const row = this.#write(table, state, reason);
    this.integration.warehouse.journals.sys_integration_table_state_change.put({
      integration_id: row.integration_id,
      database_name: this.name,
      schema_name: row.schema_name,
      table_name: row.table_name,
      new_state: state,
      table_last_replicated_checkpoint: CHECKPOINT,
      state_change_reason: reason,
      record_time: this.integration.warehouse.clock.now(),
    });
    this.integration.sample();
  }

  /** Moves every table in one state to another. */
  moveTables(from: string, to: string): void {
    for (const [table, row] of this.#tables) if (row.table_state === from) this.setTable(table, to);
  }

  forgetTables(): void {
    for (const row of this.#tables.values()) {
      this.integration.warehouse.journals.svv_integration_table_state.delete(row);
      this.#count(row, -1);
    }
    this.#tables.clear();
  }

  sample(): ReplicaSample {
    const [lagMs, stalledAt] = [this.#lagMs, this.#stalledAt];
    return {
      ...this.#counts,
      stateCode: this.#stateCode ?? STATE_CODES[this.state] ?? 0,
      lagMsAt: (time) => lagMs + time - (stalledAt ?? time),
    };
  }

  #write(table: string, state: string, reason: string): Row {
    const { clock, journals } = this.integration.warehouse;
    const dot = table.indexOf('.');
    const row = this.#tables.get(table) ?? {
      integration_id: this.integration.id,
      target_database: this.name,
      schema_name: table.slice(0, dot),
      table_name: table.slice(dot + 1),
      table_last_replicated_checkpoint: CHECKPOINT,
      table_rows: 1000,
      table_size: 16,
      is_history_mode: false,
    };
    this.#count(row, -1);
    const updatedAt = this.datesByData && state !== 'Synced' ? row.last_updated_timestamp : undefined;
    Object.assign(row, { table_state: state, reason, last_updated_timestamp: updatedAt ?? clock.now() });
    this.#count(row, 1);
    this.#tables.set(table, row);
    journals.svv_integration_table_state.put(row);
    return row;
  }

  #count({ table_state: state, reason }: Row, change: number): void {
    if (state === 'Failed') this.#counts.failed += change;
    if (state !== 'Synced') return;
    this.#counts.replicated += change;
    if (change > 0 && /duplicate rows/i.test(String(reason))) this.#counts.duplicated++;
  }
}
