import type { PolicyStatement, Scope } from '../shared/aws/iam.ts';
import { UsageError } from '../shared/core/errors.ts';

export interface Resource {
  Type: string;
  Properties: Record<string, unknown>;
  DependsOn?: string | string[];
}

export type Resources = Record<string, Resource>;

export interface Template {
  Resources: Resources;
  [section: string]: unknown;
}

export function placeholder(name: string): string {
  return `\${${name}}`;
}

/** Wherever the template is deployed. */
export const HERE: Scope = {
  partition: placeholder('AWS::Partition'),
  account: placeholder('AWS::AccountId'),
  region: placeholder('AWS::Region'),
};

/** Wraps each string that holds a placeholder in what makes CloudFormation fill it in. */
export function withSubstitutions<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_key, text: unknown) => {
    if (typeof text !== 'string' || !text.includes('${')) return text;
    // IAM's own variables go in two pieces, or the Serverless Framework would try to resolve them.
    return text.startsWith('${aws:') ? { 'Fn::Join': ['', ['$', text.slice(1)]] } : { 'Fn::Sub': text };
  });
}

const MAX_POLICY_CHARACTERS = 10_240;

export function inlinePolicies(role: string, statements: PolicyStatement[]): unknown[] {
  const document = { Version: '2012-10-17', Statement: statements };
  // Placeholders are longer than what replaces them, so this errs on the safe side.
  if (JSON.stringify(document).length > MAX_POLICY_CHARACTERS) {
    throw new UsageError(
      `The policy of the ${role} role is over IAM's limit of ${MAX_POLICY_CHARACTERS} characters. ` +
        'Name fewer workgroupIds and buckets, reach some warehouses through a roleArn, or divide them between stages.',
    );
  }
  return [{ PolicyName: 'ingest-watch', PolicyDocument: document }];
}
