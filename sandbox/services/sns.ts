import type * as Api from '@aws-sdk/client-sns';
import type { PolicyStatement } from './iam.ts';
import { type Call, fail, paginate, type Service } from './service.ts';

export interface Topic {
  arn: string;
  /** Replaces the default policy, which lets the account's own alarms publish. */
  policy?: PolicyStatement[];
  subscriptions: { protocol: string; endpoint: string; confirmed: boolean }[];
  messages: { at: number; subject?: string; message: string }[];
}

function find(arn = '', call: Call): Topic {
  call.authorize(arn);
  return call.region.topics.get(arn) ?? fail('NotFoundException', 'Topic does not exist', 404);
}

function Publish({ TopicArn, Subject: subject, Message: message }: Api.PublishInput, call: Call): Api.PublishResponse {
  if (!message) fail('InvalidParameterException', 'Invalid parameter: Empty message');
  find(TopicArn, call).messages.push({ at: call.now(), subject, message });
  return { MessageId: call.region.world.random.uuid() };
}

function ListSubscriptionsByTopic({ TopicArn, NextToken }: Api.ListSubscriptionsByTopicInput, call: Call) {
  const subscriptions = find(TopicArn, call).subscriptions.map(({ protocol, endpoint, confirmed }, index) => ({
    SubscriptionArn: confirmed ? `${TopicArn}:${index}` : 'PendingConfirmation',
    Protocol: protocol,
    Endpoint: endpoint,
    TopicArn,
  }));
  const size = { min: 1, max: 100, error: 'InvalidParameterException' };
  const { page, next } = paginate(subscriptions, NextToken, undefined, size);
  return { Subscriptions: page, NextToken: next } satisfies Api.ListSubscriptionsByTopicResponse;
}

export const sns: Service = {
  name: 'sns',
  throttled: 'Throttling',
  denied: 'AuthorizationErrorException',
  operations: { Publish, ListSubscriptionsByTopic },
};
