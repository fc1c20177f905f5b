import type { SQSEvent } from 'aws-lambda';
import { monitorPoint, publish } from '../shared/alerts/cloudwatch/publish.ts';
import type { SlackMessage } from '../shared/alerts/slack/blocks.ts';
import { incidentMessage } from '../shared/alerts/slack/incident-message.ts';
import { postToSlack } from '../shared/alerts/slack/post.ts';
import { prepareDigest } from '../shared/app/digest.ts';
import { type Handler, inLambda } from '../shared/app/lambda.ts';
import type { DigestMessage, NotifyMessage } from '../shared/app/queues.ts';
import { type Runtime, stageOf } from '../shared/aws/runtime.ts';
import { type Instant, MINUTE_MS } from '../shared/core/time.ts';
import { tryWebhooks, type WebhookRequest } from '../shared/doctor/webhook.ts';
import { isOwed } from '../shared/incidents/incident.ts';
import { newsOfAccount } from '../shared/incidents/unreachable.ts';
import { digestKey } from '../shared/store/fleet.ts';
import { readLastResult } from '../shared/store/last-result.ts';
import { type Receipt, receiptIn, receiptKey } from '../shared/store/operator-state.ts';
import { type Outage, outageIn, outageKey } from '../shared/store/outages.ts';
import { type Key, openTable, type Table } from '../shared/store/table.ts';

/** How long Slack may be down before that is an alarm. A refusal is one at once. */
const PATIENCE_MS = 14 * MINUTE_MS;

async function raiseIfLasting(runtime: Runtime, { permanent, since }: Outage): Promise<void> {
  if (permanent || runtime.now() - since > PATIENCE_MS) await publish(runtime, [monitorPoint('SlackUndeliverable', 1)]);
}

/** A failure of Slack's is not thrown: the message stays owed, and is prompted again. */
async function deliver(
  runtime: Runtime,
  table: Table,
  destination: string,
  message: SlackMessage,
  record: () => Promise<void>,
): Promise<void> {
  const outage = outageIn(await table.get(outageKey(destination)));
  if (outage && runtime.now() < outage.notBefore) return raiseIfLasting(runtime, outage);
  const failure = await postToSlack(runtime, destination, message);
  if (failure) {
    const lasting: Outage = { ...failure, since: outage?.since ?? runtime.now() };
    runtime.log.warn('Slack did not take a message', { destination, ...lasting });
    await table.put(outageKey(destination), lasting);
    return raiseIfLasting(runtime, lasting);
  }
  await record();
  if (outage) await table.remove(outageKey(destination));
}

async function sendDigest(runtime: Runtime, prompt: DigestMessage): Promise<void> {
  const table = openTable(runtime, stageOf(runtime));
  const digest = await prepareDigest(runtime, table, prompt);
  if (!digest) return;
  const record = () => table.put(digestKey(prompt.destination), digest.receipt);
  await (digest.message ? deliver(runtime, table, prompt.destination, digest.message, record) : record());
}

async function sendOwed(runtime: Runtime, { warehouse, destination }: NotifyMessage): Promise<void> {
  const stage = stageOf(runtime);
  const table = openTable(runtime, stage);
  const [lastResult, receipt] = await Promise.all([
    readLastResult(table, warehouse),
    table.get(receiptKey(warehouse, destination)).then(receiptIn),
  ]);
  const owed = lastResult?.log.incidents.filter((each) => isOwed(each, destination, receipt)) ?? [];
  if (!lastResult || owed.length === 0) return;
  const record = () =>
    table.put(receiptKey(warehouse, destination), {
      sequence: lastResult.log.sequence,
      at: runtime.now(),
    } satisfies Receipt);

  const news = newsOfAccount(owed);
  const accountKey: Key = ['accounts', `${warehouse.roleArn} ${destination}`];
  const told = news && (await table.get<{ news: string; at: Instant }>(accountKey));
  if (told && told.news === news && runtime.now() - told.at < 3 * runtime.config.schedule) return record();

  const { home, config } = runtime;
  const message = incidentMessage(lastResult, { destination, receipt }, { home, config, stage });
  await deliver(runtime, table, destination, message, async () => {
    if (news) await table.put(accountKey, { news, at: runtime.now() });
    await record();
  });
}

export function createHandler(runtime: Runtime): Handler<SQSEvent | WebhookRequest> {
  return async (event) => {
    if ('doctor' in event) return tryWebhooks(runtime, event.doctor.sendTest, 'stack');
    for (const { body } of event.Records) {
      const prompt: NotifyMessage | DigestMessage = JSON.parse(body);
      await ('digestDueAt' in prompt ? sendDigest(runtime, prompt) : sendOwed(runtime, prompt));
    }
  };
}

export const handler: Handler<SQSEvent | WebhookRequest> = inLambda(createHandler);
