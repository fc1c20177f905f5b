import type { Changes } from './contents.ts';
import type { CopyJob, JobState } from './copy-job.ts';
import type { Integration } from './integration.ts';
import type { Grant, Warehouse } from './warehouse.ts';

/** A snapshot or, without a name, a recovery point. */
export interface Snapshot {
  id: string;
  name?: string;
  at: number;
  warehouse: Warehouse;
  jobs: Map<CopyJob, JobState>;
  integrations: Set<Integration>;
  tableRows: Map<string, number>;
  contents: Changes;
  grants: Map<string, Grant>;
}

export function takeSnapshot(warehouse: Warehouse, name?: string): Snapshot {
  return {
    id: warehouse.region.world.random.uuid(),
    name,
    at: warehouse.clock.now(),
    warehouse,
    jobs: new Map([...warehouse.jobs].map((job) => [job, job.save()])),
    integrations: new Set(warehouse.integrations),
    tableRows: new Map(warehouse.tableRows),
    contents: warehouse.contents.save(),
    grants: new Map(warehouse.grants),
  };
}

export function snapshotArn({ warehouse: { kind, name: cluster, region }, id, name }: Snapshot): string {
  if (kind === 'cluster') return region.arn('redshift', `snapshot:${cluster}/${name}`);
  return region.arn('redshift-serverless', `${name === undefined ? 'recoverypoint' : 'snapshot'}/${id}`);
}
