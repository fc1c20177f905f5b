import { quoteIdentifier } from '../../../core/text.ts';
import type { TableGroup } from '../state/replica.ts';
import { totalOf } from '../state/table-groups.ts';

export function alterIntegration(database: string, action: string): string {
  return `ALTER DATABASE ${quoteIdentifier(database)} INTEGRATION ${action};`;
}

/** Nothing unless every one of the tables is known by name. */
export function refreshByName(database: string, groups: TableGroup[]): string | undefined {
  const examples = groups.flatMap((group) => group.examples);
  if (examples.length === 0 || examples.length < totalOf(groups)) return undefined;
  const names = examples.map(({ schema, table }) => `${quoteIdentifier(schema)}.${quoteIdentifier(table)}`);
  return alterIntegration(database, `REFRESH TABLE ${names.join(', ')}`);
}

/**
 * A refresh copies a table whole, so it is kept as narrow as it can be. INERROR acts on failed tables alone, and
 * REMEDIABLE on `Synced` ones that hold duplicates.
 */
export function refreshFailed(database: string, groups: TableGroup[]): string[] {
  const failed = groups.filter((group) => group.state === 'Failed');
  const ofFailed = refreshByName(database, failed) ?? alterIntegration(database, 'REFRESH INERROR TABLES');
  const hasDuplicates = groups.some((group) => group.state === 'Synced');
  return [
    ...(failed.length > 0 ? [ofFailed] : []),
    ...(hasDuplicates ? [alterIntegration(database, 'REFRESH REMEDIABLE TABLES')] : []),
  ];
}
