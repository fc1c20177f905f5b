import type { ReadFailure } from './reading.ts';
import { quoteIdentifier } from './text.ts';

/** The statement itself is added to the finding, once the database user's name is known. */
export const GRANT_CURE =
  "Have a superuser GRANT the role sys:monitor to the monitor's database user. If a view is refused even so, GRANT SELECT ON that view.";

export function needsGrant(cause: string): ReadFailure {
  return { cause, cure: GRANT_CURE };
}

export function grantStatement(databaseUser: string): string {
  return `GRANT ROLE sys:monitor TO ${quoteIdentifier(databaseUser)};`;
}

/** The role, and then each refused view by itself, since AWS does not promise that the role opens them all. */
export function grantStatements(databaseUser: string, failures: ReadFailure[]): string[] {
  const views = new Set(failures.flatMap(({ refusedView }) => refusedView ?? []));
  const ofViews = [...views].map((view) => `GRANT SELECT ON ${view} TO ${quoteIdentifier(databaseUser)};`);
  return [grantStatement(databaseUser), ...ofViews];
}
