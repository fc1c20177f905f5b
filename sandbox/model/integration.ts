import { MINUTE, SECOND } from '../clock.ts';
import { recordCall } from '../services/cloudtrail.ts';
import { eachMinute, History } from './metrics.ts';
import { Replica, type ReplicaOptions, type ReplicaSample } from './replica.ts';
import type { Warehouse } from './warehouse.ts';

export type SourceKind = 's3' | 'aurora-mysql' | 'aurora-postgresql' | 'dynamodb';

export interface IntegrationError {
  code: string;
  message: string;
}

const SEVERITIES: Record<string, string> = { needs_attention: 'Warning', failed: 'Error' };

/** With several databases, `IntegrationState` is the first of these that any of them is in. */
const STATE_PRECEDENCE = [5, 2, 1, 0, 8, 3, 4];

type Measure = (replicas: ReplicaSample[], at: number, minuteBefore: ReplicaSample[]) => number | undefined;

const sumOf = (field: 'replicated' | 'failed' | 'duplicated') => (replicas: ReplicaSample[]) =>
  replicas.reduce((sum, replica) => sum + replica[field], 0);
const worstLagMs = (replicas: ReplicaSample[], at: number) => Math.max(...replicas.map((each) => each.lagMsAt(at)));

const METRICS: Record<string, Measure> = {
  IntegrationLag: (replicas, at) => worstLagMs(replicas, at) / SECOND,
  IntegrationNumTablesReplicated: sumOf('replicated'),
  IntegrationNumTablesFailedReplication: sumOf('failed'),
};

const NEWER_METRICS: Record<string, Measure> = {
  IntegrationState: (replicas) => STATE_PRECEDENCE.find((code) => replicas.some((each) => each.stateCode === code)),
  IntegrationLatestDetectedChange: (_, at) => at / SECOND,
  IntegrationLatestAppliedChange: (replicas, at) => (at - worstLagMs(replicas, at)) / SECOND,
  IntegrationDuplicateRowsDetected: (replicas, _, before) =>
    sumOf('duplicated')(replicas) - sumOf('duplicated')(before),
};

/** An S3 event integration or a zero-ETL integration. */
export class Integration {
  readonly warehouse: Warehouse;
  readonly name: string;
  readonly kind: SourceKind;
  readonly sourceArn: string;
  readonly id: string;
  readonly arn: string;
  readonly replicas = new Map<string, Replica>();
  createdAt: number;
  status = 'active';
  errors: IntegrationError[] = [];
  #samples = new History<ReplicaSample[]>();

  constructor(warehouse: Warehouse, name: string, kind: SourceKind, sourceArn: string) {
    const { region, clock } = warehouse;
    this.warehouse = warehouse;
    this.name = name;
    this.kind = kind;
    this.sourceArn = sourceArn;
    this.id = region.world.random.uuid();
    this.arn = region.arn(this.ownedByRds ? 'rds' : 'redshift', `integration:${this.id}`);
    this.createdAt = clock.now();
    if (kind !== 's3') this.#publish();
  }

  get ownedByRds(): boolean {
    return this.kind.startsWith('aurora');
  }

  get exists(): boolean {
    return this.warehouse.integrations.has(this);
  }

  /** Whether S3's events reach the jobs. */
  get delivers(): boolean {
    return this.exists && this.status === 'active';
  }

  /** CREATE DATABASE ... FROM INTEGRATION. */
  addDatabase(name: string, options: ReplicaOptions = {}): Replica {
    const replica = new Replica(this, name, options);
    this.replicas.set(name, replica);
    this.warehouse.databases.add(name);
    this.sample();
    return replica;
  }

  /** Sets what the API reports, such as `needs_attention`. A zero-ETL integration also sends an event. */
  setStatus(status: string, error?: IntegrationError): void {
    this.status = status;
    this.errors = error ? [error] : [];
    this.sample();
    if (this.kind !== 's3') this.announce(error?.message ?? `The integration ${this.name} is ${status}.`);
  }

  delete(): void {
    const { region, integrations } = this.warehouse;
    integrations.delete(this);
    for (const replica of this.replicas.values()) replica.forgetTables();
    this.sample();
    this.status = 'deleting';
    recordCall(region, {
      service: this.ownedByRds ? 'rds' : 'redshift',
      name: 'DeleteIntegration',
      request: { [this.ownedByRds ? 'integrationIdentifier' : 'integrationArn']: this.arn },
      response: {
        integrationArn: this.arn,
        integrationName: this.name,
        sourceArn: this.sourceArn,
        targetArn: this.warehouse.namespaceArn,
        status: this.status,
      },
    });
    if (this.kind !== 's3') this.announce(`The integration ${this.name} was deleted.`);
  }

  announce(eventDescription: string, category = 'Monitoring'): void {
    const { region, namespaceArn } = this.warehouse;
    region.world.events.emit(region, 'aws.redshift', `Redshift Integration ${category}`, [this.arn], {
      severity: category === 'Operation' ? 'Warning' : (SEVERITIES[this.status] ?? 'Info'),
      sourceArn: this.sourceArn,
      destinationArn: namespaceArn,
      eventDescription,
      integrationStatus: this.status.toUpperCase(),
      statusCode: this.errors[0]?.code ?? this.status.toUpperCase(),
    });
  }

  /** Notes the present state for AWS's metrics, which stop while nothing can replicate. */
  sample(): void {
    const live = this.exists && this.warehouse.status !== 'paused' && this.status !== 'failed';
    const samples = live ? [...this.replicas.values()].map((replica) => replica.sample()) : [];
    this.#samples.set(this.warehouse.clock.now(), samples);
  }

  #publish(): void {
    const { region, clock, quirks } = this.warehouse;
    for (const [name, measure] of Object.entries({ ...METRICS, ...NEWER_METRICS })) {
      const valueIn = (minute: number) => {
        const replicas = this.#samples.at(minute + MINUTE - 1);
        if (!replicas?.length || (quirks.olderPatch && name in NEWER_METRICS)) return undefined;
        return measure(replicas, minute + MINUTE, this.#samples.at(minute - 1) ?? []);
      };
      region.metrics.derive(
        { namespace: 'AWS/Redshift', name, dimensions: { IntegrationId: this.id } },
        eachMinute(clock, region.world.options.metricDelayMs, valueIn),
      );
    }
  }
}
