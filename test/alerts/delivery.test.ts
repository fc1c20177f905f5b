import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { Queue } from '../../sandbox/services/sqs.ts';
import { enqueueNotify } from '../../shared/app/queues.ts';
import { cli } from '../support/cli.ts';
import { deployStack } from '../support/scenario.ts';
import { WAREHOUSE } from '../support/timeline.ts';
import { startScene, startWatching } from '../support/watching.ts';

describe('delivery to Slack', () => {
  it('sums up a troubled warehouse on its first check', async () => {
    const { sandbox, until } = await startScene('http');
    const warehouse = sandbox.addCluster('reporting');
    for (const name of ['a', 'b']) warehouse.addJob(name).deliver('bad.csv', { bad: true });
    await deployStack(sandbox);
    expect(await until('08:20')).toEqual([
      '08:05 slack 🔴 Load failed: dev/a; 🔴 Load failed: dev/b',
      '08:06 ALARM reporting/job/dev/a (paged)',
      '08:06 ALARM reporting/job/dev/b (paged)',
    ]);
    expect(sandbox.slack().messages[0]?.text).toContain('First check: 2 problems');
  });

  it('tells what came and went while Slack was down, and alarms meanwhile', async () => {
    const { sandbox, warehouse, until } = await startWatching({ mayFail: true });
    sandbox.slack().state = 'down';
    warehouse.pause();
    expect(await until('08:21')).toEqual(['08:16 ALARM reporting/warehouse/warehouse-unavailable (paged)']);
    warehouse.resume();
    expect(await until('08:46')).toEqual([
      '08:26 OK reporting/warehouse/warehouse-unavailable (paged)',
      '08:31 ALARM monitor/slack (paged)',
    ]);
    sandbox.slack().state = 'up';
    expect(await until('09:20')).toEqual([
      '08:50 slack ✅ Came and went: Warehouse unavailable: reporting',
      '09:11 slack ✅ ingest-watch alarm ended: Slack messages cannot be delivered',
      '09:11 OK monitor/slack',
    ]);
  });

  it("tries again within SQS's deduplication window", async () => {
    const { sandbox, shop, until } = await startWatching({ replica: true });
    sandbox.slack().state = 'down';
    shop.integration.setStatus('failed');
    expect(await until('08:14')).toEqual(['08:12 ALARM reporting/integration/shop-db (paged)']);
    sandbox.slack().state = 'up';
    expect(await until('08:16')).toEqual(['08:15 slack 🔴 Integration failed: shop-db']);
  });

  it('loses no prompt whose sequence number has been used, though the queue drops repeats for five minutes', async () => {
    const { sandbox } = await startScene();
    const queue = new Queue(sandbox.home, 'notify.fifo');
    const runtime = sandbox.runtime({ env: { NOTIFY_QUEUE_URL: queue.url } });
    const repeat = { QueueUrl: queue.url, MessageBody: 'repeat', MessageDeduplicationId: 'same' };
    const received: string[][] = [];
    for (const time of ['08:00', '08:04', '08:06']) {
      await sandbox.advanceTo(time);
      await runtime.client(SQSClient).send(new SendMessageCommand({ ...repeat, MessageGroupId: time }));
      await enqueueNotify(runtime, { warehouse: WAREHOUSE, destination: '/main' }, 1);
      received.push(queue.messages.map(({ body }) => (body === 'repeat' ? body : 'prompt')));
      queue.purge();
    }
    expect(received).toEqual([['repeat', 'prompt'], ['prompt'], ['repeat', 'prompt']]);
  });

  it('honours Retry-After, however long', async () => {
    const { sandbox, warehouse, until } = await startWatching();
    const slack = sandbox.slack();
    const waits = [7, 420];
    slack.refuse = () =>
      waits[0] ? { status: 429, body: 'rate_limited', retryAfterSeconds: waits.shift() } : undefined;
    warehouse.pause();
    expect(await until('08:30')).toEqual([
      '08:16 ALARM reporting/warehouse/warehouse-unavailable (paged)',
      '08:25 slack 🔴 Warehouse unavailable: reporting',
    ]);
    expect(slack.attempts.map(({ at }) => (at - slack.attempts[0].at) / 1000)).toEqual([0, 7, 600]);
  });

  it('alarms on a refusal, holds up no other destination, and shows the webhook nowhere', async () => {
    const slack = 'routes: [{ webhookParameter: /team/orders, feeds: [orders_in] }]';
    const { sandbox, warehouse, until } = await startWatching({ jobs: ['prices_in'], slack });
    sandbox.slack('/team/orders').state = 'archived';
    for (const job of warehouse.jobs) job.deliver('bad.csv', { bad: true });
    expect(await until('08:21')).toEqual([
      '08:15 slack 🔴 Load failed: dev/prices_in',
      '08:16 slack 🔴 ingest-watch needs attention: Slack messages cannot be delivered',
      '08:16 ALARM monitor/slack (paged)',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
      '08:16 ALARM reporting/job/dev/prices_in (paged)',
    ]);
    const { stdout } = await cli(sandbox, 'status');
    expect(stdout).toContain('Nothing has reached /team/orders since 2026-12-15 08:15 UTC: Slack answered 410');
    expect(stdout + JSON.stringify(sandbox.logs)).not.toContain(new URL(sandbox.slack('/team/orders').url).pathname);
    sandbox.slack('/team/orders').state = 'up';
    expect(await until('08:55')).toEqual([
      '08:25 orders 🔴 Load failed: dev/orders_in',
      '08:46 slack ✅ ingest-watch alarm ended: Slack messages cannot be delivered',
      '08:46 orders ✅ ingest-watch alarm ended: Slack messages cannot be delivered',
      '08:46 OK monitor/slack',
    ]);
  });

  it('falls back to plain text when Slack refuses the blocks', async () => {
    const { sandbox, warehouse, until } = await startWatching();
    sandbox.slack().refuse = ({ blocks }) => (blocks.length > 0 ? { status: 400, body: 'invalid_blocks' } : undefined);
    warehouse.pause();
    expect(await until('08:30')).toEqual([
      '08:15 slack 🔴 Warehouse unavailable: cluster reporting (123456789012, us-east-1). The cluster is paused, so nothing is ingested.',
      '08:16 ALARM reporting/warehouse/warehouse-unavailable (paged)',
    ]);
  });

  it('repeats a message whose receipt was lost, and heals a lost prompt', async () => {
    const { sandbox, warehouse, until } = await startWatching({ mayFail: true });
    let crashes = 1;
    sandbox.onCall(({ action, caller }) =>
      caller === 'notify' && action === 'dynamodb:PutItem' && crashes-- > 0 ? 'crash' : undefined,
    );
    warehouse.pause();
    expect(await until('08:21')).toEqual([
      '08:15 slack 🔴 Warehouse unavailable: reporting',
      '08:16 ALARM reporting/warehouse/warehouse-unavailable (paged)',
      '08:16 slack 🔴 Warehouse unavailable: reporting',
    ]);
    warehouse.resume();
    sandbox.onCall(({ action, caller }) => (caller === 'check' && action === 'sqs:SendMessage' ? 'crash' : undefined));
    expect(await until('08:27')).toEqual([]);
    sandbox.onCall();
    expect(await until('08:40')).toEqual([
      '08:28 slack ✅ Resolved: Warehouse unavailable: reporting',
      '08:29 OK reporting/warehouse/warehouse-unavailable (paged)',
    ]);
  });

  it('works without a webhook, and then gives blindness to the topic', async () => {
    const { warehouse, orders, until } = await startWatching({ config: '' });
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:21')).toEqual(['08:16 ALARM reporting/job/dev/orders_in (paged)']);
    warehouse.grant('none');
    expect(await until('09:40')).toEqual(['09:21 ALARM reporting/blind (paged)']);
  });
});

describe("the monitor's own failures", () => {
  it('a stopped schedule pages once, and makes status unknown', async () => {
    const { sandbox, until } = await startWatching();
    sandbox.onEvent((event) => (event['detail-type'] === 'Scheduled Event' ? [] : [0, 0]));
    expect(await until('08:51')).toEqual([
      '08:36 slack 🔴 ingest-watch needs attention: The schedule has stopped',
      '08:36 ALARM monitor/heartbeat (paged)',
    ]);
    expect(await cli(sandbox, 'status')).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('overdue') });
    sandbox.onEvent();
    expect(await until('09:10')).toEqual([
      '08:56 slack ✅ ingest-watch alarm ended: The schedule has stopped',
      '08:56 OK monitor/heartbeat',
    ]);
  });

  it('a warehouse whose check always fails is set aside, alarms, and blocks nothing', async () => {
    const { sandbox, stack, until } = await startWatching({ discover: true, mayFail: true });
    const other = sandbox.addCluster('other').addJob('other_in');
    other.deliver('bad.csv', { bad: true });
    sandbox.onCall(({ action, input, caller }) =>
      caller === 'check' && action === 'dynamodb:GetItem' && input.Key.sk.S.endsWith('/reporting')
        ? 'crash'
        : undefined,
    );
    expect(await until('08:41')).toEqual([
      '08:15 slack 🔴 Load failed: dev/other_in',
      '08:16 ALARM other/job/dev/other_in (paged)',
      '08:25 slack 🔴 ingest-watch needs attention: A check or a notification failed three times',
      '08:25 ALARM monitor/dead-letters (paged)',
      '08:31 slack 🔴 ingest-watch needs attention: A warehouse is no longer checked',
      '08:31 ALARM monitor/unchecked (paged)',
    ]);
    sandbox.onCall();
    expect(await until('09:00')).toEqual([
      '08:46 slack ✅ ingest-watch alarm ended: A warehouse is no longer checked',
      '08:46 OK monitor/unchecked',
    ]);
    expect(stack.failures.length).toBeGreaterThanOrEqual(3);
  });

  it('discovery that finds nothing, or is blind, is heard of and drops no warehouse', async () => {
    const { sandbox, until } = await startScene();
    await deployStack(sandbox, { mayBeDenied: true });
    expect(await until('08:21')).toEqual([
      '08:16 slack 🔴 ingest-watch needs attention: Discovery is blind or finds no warehouse',
      '08:16 ALARM monitor/discovery (paged)',
    ]);
    const orders = sandbox.addCluster('reporting').addJob('orders_in');
    orders.deliver();
    expect(await until('08:51')).toEqual([
      '08:46 slack ✅ ingest-watch alarm ended: Discovery is blind or finds no warehouse',
      '08:46 OK monitor/discovery',
    ]);
    sandbox.onCall(({ action, caller }) =>
      caller === 'schedule' && action.startsWith('redshift') ? 'denied' : undefined,
    );
    orders.deliver('bad.csv', { bad: true });
    expect(await until('09:10')).toEqual([
      '08:55 slack 🔴 Load failed: dev/orders_in',
      '08:56 ALARM reporting/job/dev/orders_in (paged)',
      '09:06 slack 🔴 ingest-watch needs attention: Discovery is blind or finds no warehouse',
      '09:06 ALARM monitor/discovery (paged)',
    ]);
    expect((await cli(sandbox, 'status --json')).json.troubles[0]).toMatch(/^Discovery: /);
  });

  it('a problem pages once even if its alarm cannot be created', async () => {
    const { sandbox, warehouse, alarms, until } = await startWatching();
    sandbox.onCall(({ action }) => (action === 'cloudwatch:PutMetricAlarm' ? 'throttle' : undefined));
    warehouse.addJob('new_in').deliver('bad.csv', { bad: true });
    expect(await until('08:21')).toEqual([
      '08:15 slack 🔴 Load failed: dev/new_in',
      '08:16 ALARM monitor/unalarmed (paged)',
    ]);
    sandbox.onCall();
    expect(await until('08:41')).toEqual([]);
    await cli(sandbox, 'ack new_in --why tested');
    expect(await until('09:15')).toEqual([
      '08:45 slack ⚪ Acknowledged: Load failed: dev/new_in',
      '09:06 OK monitor/unalarmed',
    ]);
    expect(alarms('/job/')).toEqual(['dev/orders_in', 'dev/new_in']);
  });
});
