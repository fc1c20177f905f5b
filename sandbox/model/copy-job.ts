import { SECOND, type Timer } from '../clock.ts';
import type { Row } from '../sql/views.ts';
import type { Bucket, Content, S3Object } from './bucket.ts';
import type { Integration } from './integration.ts';
import { LOADER_USER_ID, type Load, recordLoad, spellKey, startLoad } from './loads.ts';
import type { Warehouse } from './warehouse.ts';

const QUEUE_WAIT_MS = 25 * SECOND;
const USUAL_LOAD_MS = 5 * SECOND;
const FILE_NOT_FOUND = { code: 1212, message: 'File not found', column: '', line: 0 };

export interface JobDefinition {
  name: string;
  database: string;
  /** With its schema. */
  table: string;
  /** Such as `s3://bucket/prefix/`. */
  source: string;
  /** The COPY's options after its role. */
  options: string;
  /** What SYS_COPY_JOB holds, where a test needs it word for word. */
  stored?: { copy?: string; role?: string };
  auto: boolean;
}

/** The keys that a job is done with, newest first. A snapshot shares the list instead of copying it. */
export type Settled = { key: string; earlier: Settled } | undefined;

export interface JobState {
  auto: boolean;
  settled: Settled;
  queued: string[];
}

export interface CopyOptions extends Pick<Load, 'skippedRows' | 'noLoad'> {
  /** Default: only for several keys. */
  manifest?: boolean;
  /** With its schema. Default: the job's. */
  table?: string;
}

interface QueuedFile {
  object: S3Object;
  row: Row;
}

/** A COPY JOB. It queues what lands under its prefix and loads it half a minute later. */
export class CopyJob {
  readonly warehouse: Warehouse;
  readonly id: number;
  readonly createdAt: number;
  readonly definition: JobDefinition;
  readonly bucket: Bucket;
  readonly prefix: string;
  readonly integration?: Integration;
  /** How long each COPY from now on runs. */
  loadMs = USUAL_LOAD_MS;
  #stalled = false;
  #known = new Set<string>();
  #settled: Settled;
  #queue: QueuedFile[] = [];
  #next?: Timer;
  #running?: { files: QueuedFile[]; abort(): void };
  #deliveries = 0;

  constructor(warehouse: Warehouse, definition: JobDefinition, integration?: Integration) {
    const [, bucket, prefix = ''] = /^s3:\/\/([^/]+)\/?(.*)$/s.exec(definition.source) ?? [];
    if (!bucket) throw new Error(`${definition.source} is not an s3:// location.`);
    this.warehouse = warehouse;
    this.id = warehouse.nextId();
    this.createdAt = warehouse.clock.now();
    this.definition = definition;
    this.bucket = warehouse.region.bucket(bucket);
    this.prefix = prefix;
    this.integration = integration;
    this.bucket.listeners.add((object) => {
      if (object.key.startsWith(prefix)) this.notice(object);
    });
  }

  /** The rows in its table. */
  get rows(): number {
    return this.warehouse.rows(this.definition.table, this.definition.database);
  }

  /** Puts an object under the prefix, by default with the next name in a series, and gives its key. */
  deliver(name = this.#nextName(), content?: Content): string {
    return this.bucket.put(this.prefix + name, content).key;
  }

  /** Delivers a file at each multiple of the period, or from `first`, until cancelled. */
  deliverEvery(periodMs: number, first?: number): Timer {
    return this.warehouse.clock.every(periodMs, () => this.deliver(), first);
  }

  /** Writes a past in which a file arrived, and was loaded, at each of these times. */
  seedHistory(times: number[], nameOf = (_index: number) => this.#nextName()): void {
    const describe = (index: number) => ({ key: this.prefix + nameOf(index), at: times[index] as number });
    for (const object of this.bucket.seed(times.length, describe)) {
      const startedAt = Math.min(object.modifiedAt + QUEUE_WAIT_MS, this.warehouse.clock.now() - USUAL_LOAD_MS);
      recordLoad(this.warehouse, this.#loadOf([object]), startedAt)(startedAt + USUAL_LOAD_MS);
      this.#known.add(object.key);
      this.#settle({ object, row: this.#rowOf(object, object.modifiedAt) }, true);
    }
  }

  /** Files go on being queued, but none is loaded. */
  stall(): void {
    this.#stalled = true;
  }

  unstall(): void {
    this.#stalled = false;
    this.wake();
  }

  setAuto(auto: boolean): void {
    this.definition.auto = auto;
    this.wake();
  }

  drop(): void {
    this.warehouse.jobs.delete(this);
  }

  /** Adds a row to SYS_COPY_JOB_INFO. */
  logMessage(message: string): void {
    const { journals, clock } = this.warehouse;
    journals.sys_copy_job_info.put({ ...this.#names(), record_time: clock.now(), message });
  }

  /** Somebody loads these keys into the job's table with a plain COPY, which ends at once. Says whether it loaded. */
  copyByHand(keys: string[], options: CopyOptions = {}): boolean {
    const { manifest = keys.length > 1, table = this.definition.table, ...partial } = options;
    const objects = keys.map((key) => {
      const object = this.bucket.get(key);
      if (!object) throw new Error(`There is no s3://${this.bucket.name}/${key} to copy.`);
      return object;
    });
    const source = `s3://${this.bucket.name}/${manifest ? 'manifests/by-hand.json' : keys[0]}`;
    return startLoad(this.warehouse, { ...this.#loadOf(objects), ...partial, table, source, jobId: 0 })();
  }

  /** How many times a table holds each content of a key, by ETag. */
  copiesOf(key: string, table = this.definition.table): Map<string, number> {
    const held = this.warehouse.contents.of(this.#placeOf(table), key);
    return new Map([...held].map(([etag, { copies }]) => [etag, copies]));
  }

  /** Somebody deletes from a table all the rows that came from a key. */
  deleteRows(key: string, table = this.definition.table): void {
    const { contents, tableRows } = this.warehouse;
    const place = this.#placeOf(table);
    const rows = [...contents.of(place, key).values()].reduce((sum, each) => sum + each.rows, 0);
    tableRows.set(`${place.database}/${table}`, this.warehouse.rows(table, place.database) - rows);
    contents.record({ ...place, deletedKey: key });
  }

  /** Hears of an object, from the bucket's notification or from a restore's catch-up. */
  notice(object: S3Object): void {
    const { jobs, quirks, journals, clock } = this.warehouse;
    if (!jobs.has(this) || !this.integration?.delivers) return;
    if (!this.definition.auto && !quirks.queuesWhileOff) return;
    if (this.#known.has(object.key) && !quirks.reloadsOverwritten) return;
    const row = this.#rowOf(object, clock.now());
    journals.sys_copy_job_detail.put(row);
    this.#known.add(object.key);
    this.#queue.push({ object, row });
    this.wake();
  }

  knows(key: string): boolean {
    return this.#known.has(key);
  }

  /** Looks at the queue again, after whatever held it up. */
  wake(): void {
    if (this.#next || this.#running || this.#queue.length === 0) return;
    this.#next = this.warehouse.clock.after(QUEUE_WAIT_MS, () => {
      this.#next = undefined;
      const { ingests, jobs } = this.warehouse;
      if (ingests && jobs.has(this) && this.definition.auto && !this.#stalled) this.#load();
    });
  }

  save(): JobState {
    const queued = [...(this.#running?.files ?? []), ...this.#queue].map(({ object }) => object.key);
    return { auto: this.definition.auto, settled: this.#settled, queued };
  }

  /** Forgets all that happened since the state was saved. */
  rewind({ auto, settled }: JobState): void {
    const unfinished = [...(this.#running?.files ?? []), ...this.#queue.splice(0)];
    this.#running?.abort();
    this.#running = undefined;
    for (const { row } of unfinished) this.warehouse.journals.sys_copy_job_detail.delete(row);
    this.definition.auto = auto;
    this.#settled = settled;
    this.#known.clear();
    for (let file = settled; file; file = file.earlier) this.#known.add(file.key);
  }

  #load(): void {
    const current = ({ object }: QueuedFile) => this.bucket.get(object.key) ?? { ...object, bad: FILE_NOT_FOUND };
    // Good files go in one COPY, and each bad one fails alone.
    const good = this.#queue.filter((file) => !current(file).bad);
    const files = good.length > 0 ? good : this.#queue.slice(0, 1);
    const taken = new Set(files);
    this.#queue = this.#queue.filter((file) => !taken.has(file));
    const finish = startLoad(this.warehouse, this.#loadOf(files.map(current)));
    const end = this.warehouse.clock.after(this.loadMs, () => {
      const loaded = finish();
      for (const file of files) this.#settle(file, loaded);
      this.#running = undefined;
      this.wake();
    });
    const abort = () => {
      end.cancel();
      finish('cut');
    };
    this.#running = { files, abort };
  }

  #settle({ object, row }: QueuedFile, loaded: boolean): void {
    row.status = loaded ? 'Ingested' : 'Error';
    this.warehouse.journals.sys_copy_job_detail.put(row);
    this.#settled = { key: object.key, earlier: this.#settled };
  }

  #placeOf(table: string): { database: string; table: string; bucket: string } {
    return { database: this.definition.database, table, bucket: this.bucket.name };
  }

  #loadOf(objects: S3Object[]): Load {
    const { database, table, source } = this.definition;
    return { database, table, source, bucket: this.bucket, objects, jobId: this.id };
  }

  #rowOf(object: S3Object, enqueuedAt: number): Row {
    return {
      user_id: LOADER_USER_ID,
      ...this.#names(),
      file_location: this.bucket.name,
      file_name: spellKey(this.warehouse, object.key),
      file_size: object.size,
      file_etag: object.etag,
      job_text: this.definition.options,
      modification_time: object.modifiedAt,
      enqueue_time: enqueuedAt,
      status: 'Pending',
    };
  }

  #names(): Row {
    return { job_id: this.id, job_name: this.definition.name, database_name: this.definition.database };
  }

  #nextName(): string {
    return `part-${String(++this.#deliveries).padStart(7, '0')}.csv`;
  }
}
