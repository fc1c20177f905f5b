// The pieces of an IAM policy.
import type { Runtime } from './runtime.ts';

export interface PolicyStatement {
  Effect: 'Allow';
  Action: string[];
  Resource: string[];
  Condition?: Record<string, Record<string, string>>;
}

/** Where the resources are. A template passes CloudFormation's pseudo parameters. */
export type Scope = Runtime['home'];

export function allow(
  actions: string[],
  resources: string[],
  condition?: PolicyStatement['Condition'],
): PolicyStatement {
  return { Effect: 'Allow', Action: actions, Resource: resources, ...(condition && { Condition: condition }) };
}

export function arnIn({ partition, region, account }: Scope, service: string, resource: string): string {
  return `arn:${partition}:${service}:${region}:${account}:${resource}`;
}

/** One statement for each set of actions, which keeps a fleet's policy within IAM's size limit. */
export function mergeStatements(statements: PolicyStatement[]): PolicyStatement[] {
  const merged = new Map<string, PolicyStatement>();
  for (const statement of statements) {
    const key = JSON.stringify([statement.Action, statement.Condition]);
    const resources = new Set([...(merged.get(key)?.Resource ?? []), ...statement.Resource]);
    merged.set(key, { ...statement, Resource: [...resources] });
  }
  return [...merged.values()];
}
