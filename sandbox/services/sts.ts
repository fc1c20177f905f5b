import type { AssumeRoleRequest, AssumeRoleResponse, GetCallerIdentityResponse } from '@aws-sdk/client-sts';
import { SECOND } from '../clock.ts';
import { allows, openSession } from './iam.ts';
import { type Call, fail, type Service } from './service.ts';

function AssumeRole({ RoleArn = '', RoleSessionName = '', DurationSeconds = 3600 }: AssumeRoleRequest, call: Call) {
  const { session: caller, region } = call;
  call.authorize(RoleArn);
  const role = region.world.roles.get(RoleArn);
  const request = {
    action: 'sts:AssumeRole',
    resource: RoleArn,
    context: { 'aws:PrincipalArn': caller.role.arn },
    principals: [caller.role.arn, `arn:${region.partition}:iam::${caller.account}:root`],
  };
  if (!role || !allows(role.trust, request)) {
    fail(
      'AccessDenied',
      `User: ${caller.arn} is not authorized to perform: sts:AssumeRole on resource: ${RoleArn}`,
      403,
    );
  }
  const session = openSession(region.world, role, caller, RoleSessionName);
  session.expiresAt = call.now() + DurationSeconds * SECOND;
  return {
    AssumedRoleUser: { Arn: session.arn, AssumedRoleId: session.userId },
    Credentials: {
      AccessKeyId: session.accessKeyId,
      SecretAccessKey: 'sandbox',
      SessionToken: 'sandbox',
      Expiration: new Date(session.expiresAt),
    },
  } satisfies AssumeRoleResponse;
}

function GetCallerIdentity(_input: object, { session }: Call): GetCallerIdentityResponse {
  return { Account: session.account, Arn: session.arn, UserId: session.userId };
}

export const sts: Service = {
  name: 'sts',
  throttled: 'Throttling',
  denied: 'AccessDenied',
  operations: { AssumeRole, GetCallerIdentity },
};
