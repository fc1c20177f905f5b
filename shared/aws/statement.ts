import type { Field } from '@aws-sdk/client-redshift-data';
import { type Instant, isoTime } from '../core/time.ts';

export interface Statement<Item> {
  /** Shown in Redshift's history, after `ingest-watch:`. */
  name: string;
  /** The views that it reads, for messages. */
  views: string;
  sql: string;
  parameters?: Record<string, string>;
  /** Columns of a `SELECT *` that `read` cannot do without. */
  needs?: string[];
  read(row: Row): Item;
}

/** A result row, read by column name. A column that is missing, NULL or blank is `undefined`. */
export class Row {
  readonly #columns: Map<string, number>;
  readonly #fields: Field[];

  constructor(columns: Map<string, number>, fields: Field[]) {
    this.#columns = columns;
    this.#fields = fields;
  }

  /** Only padding is removed: a key or a table's name may begin with a space. */
  text(column: string): string | undefined {
    const field = this.#fields[this.#columns.get(column) ?? -1];
    const value = field?.stringValue ?? field?.longValue ?? field?.doubleValue ?? field?.booleanValue;
    return value === undefined ? undefined : String(value).trimEnd() || undefined;
  }

  number(column: string): number | undefined {
    const value = Number(this.text(column));
    return Number.isFinite(value) ? value : undefined;
  }

  flag(column: string): boolean {
    return /^(t|true|1)$/i.test(this.text(column) ?? '');
  }

  /** Redshift's timestamps carry no zone and are UTC. */
  time(column: string): Instant | undefined {
    const time = Date.parse(`${this.text(column)?.replace(' ', 'T').replace(/\+00$/, '')}Z`);
    return Number.isNaN(time) ? undefined : time;
  }
}

export function timestampParameter(time: Instant): string {
  return isoTime(time).slice(0, 19).replace('T', ' ');
}
