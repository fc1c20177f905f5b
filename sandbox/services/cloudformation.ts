import type { DescribeStacksInput, DescribeStacksOutput } from '@aws-sdk/client-cloudformation';
import { type Call, fail, type Service } from './service.ts';

export interface Stack {
  id: string;
  createdAt: number;
  outputs: Record<string, string>;
}

function DescribeStacks({ StackName = '' }: DescribeStacksInput, call: Call): DescribeStacksOutput {
  call.authorize(call.region.arn('cloudformation', `stack/${StackName}/*`));
  const stack =
    call.region.stacks.get(StackName) ?? fail('ValidationError', `Stack with id ${StackName} does not exist`);
  const Outputs = Object.entries(stack.outputs).map(([OutputKey, OutputValue]) => ({ OutputKey, OutputValue }));
  const CreationTime = new Date(stack.createdAt);
  return { Stacks: [{ StackId: stack.id, StackName, StackStatus: 'CREATE_COMPLETE', CreationTime, Outputs }] };
}

export const cloudformation: Service = {
  name: 'cloudformation',
  throttled: 'Throttling',
  denied: 'AccessDenied',
  operations: { DescribeStacks },
};
