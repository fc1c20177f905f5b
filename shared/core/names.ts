import { UsageError } from './errors.ts';

export const DEFAULT_STAGE = 'prod';

/** Short enough for a role's name, and without the `/` that ends a stage in an alarm's name. */
export function checkedStage(stage: string): string {
  if (/^[a-z][a-z0-9-]{0,19}$/.test(stage)) return stage;
  throw new UsageError(`A stage is up to 20 lower-case letters, digits and hyphens, such as prod, not "${stage}".`);
}

/** Also the name of the table. */
export function stackName(stage: string): string {
  return `ingest-watch-${stage}`;
}

export function functionName(stage: string, name: string): string {
  return `${stackName(stage)}-${name}`;
}

/** Roles and dashboards belong to no Region, so their names hold one. Redshift knows a role as `IAMR:<name>`. */
export function roleName(stage: string, region: string, name: 'check' | 'schedule'): string {
  return `${dashboardName(stage, region)}-${name}`;
}

export function dashboardName(stage: string, region: string): string {
  return `${stackName(stage)}-${region}`;
}

export function topicName(stage: string): string {
  return `${stackName(stage)}-alarms`;
}

export function metricNamespace(stage: string): string {
  return `IngestWatch/${stage}`;
}

/** The template's alarms are under `monitor`, and those that checks create are under `watch`. */
export function alarmPrefix(stage: string, group: 'monitor' | 'watch'): string {
  return `ingest-watch/${stage}/${group}/`;
}
