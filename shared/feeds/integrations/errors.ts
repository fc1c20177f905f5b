import { namesIn } from '../../aws-text/allow-list.ts';
import { causeOf } from '../../aws-text/table-reasons.ts';
import type { KnownIntegration } from '../../check/state.ts';
import { replicaSettings } from '../../config/settings.ts';
import { SEVERITY_RANK, type Severity } from '../../core/catalogue.ts';
import type { FailedTables, IntegrationFacts, ReplicaFacts } from '../../core/facts.ts';
import { isWhole, known } from '../../core/reading.ts';
import { quoteForShell } from '../../core/text.ts';
import { MINUTE_MS } from '../../core/time.ts';
import { present } from '../../core/versions.ts';
import type { Scene } from '../interface/context.ts';
import { isFailed, totalOf } from '../zero-etl/state/table-groups.ts';
import { tableCause } from './causes.ts';

type IntegrationError = IntegrationFacts['errors'][number];

/** How long a status may outlast the failed tables that caused it. */
const STATUS_LAG_MS = 30 * MINUTE_MS;

export function describeError({ code, message }: IntegrationError): string {
  const cause = causeOf(message, code);
  const names = (['table', 'column'] as const).flatMap((kind) =>
    namesIn(message ?? '', kind).map((name) => `${kind} ${name}`),
  );
  const details = [...(cause ? [tableCause(cause).label] : []), ...names];
  return details.length > 0 ? `${code} (${details.join(', ')})` : code;
}

/** AWS's advice for the first error whose cause is known. */
export function fixOf({ errors }: IntegrationFacts): string | undefined {
  const cause = errors.map(({ code, message }) => causeOf(message, code)).find(Boolean);
  return cause && tableCause(cause).fix;
}

/** A message that is not known is not passed on, since it may hold a row's values. This shows it. */
export function showErrors({ arn, source, errors }: IntegrationFacts): string[] | undefined {
  if (errors.every(({ code, message }) => causeOf(message, code))) return undefined;
  const verb = source === 's3' ? 'describe-integrations' : 'describe-inbound-integrations';
  return [
    `aws redshift ${verb} --integration-arn ${quoteForShell(arn)} --region ${quoteForShell(arn.split(':')[3] ?? '')}`,
  ];
}

/** Whether an error names a cause that stops more than single tables. */
export function hasWiderCause({ errors }: IntegrationFacts): boolean {
  return errors.some(({ code, message }) => {
    const cause = causeOf(message, code);
    return cause !== undefined && !tableCause(cause).ofTables;
  });
}

/**
 * The failed tables of a database. Where none is seen now, those of an earlier look stand in while the status that they
 * caused may last, so that neither mending them nor one look without the view pages.
 */
function failedTablesOf({ memory, now }: Scene, replica: ReplicaFacts, statusSince: number): FailedTables[] {
  const failed = known(memory.sql?.tables)?.filter((each) => each.database === replica.name && isFailed(each)) ?? [];
  if (failed.length > 0 || !replica.lastFailures) return failed;
  const { groups, endedAt = now } = replica.lastFailures;
  const stillCount = endedAt >= statusSince && now - endedAt < STATUS_LAG_MS && replica.failedTables <= totalOf(groups);
  return stillCount ? groups : [];
}

function explains(failed: FailedTables[], { code, message }: IntegrationError): boolean {
  const cause = causeOf(message, code);
  const named = namesIn(message ?? '', 'table');
  return failed.some((group) =>
    cause ? group.cause === cause : group.examples.some(({ schema, table }) => named.includes(`${schema}.${table}`)),
  );
}

/**
 * Where failed tables account for every error, the integration is as severe as they are: `ignored` if `ignoreTables`
 * has them all, else what is configured for `table-failed`.
 */
export function severityOfTables(
  scene: Scene,
  { id, errors, statusSince }: KnownIntegration,
): Severity | 'ignored' | undefined {
  const { memory, settings } = scene;
  const replicas = present(memory.replicas).filter((each) => each.integrationId === id);
  function worstOf(names: string[]): Severity | undefined {
    const severities = names.map((name) => {
      const { severity } = replicaSettings(settings, name);
      return (typeof severity === 'object' ? severity['table-failed'] : severity) ?? 'critical';
    });
    return severities.sort((a, b) => SEVERITY_RANK[b] - SEVERITY_RANK[a])[0];
  }

  const byDatabase = replicas.map((replica) => ({ replica, failed: failedTablesOf(scene, replica, statusSince) }));
  const failed = byDatabase.flatMap((each) => each.failed);
  const isAll = byDatabase.every((each) => each.replica.failedTables <= totalOf(each.failed));
  if ((isWhole(memory.sql?.tables) || isAll) && failed.length > 0 && errors.every((error) => explains(failed, error))) {
    return worstOf(failed.flatMap((group) => (group.ignored ? [] : group.database))) ?? 'ignored';
  }
  // The status may run ahead of the last look, or outlast the failure. Its errors still say that tables are the cause.
  const isOfTables = ({ code, message }: IntegrationError) => tableCause(causeOf(message, code) ?? '').ofTables;
  return errors.length > 0 && errors.every(isOfTables) ? worstOf(replicas.map((each) => each.name)) : undefined;
}
