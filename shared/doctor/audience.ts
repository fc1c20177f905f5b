import { PublishCommand, paginateListSubscriptionsByTopic, SNSClient, type Subscription } from '@aws-sdk/client-sns';
import { arnIn } from '../aws/iam.ts';
import type { Runtime } from '../aws/runtime.ts';
import type { Diagnostic } from '../core/diagnostic.ts';
import { errorName, messageOf } from '../core/errors.ts';
import { topicName } from '../core/names.ts';
import { count } from '../core/text.ts';
import { TEST_TEXT } from './webhook.ts';

const SUBSCRIBE = 'Add an address to alarms.subscribe and deploy, then confirm the e-mail that AWS sends.';

/** Counts subscriptions and names none: a pager's address holds its key. */
export async function tryTopic(runtime: Runtime, stage: string, sendTest: boolean): Promise<Diagnostic> {
  const name = 'alarm topic';
  const client = runtime.client(SNSClient);
  const TopicArn = arnIn(runtime.home, 'sns', topicName(stage));
  try {
    const all: Subscription[] = [];
    for await (const page of paginateListSubscriptionsByTopic({ client }, { TopicArn })) {
      all.push(...(page.Subscriptions ?? []));
    }
    const confirmed = all.filter((each) => each.SubscriptionArn?.startsWith('arn:')).length;
    const detail = `${count(confirmed, 'confirmed subscription')}, ${all.length - confirmed} unconfirmed`;
    if (confirmed === 0) {
      const cure = `${SUBSCRIBE} Until then nothing pages, and nobody hears if the functions stop.`;
      return { name, verdict: 'warn', detail: `${detail}.`, cure };
    }
    if (sendTest) await client.send(new PublishCommand({ TopicArn, Subject: 'ingest-watch test', Message: TEST_TEXT }));
    return { name, verdict: 'pass', detail: sendTest ? `${detail}; sent a test message` : detail };
  } catch (error) {
    if (errorName(error) === 'NotFoundException') {
      return { name, verdict: 'fail', detail: `${TopicArn} does not exist.`, cure: 'Remove the stack and deploy it.' };
    }
    const cure = 'Run this as someone who has sns:ListSubscriptionsByTopic on it, and sns:Publish for --send-test.';
    return { name, verdict: 'unknown', detail: messageOf(error), cure };
  }
}

export function whoWouldHear(topic: Diagnostic, webhooks: Diagnostic[], hasDefaultDestination: boolean): Diagnostic {
  const name = 'somebody would hear an alarm';
  const verdicts = [topic, ...webhooks].map((each) => each.verdict);
  if (topic.verdict === 'pass') return { name, verdict: 'pass' };
  if (verdicts.includes('pass')) {
    if (hasDefaultDestination) return { name, verdict: 'pass', detail: 'in Slack' };
    return { name, verdict: 'warn', detail: 'Only of what a route takes.', cure: 'Set slack.webhookParameter too.' };
  }
  if (verdicts.includes('unknown')) return { name, verdict: 'unknown', detail: 'No way that could be tried works.' };
  const detail = 'There is no confirmed subscription and no working webhook.';
  return { name, verdict: 'fail', detail, cure: `${SUBSCRIBE} Or set slack.webhookParameter and deploy.` };
}
