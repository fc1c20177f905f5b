import { checkStatements, discoveryStatements } from '../../shared/app/policy.ts';
import { allow, arnIn, mergeStatements, type PolicyStatement } from '../../shared/aws/iam.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import type { WarehouseConfig } from '../../shared/config/schema.ts';
import { allDestinations } from '../../shared/config/settings.ts';
import { functionName, stackName, topicName } from '../../shared/core/names.ts';

export interface Policy {
  Version: string;
  Statement: PolicyStatement[];
}

export function policyOf(statements: PolicyStatement[]): Policy {
  return { Version: '2012-10-17', Statement: mergeStatements(statements) };
}

/** What a person needs for every command: all that a check does and, given a stage, the way to its stack. */
export function callerPolicy({ home, config }: Runtime, warehouses: WarehouseConfig[], stage?: string): Policy {
  const ofStack = (name: string) => [
    allow(
      ['dynamodb:GetItem', 'dynamodb:Query', 'dynamodb:PutItem', 'dynamodb:DeleteItem'],
      [arnIn(home, 'dynamodb', `table/${stackName(name)}`)],
    ),
    allow(
      ['lambda:InvokeFunction'],
      ['check', 'notify'].map((each) => arnIn(home, 'lambda', `function:${functionName(name, each)}`)),
    ),
    allow(['sns:ListSubscriptionsByTopic', 'sns:Publish'], [arnIn(home, 'sns', topicName(name))]),
    allow(['cloudwatch:DescribeAlarms'], [arnIn(home, 'cloudwatch', 'alarm:*')]),
    ...allDestinations(config).map((each) => allow(['ssm:GetParameter'], [arnIn(home, 'ssm', `parameter${each}`)])),
  ];
  return policyOf([
    ...checkStatements(home, warehouses),
    ...(warehouses.length === 0 ? discoveryStatements(home) : []),
    // To find a restore and its snapshot.
    allow(
      ['cloudtrail:LookupEvents', 'redshift-serverless:ListSnapshots', 'redshift-serverless:ListRecoveryPoints'],
      ['*'],
    ),
    ...(stage ? ofStack(stage) : []),
  ]);
}
