import type { Timer } from '../clock.ts';
import type { Content } from './bucket.ts';
import { type Load, recordLoad, startLoad } from './loads.ts';
import type { Warehouse } from './warehouse.ts';

export type CopyContent = Content & Pick<Load, 'skippedRows' | 'noLoad'> & { key?: string };

/** Something like Airflow, which fills one table with plain COPYs. */
export class Loader {
  readonly table: string;
  #warehouse: Warehouse;
  #files = 0;

  /** `table` is with its schema. */
  constructor(warehouse: Warehouse, table: string) {
    this.#warehouse = warehouse;
    this.table = table;
  }

  /** Its name as a feed. */
  get name(): string {
    return `${this.#warehouse.database}.${this.table}`;
  }

  /** Begins a COPY of a new file, or of `key`, and gives the function that ends it. */
  start(content: CopyContent = {}): () => boolean {
    return startLoad(this.#warehouse, this.#loadOf(content));
  }

  /** Says whether it completed. */
  copy(content?: CopyContent): boolean {
    return this.start(content)();
  }

  copyEvery(periodMs: number, first?: number, content?: () => CopyContent): Timer {
    return this.#warehouse.clock.every(periodMs, () => void this.copy(content?.()), first);
  }

  /** Writes a past in which a COPY ran at each of these times. */
  seedHistory(times: number[], content: (at: number) => CopyContent = () => ({})): void {
    for (const at of times) recordLoad(this.#warehouse, this.#loadOf(content(at)), at)(at);
  }

  #loadOf({ key = `${this.table}/${++this.#files}.csv`, skippedRows, noLoad, ...content }: CopyContent): Load {
    const { database, region } = this.#warehouse;
    const bucket = region.bucket('acme-staging');
    const [objects, source] = [[bucket.put(key, content)], `s3://${bucket.name}/${key}`];
    return { database, table: this.table, bucket, objects, source, jobId: 0, skippedRows, noLoad };
  }
}
