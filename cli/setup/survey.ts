// What `init` learns of a warehouse. This folder makes the configuration, the grants and the estimate from it.

import { allowanceIn } from '../../shared/check/free-signals.ts';
import type { WarehouseConfig } from '../../shared/config/schema.ts';
import type { Settings } from '../../shared/config/settings.ts';
import type { Report } from '../../shared/core/report.ts';
import { present } from '../../shared/core/versions.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import { filesOfJob } from '../../shared/feeds/auto-copy/state/job-files.ts';
import type { WarehouseState } from '../../shared/feeds/kinds.ts';
import type { Footprint } from './prices.ts';

/** One look at a warehouse, which may have been partly blind. */
export interface Survey {
  warehouse: Warehouse;
  settings: Settings;
  state: WarehouseState;
  report: Report;
}

/** The control plane gives these before any grant: a job reads only the bucket of its integration. */
export function bucketsOf({ state }: Survey): string[] {
  const fromIntegrations = present(state.integrations).map((each) => each.bucket);
  const fromJobs = present(state.jobs).map((job) => job.location?.bucket ?? job.channel?.bucket);
  return [...new Set([...fromIntegrations, ...fromJobs])].filter((bucket) => !!bucket).sort() as string[];
}

/** The keys that say where a warehouse is and how to sign in, and that narrow IAM to it. */
export function identifyingKeys(survey: Survey, homeRegion: string): Partial<WarehouseConfig> {
  const { warehouse, settings, state } = survey;
  return {
    [warehouse.kind]: warehouse.name,
    workgroupId: state.warehouse?.workgroupId,
    region: warehouse.region === homeRegion ? undefined : warehouse.region,
    roleArn: warehouse.roleArn,
    database: settings.database ?? state.warehouse?.firstDatabase,
    dbUser: settings.dbUser,
    secretArn: settings.secretArn,
  };
}

export function unseenBy({ report }: Survey): string[] {
  const hiding = report.findings.filter(({ code }) => code === 'cannot-see' || code === 'warehouse-unavailable');
  return hiding.map(({ summary, nextStep }) => `${report.warehouse.name}: ${summary} ${nextStep}`);
}

/** What cannot be seen yet is taken as one job, or one database, for each integration. */
export function footprintOf({ warehouse, settings, state }: Survey): Footprint {
  const integrations = present(state.integrations);
  const s3Integrations = integrations.filter((each) => each.source === 's3').length;
  const zeroEtlIntegrations = integrations.length - s3Integrations;
  const objectsPerJob = present(state.jobs).map(({ name }) => {
    const listing = filesOfJob(state, name).current?.coverage.listing;
    return listing?.whole ? listing.objects : Infinity;
  });
  while (objectsPerJob.length < s3Integrations) objectsPerJob.push(Infinity);
  return {
    kind: warehouse.kind,
    allowance: allowanceIn(state, settings),
    isCapacityKnown: (settings.budget.rpu ?? state.warehouse?.baseRpu) !== undefined,
    objectsPerJob,
    declaredTables: Object.keys(settings.tables).length,
    s3Integrations,
    zeroEtlIntegrations,
    zeroEtlDatabases: Math.max(zeroEtlIntegrations, present(state.replicas).length),
  };
}
