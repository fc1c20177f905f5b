import type { Runtime } from '../aws/runtime.ts';
import type { WarehouseConfig } from '../config/schema.ts';

export interface Statement {
  Effect: 'Allow';
  Action: string[];
  Resource: string[];
  Condition?: Record<string, Record<string, string>>;
}

/** Where the resources are. A template passes CloudFormation's pseudo parameters. */
export type Scope = Runtime['home'];

export function allow(actions: string[], resources: string[], condition?: Statement['Condition']): Statement {
  return { Effect: 'Allow', Action: actions, Resource: resources, ...(condition && { Condition: condition }) };
}

export function arnIn({ partition, region, account }: Scope, service: string, resource: string): string {
  return `arn:${partition}:${service}:${region}:${account}:${resource}`;
}

/** One statement for each set of actions, which keeps a fleet's policy within IAM's size limit. */
export function mergeStatements(statements: Statement[]): Statement[] {
  const merged = new Map<string, Statement>();
  for (const statement of statements) {
    const key = JSON.stringify([statement.Action, statement.Condition]);
    const resources = new Set([...(merged.get(key)?.Resource ?? []), ...statement.Resource]);
    merged.set(key, { ...statement, Resource: [...resources] });
  }
  return [...merged.values()];
}

type Narrowing = Partial<WarehouseConfig>;

function workgroupStatements(scope: Scope, { workgroupId = '*', secretArn }: Narrowing): Statement[] {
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

function clusterStatements(scope: Scope, { cluster = '*', dbUser, secretArn }: Narrowing): Statement[] {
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

/** Without `buckets`, only Redshift knows where the jobs read from. */
function bucketsOf({ buckets, jobs = {} }: Narrowing): string[] {
  const sources = Object.values(jobs).flatMap(({ source }) => source?.split('/')[2] ?? []);
  return buckets ? [...buckets, ...sources] : ['*'];
}

/** A call that names no integration is authorized against `*`. */
const LIST_INTEGRATIONS = allow(['redshift:DescribeInboundIntegrations', 'redshift:DescribeIntegrations'], ['*']);

/** What a check of one configured warehouse needs in that warehouse's account or, given none, of any warehouse. */
export function warehouseStatements(home: Scope, warehouse: Narrowing = {}): Statement[] {
  const scope = { ...home, region: warehouse.region ?? home.region };
  const buckets = bucketsOf(warehouse).map((bucket) => `arn:${scope.partition}:s3:::${bucket}`);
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
    ...(buckets.length > 0 ? [allow(['s3:ListBucket'], buckets)] : []),
    allow(['cloudwatch:GetMetricData'], ['*']),
  ]);
}

/** What finding the warehouses of a Region needs. */
export function discoveryStatements(scope: Scope): Statement[] {
  return [
    allow(['redshift-serverless:ListWorkgroups', 'redshift-serverless:ListNamespaces'], ['*']),
    allow(['redshift:DescribeClusters'], [arnIn(scope, 'redshift', 'cluster:*')]),
    LIST_INTEGRATIONS,
  ];
}

/** What checking all of these needs in the home account. A warehouse with `roleArn` is reached through that role. */
export function checkStatements(home: Scope, warehouses: WarehouseConfig[]): Statement[] {
  if (warehouses.length === 0) return warehouseStatements(home);
  return mergeStatements(
    warehouses.flatMap((each) =>
      each.roleArn ? [allow(['sts:AssumeRole'], [each.roleArn])] : warehouseStatements(home, each),
    ),
  );
}

/** What finding restores needs in the account that it is given to. */
export const READ_TRAIL: Statement = allow(['cloudtrail:LookupEvents'], ['*']);

/** What finding the restores of all of these needs in the home account. */
export function trailStatements(warehouses: WarehouseConfig[]): Statement[] {
  const roles = warehouses.flatMap(({ roleArn }) => roleArn ?? []);
  const anyAtHome = warehouses.length === 0 || roles.length < warehouses.length;
  return [
    ...(anyAtHome ? [READ_TRAIL] : []),
    ...(roles.length > 0 ? [allow(['sts:AssumeRole'], [...new Set(roles)])] : []),
  ];
}
