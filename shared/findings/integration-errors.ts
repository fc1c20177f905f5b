import { namesIn } from '../aws-text/allow-list.ts';
import { causeOf } from '../aws-text/table-reasons.ts';
import { replicaSettings } from '../config/settings.ts';
import { present } from '../memory/dated.ts';
import type { IntegrationFacts, TableGroup } from '../memory/facts.ts';
import { isWhole, known } from '../reading.ts';
import { quoteForShell } from '../text.ts';
import { SEVERITY_RANK, type Severity } from './catalogue.ts';
import type { Scene } from './scene.ts';
import { tableCause } from './table-causes.ts';
import { isFailed } from './table-groups.ts';

type IntegrationError = IntegrationFacts['errors'][number];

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

function explains(failed: TableGroup[], { code, message }: IntegrationError): boolean {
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
  { memory, settings }: Scene,
  { id, errors }: IntegrationFacts,
): Severity | 'ignored' | undefined {
  const databases = present(memory.replicas).flatMap((each) => (each.integrationId === id ? each.name : []));
  function worstOf(names: string[]): Severity | undefined {
    const severities = names.map((name) => {
      const { severity } = replicaSettings(settings, name);
      return (typeof severity === 'object' ? severity['table-failed'] : severity) ?? 'critical';
    });
    return severities.sort((a, b) => SEVERITY_RANK[b] - SEVERITY_RANK[a])[0];
  }

  const failed = (known(memory.sql?.tables) ?? []).filter(
    (each) => databases.includes(each.database) && isFailed(each),
  );
  if (isWhole(memory.sql?.tables) && failed.length > 0 && errors.every((error) => explains(failed, error))) {
    return worstOf(failed.flatMap((group) => (group.ignored ? [] : group.database))) ?? 'ignored';
  }
  // The status may run ahead of the last look, or outlast the failure. Its errors still say that tables are the cause.
  const isOfTables = ({ code, message }: IntegrationError) => tableCause(causeOf(message, code) ?? '').ofTables;
  return errors.length > 0 && errors.every(isOfTables) ? worstOf(databases) : undefined;
}
