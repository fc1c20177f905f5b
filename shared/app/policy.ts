import { allow, arnIn, mergeStatements, type PolicyStatement, type Scope } from '../aws/iam.ts';
import type { WarehouseConfig } from '../config/schema.ts';
import { ALL_KINDS } from '../feeds/kinds.ts';

type Narrowing = Partial<WarehouseConfig>;

function workgroupStatements(scope: Scope, { workgroupId = '*', secretArn }: Narrowing): PolicyStatement[] {
  const serverless = (resource: string) => [arnIn(scope, 'redshift-serverless', resource)];
  const signIn = secretArn ? [] : ['redshift-serverless:GetCredentials'];
  return [
    allow(
      ['redshift-serverless:GetWorkgroup', 'redshift-data:ExecuteStatement', ...signIn],
      serverless(`workgroup/${workgroupId}`),
    ),
    allow(['redshift-serverless:GetNamespace'], serverless('namespace/*')),
    allow(['redshift-serverless:GetSnapshot'], serverless('snapshot/*')),
    allow(['redshift-serverless:GetRecoveryPoint'], serverless('recoverypoint/*')),
  ];
}

function clusterStatements(scope: Scope, { cluster = '*', dbUser, secretArn }: Narrowing): PolicyStatement[] {
  const redshift = (resource: string) => arnIn(scope, 'redshift', resource);
  // A job may be in any database.
  const databases = redshift(`dbname:${cluster}/*`);
  // In a policy, `*` and `$` are not text, and `?` matches any one character.
  const user = dbUser && redshift(`dbuser:${cluster}/${dbUser.replace(/[^\w+.@-]/g, '?')}`);
  const signIn = user
    ? allow(['redshift:GetClusterCredentials'], [databases, user])
    : allow(['redshift:GetClusterCredentialsWithIAM'], [databases]);
  return [
    allow(['redshift:DescribeClusters', 'redshift-data:ExecuteStatement'], [redshift(`cluster:${cluster}`)]),
    allow(['redshift:DescribeClusterSnapshots'], ['*']),
    ...(secretArn ? [] : [signIn]),
  ];
}

/** A call that names no integration is authorized against `*`. */
const LIST_INTEGRATIONS = allow(['redshift:DescribeInboundIntegrations', 'redshift:DescribeIntegrations'], ['*']);

/** What a check of one configured warehouse needs in that warehouse's account or, given none, of any warehouse. */
export function warehouseStatements(home: Scope, warehouse: Narrowing = {}): PolicyStatement[] {
  const scope = { ...home, region: warehouse.region ?? home.region };
  return mergeStatements([
    ...(warehouse.cluster ? [] : workgroupStatements(scope, warehouse)),
    ...(warehouse.workgroup ? [] : clusterStatements(scope, warehouse)),
    ...(warehouse.secretArn ? [allow(['secretsmanager:GetSecretValue'], [warehouse.secretArn])] : []),
    LIST_INTEGRATIONS,
    allow(
      ['redshift-data:DescribeStatement', 'redshift-data:GetStatementResult', 'redshift-data:CancelStatement'],
      ['*'],
      { StringEquals: { 'redshift-data:statement-owner-iam-userid': `\${aws:userid}` } },
    ),
    ...ALL_KINDS.flatMap((kind) => kind.permissions?.(scope, warehouse) ?? []),
    allow(['cloudwatch:GetMetricData'], ['*']),
  ]);
}

/** What finding the warehouses of a Region needs. */
export function discoveryStatements(scope: Scope): PolicyStatement[] {
  return [
    allow(['redshift-serverless:ListWorkgroups', 'redshift-serverless:ListNamespaces'], ['*']),
    allow(['redshift:DescribeClusters'], [arnIn(scope, 'redshift', 'cluster:*')]),
    LIST_INTEGRATIONS,
  ];
}

/** What checking all of these needs in the home account. A warehouse with `roleArn` is reached through that role. */
export function checkStatements(home: Scope, warehouses: WarehouseConfig[]): PolicyStatement[] {
  if (warehouses.length === 0) return warehouseStatements(home);
  return mergeStatements(
    warehouses.flatMap((each) =>
      each.roleArn ? [allow(['sts:AssumeRole'], [each.roleArn])] : warehouseStatements(home, each),
    ),
  );
}

/** What finding restores needs in the account that it is given to. */
export const READ_TRAIL: PolicyStatement = allow(['cloudtrail:LookupEvents'], ['*']);

/** What finding the restores of all of these needs in the home account. */
export function trailStatements(warehouses: WarehouseConfig[]): PolicyStatement[] {
  const roles = warehouses.flatMap(({ roleArn }) => roleArn ?? []);
  const anyAtHome = warehouses.length === 0 || roles.length < warehouses.length;
  return [
    ...(anyAtHome ? [READ_TRAIL] : []),
    ...(roles.length > 0 ? [allow(['sts:AssumeRole'], [...new Set(roles)])] : []),
  ];
}
