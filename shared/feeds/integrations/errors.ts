import { namesIn } from '../../aws-text/allow-list.ts';
import { causeOf } from '../../aws-text/table-reasons.ts';
import type { IntegrationFacts } from '../../core/facts.ts';
import { quoteForShell } from '../../core/text.ts';
import { tableCause } from './causes.ts';

export type IntegrationError = IntegrationFacts['errors'][number];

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
