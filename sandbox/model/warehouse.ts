import { type Clock, DAY, MINUTE } from '../clock.ts';
import type { StatementRecord } from '../services/redshift-data.ts';
import type { Shortcut } from '../sql/engine.ts';
import { createJournals, type Journals } from '../sql/journal.ts';
import type { ViewName } from '../sql/views.ts';
import { Compute } from './compute.ts';
import { TableContents } from './contents.ts';
import { CopyJob, type JobDefinition } from './copy-job.ts';
import { Integration, type SourceKind } from './integration.ts';
import { seedLoadRows } from './loads.ts';
import { DEFAULT_QUIRKS, type Quirks } from './quirks.ts';
import type { Replica, ReplicaOptions } from './replica.ts';
import { type RestoreOptions, type RestoreProgress, restore, restoreTable } from './restore.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';
import type { Region } from './world.ts';

/** What a database user may see. `monitor` is the role sys:monitor. */
export type Grant = 'none' | 'monitor' | 'superuser';

export interface WarehouseOptions {
  database?: string;
  rpu?: number;
  patch?: number;
  quirks?: Partial<Quirks>;
}

export interface ZeroEtlOptions extends ReplicaOptions {
  source?: Exclude<SourceKind, 's3'>;
}

const RECOVERY_POINT_EVERY_MS = 30 * MINUTE;

/** A Serverless workgroup with its namespace, or a provisioned cluster. */
export class Warehouse {
  readonly region: Region;
  readonly clock: Clock;
  readonly kind: 'workgroup' | 'cluster';
  readonly name: string;
  readonly id: string;
  /** A workgroup's: its name without `-wg`. */
  readonly namespace: string;
  readonly database: string;
  readonly rpu: number;
  readonly patch: number;
  readonly quirks: Quirks;
  readonly compute: Compute;
  readonly journals: Journals = createJournals();
  readonly contents = new TableContents();
  readonly databases = new Set<string>();
  readonly jobs = new Set<CopyJob>();
  readonly integrations = new Set<Integration>();
  readonly snapshots: Snapshot[] = [];
  /** Every statement that the Data API accepted. */
  readonly statements: StatementRecord[] = [];
  /** Views that are refused, that do not exist, or that take this many milliseconds. */
  readonly viewFaults: Partial<Record<ViewName, 'denied' | 'missing' | number>> = {};
  /** The secrets with which it can be signed in to: their ARNs, and the user of each. */
  readonly secrets = new Map<string, string>();
  namespaceId: string;
  createdAt: number;
  recoveryPoints: Snapshot[] = [];
  /** By database user. `*` stands for everyone else. */
  grants = new Map<string, Grant>([['*', 'monitor']]);
  /** By `database/schema.table`. */
  tableRows = new Map<string, number>();
  /** In a cluster's words: `available`, `paused`, `modifying` and so on. */
  status = 'available';
  multiAz = false;
  lastRestore?: RestoreProgress;
  shortcut?: Shortcut;
  #lastId = 100_000;

  constructor(region: Region, kind: Warehouse['kind'], name: string, options: WarehouseOptions) {
    this.region = region;
    this.clock = region.world.clock;
    this.kind = kind;
    this.name = name;
    this.id = region.world.random.uuid();
    this.namespace = name.replace(/-wg$/, '');
    this.namespaceId = region.world.random.uuid();
    this.createdAt = this.clock.now() - 100 * DAY;
    this.database = options.database ?? 'dev';
    this.rpu = options.rpu ?? 8;
    this.patch = options.patch ?? 206;
    this.quirks = { ...DEFAULT_QUIRKS, missingColumns: {}, ...options.quirks };
    this.compute = new Compute(this);
    this.databases.add(this.database);
    region.warehouses.add(this);
    if (kind === 'workgroup') this.clock.every(RECOVERY_POINT_EVERY_MS, () => this.#keepRecoveryPoint());
  }

  get arn(): string {
    if (this.kind === 'cluster') return this.region.arn('redshift', `cluster:${this.name}`);
    return this.region.arn('redshift-serverless', `workgroup/${this.id}`);
  }

  get namespaceArn(): string {
    if (this.kind === 'cluster') return this.region.arn('redshift', `namespace:${this.namespaceId}`);
    return this.region.arn('redshift-serverless', `namespace/${this.namespaceId}`);
  }

  get restoring(): boolean {
    return this.lastRestore?.status === 'restoring';
  }

  get ingests(): boolean {
    if (this.restoring) return this.lastRestore?.catchingUp === true;
    return this.region.warehouses.has(this) && ['available', 'modifying'].includes(this.status);
  }

  /** Creates a COPY JOB, and an S3 event integration if its bucket has none here. */
  addJob(name: string, definition: Partial<JobDefinition> = {}): CopyJob {
    const stem = name.replace(/_in$/, '');
    const defaults = { database: this.database, table: `public.${stem}`, options: 'FORMAT AS CSV', auto: true };
    const source = definition.source ?? `s3://${this.name}-${this.region.account}-${this.region.name}/${stem}/`;
    const bucket = this.region.bucket(source.split('/')[2] ?? '');
    const integration =
      [...this.integrations].find(({ sourceArn }) => sourceArn === bucket.arn) ??
      this.#register(new Integration(this, `${definition.source ? bucket.name : 'landing'}-s3`, 's3', bucket.arn));
    const job = new CopyJob(this, { ...defaults, ...definition, name, source }, integration);
    this.jobs.add(job);
    this.databases.add(job.definition.database);
    return job;
  }

  /** Creates a zero-ETL integration that has no destination database yet. */
  addIntegration(name: string, source: ZeroEtlOptions['source'] = 'aurora-mysql'): Integration {
    const stem = name.replace(/-zetl$/, '');
    const sourceArn =
      source === 'dynamodb'
        ? this.region.arn('dynamodb', `table/${stem}`)
        : this.region.arn('rds', `cluster:${stem}-db`);
    return this.#register(new Integration(this, name, source, sourceArn));
  }

  /** Creates a zero-ETL integration together with its destination database. */
  addReplica(database: string, options: ZeroEtlOptions = {}): Replica {
    const name = `${database.replaceAll('_', '-')}-zetl`;
    return this.addIntegration(name, options.source).addDatabase(database, options);
  }

  rows(table: string, database = this.database): number {
    return this.tableRows.get(`${database}/${table}`) ?? 0;
  }

  /** Sets what one database user, such as `IAMR:my-role`, may see; by default, what everyone else may. */
  grant(grant: Grant, user = '*'): void {
    this.grants.set(user, grant);
  }

  grantOf(user: string): Grant {
    return this.grants.get(user) ?? this.grants.get('*') ?? 'none';
  }

  setStatus(status: string): void {
    this.status = status;
    for (const job of this.jobs) job.wake();
    for (const integration of this.integrations) integration.sample();
  }

  pause(): void {
    if (this.kind === 'workgroup') throw new Error('Only a cluster can be paused.');
    this.setStatus('paused');
    this.#announce('The target cluster is paused.');
  }

  resume(): void {
    this.setStatus('available');
    this.#announce('The target cluster is resuming.');
  }

  delete(): void {
    this.region.warehouses.delete(this);
    this.setStatus('deleting');
  }

  /** Other people's queries run without a break for this span. */
  keepBusy(from = this.clock.now(), to = Number.POSITIVE_INFINITY): void {
    this.clock.at(from, () => {
      const release = this.compute.begin('others');
      const queries = this.clock.every(MINUTE, () => this.compute.countQuery('SELECT', true), from);
      this.clock.at(to, () => {
        queries.cancel();
        release();
      });
    });
  }

  /** Zero-ETL keeps the workgroup billed for this span, and shows in no count of queries. */
  keepReplicating(from = this.clock.now(), to = Number.POSITIVE_INFINITY): void {
    this.clock.at(from, () => this.clock.at(to, this.compute.begin('replication')));
  }

  /** Adds rows to SYS_LOAD_HISTORY alone, in bulk: manual loads, or loads shared out among these jobs. */
  seedLoadRows(count: number, jobs: CopyJob[] = []): void {
    seedLoadRows(this, count, jobs.length > 0 ? jobs.map((job) => job.id) : [0]);
  }

  /** Empties the logs, as a restore may. */
  wipeHistory(): void {
    for (const [view, journal] of Object.entries(this.journals)) if (view.startsWith('sys_')) journal.clear();
  }

  snapshot(name: string): Snapshot {
    const snapshot = takeSnapshot(this, name);
    this.snapshots.push(snapshot);
    return snapshot;
  }

  /** Starts a restore from a snapshot or recovery point, which may be another warehouse's. */
  restore(snapshot: Snapshot, options: RestoreOptions = {}): void {
    restore(this, snapshot, options);
  }

  restoreTable(snapshot: Snapshot, table: string): void {
    restoreTable(this, snapshot, table);
  }

  /** Reserves ids for jobs and queries, and gives the first. */
  nextId(count = 1): number {
    this.#lastId += count;
    return this.#lastId - count + 1;
  }

  #register(integration: Integration): Integration {
    this.integrations.add(integration);
    return integration;
  }

  #announce(description: string): void {
    for (const each of this.integrations) if (each.kind !== 's3') each.announce(description, 'Operation');
  }

  #keepRecoveryPoint(): void {
    if (this.restoring) return;
    const recent = this.recoveryPoints.filter(({ at }) => at > this.clock.now() - DAY);
    this.recoveryPoints = [...recent, takeSnapshot(this)];
  }
}
