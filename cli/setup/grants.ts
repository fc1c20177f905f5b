import type { Settings } from '../../shared/config/settings.ts';
import { grantStatement } from '../../shared/core/grant.ts';
import { quoteIdentifier } from '../../shared/core/text.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import type { WarehouseState } from '../../shared/feeds/kinds.ts';

export interface Grantees {
  /** The name of the stack's check role. */
  checkRole: string;
  /** The ARN of whoever runs the command. */
  caller: string;
}

/** How Redshift names an IAM identity. */
function databaseUserOf(arn: string): string {
  const [kind = '', ...names] = arn.split(':').at(-1)?.split('/') ?? [];
  if (kind === 'assumed-role') return `IAMR:${names[0]}`;
  return `${kind === 'role' ? 'IAMR' : 'IAM'}:${names.at(-1) ?? kind}`;
}

/** A grant needs its user to exist, and Redshift creates the user of an IAM identity only at its first sign-in. */
function createAndGrant(user: string): string[] {
  return [`CREATE USER ${quoteIdentifier(user)} PASSWORD DISABLE; -- skip if it already exists`, grantStatement(user)];
}

/** For a superuser to run. `state` is from a look as the caller. */
export function grantScript(
  warehouse: Warehouse,
  settings: Settings,
  state: WarehouseState,
  grantees: Grantees,
): string[] {
  const { roleArn } = warehouse;
  const { dbUser, secretArn } = settings;
  const signedIn = state.sql?.user;
  const oneUser = roleArn ?? dbUser ?? secretArn;

  function forCaller(): string[] {
    if (signedIn?.seesAll) return ['-- This user has what it needs already.'];
    if (signedIn) return [grantStatement(signedIn.name)];
    if (secretArn) return [grantStatement("<the secret's username>")];
    return createAndGrant(dbUser ?? databaseUserOf(roleArn ?? grantees.caller));
  }

  // Someone in the role's own account who may not assume it has signed in as themselves.
  const ofRole = roleArn && !dbUser && !secretArn ? databaseUserOf(roleArn) : undefined;
  const wentWithoutRole = ofRole && signedIn && signedIn.name.toLowerCase() !== ofRole.toLowerCase();
  if (oneUser && !wentWithoutRole) return ['-- The stack and the command line sign in as one user.', ...forCaller()];
  return [
    '-- For the stack.',
    ...createAndGrant(ofRole ?? `IAMR:${grantees.checkRole}`),
    '-- For you, to run `check` and `doctor`.',
    ...forCaller(),
  ];
}
