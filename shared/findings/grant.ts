import type { Blindness } from '../reading.ts';
import { quoteIdentifier } from '../text.ts';

/** The statement itself is added to the finding, once the database user's name is known. */
export const GRANT_CURE = "Have a superuser GRANT the role sys:monitor to the monitor's database user.";

export function needsGrant(cause: string): Blindness {
  return { cause, cure: GRANT_CURE };
}

export function grantStatement(databaseUser: string): string {
  return `GRANT ROLE sys:monitor TO ${quoteIdentifier(databaseUser)};`;
}
