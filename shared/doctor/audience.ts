import { PublishCommand, paginateListSubscriptionsByTopic, SNSClient, type Subscription } from '@aws-sdk/client-sns';
import { errorName, messageOf } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { postToSlack } from '../slack/post.ts';
import { topicName } from '../stack/names.ts';
import { arnIn } from '../stack/policy.ts';
import { count } from '../text.ts';
import type { Trial } from './trial.ts';

const TEST_TEXT = 'A test from `ingest-watch doctor`. Nothing is wrong, and alerts will arrive here.';
const SUBSCRIBE = 'Add an address to alarms.subscribe and deploy, then confirm the e-mail that AWS sends.';

export async function tryWebhook(runtime: Runtime, destination: string, sendTest: boolean): Promise<Trial> {
  const name = 'Slack webhook';
  const failure = await postToSlack(runtime, destination, { text: sendTest ? TEST_TEXT : '' });
  if (!failure) return { name, verdict: 'pass', detail: `${destination} took a test message` };
  // A live webhook refuses an empty message for being empty, and a dead one for being dead.
  if (!sendTest && /400 (no_text|missing_text\w*|invalid_payload)$/.test(failure.cause)) {
    return { name, verdict: 'pass', detail: `${destination} answers; --send-test posts to it` };
  }
  const detail = `${destination}: ${failure.cause}.`;
  if (failure.cause.includes('AccessDenied')) {
    return { name, verdict: 'unknown', detail, cure: 'Run this as someone who has ssm:GetParameter on it.' };
  }
  if (!failure.permanent) return { name, verdict: 'unknown', detail, cure: 'Try again.' };
  const command = `aws ssm put-parameter --name ${destination} --type SecureString --overwrite --value file://webhook.txt`;
  return { name, verdict: 'fail', detail, cure: 'Put a working incoming webhook in it.', commands: [command] };
}

/** Counts subscriptions and names none: a pager's address holds its key. */
export async function tryTopic(runtime: Runtime, stage: string, sendTest: boolean): Promise<Trial> {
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

export function whoWouldHear(topic: Trial, webhooks: Trial[], hasDefaultDestination: boolean): Trial {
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
