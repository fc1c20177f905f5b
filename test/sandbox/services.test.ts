import { CloudTrailClient, LookupEventsCommand } from '@aws-sdk/client-cloudtrail';
import * as CloudWatch from '@aws-sdk/client-cloudwatch';
import * as DynamoDB from '@aws-sdk/client-dynamodb';
import * as Redshift from '@aws-sdk/client-redshift';
import * as Serverless from '@aws-sdk/client-redshift-serverless';
import { ListObjectsV2Command, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE } from '../../sandbox/clock.ts';
import { Table } from '../../sandbox/services/dynamodb.ts';
import { Queue } from '../../sandbox/services/sqs.ts';
import { startSandbox } from '../support/sandbox.ts';

async function all<Page>(pages: AsyncIterable<Page>): Promise<Page[]> {
  const found: Page[] = [];
  for await (const page of pages) found.push(page);
  return found;
}

describe.each(['http', 'direct'] as const)('over %s', (transport) => {
  async function start(callMs = 0) {
    const sandbox = await startSandbox({ transport, latency: { callMs } });
    return { sandbox, client: sandbox.runtime().client };
  }

  it('lists keys in byte order, in pages, encoded on request', async () => {
    const { sandbox, client } = await start();
    const bucket = sandbox.home.bucket('drop');
    for (const key of ['a/😀', 'a/\uff21', 'a/x y+<&>', 'b']) bucket.put(key);
    bucket.seed(1500, (index) => ({ key: `a/${1000 + index}`, at: sandbox.now() - HOUR }));
    const pages = await all(paginateListObjectsV2({ client: client(S3Client) }, { Bucket: 'drop', Prefix: 'a/' }));
    expect(pages.map((page) => page.KeyCount)).toEqual([1000, 503]);
    expect(pages[1]?.Contents?.slice(-3).map(({ Key }) => Key)).toEqual(['a/x y+<&>', 'a/\uff21', 'a/😀']);
    const input = { Bucket: 'drop', StartAfter: 'a/2499', MaxKeys: 1, EncodingType: 'url' as const };
    expect((await client(S3Client).send(new ListObjectsV2Command(input))).Contents).toMatchObject([
      { Key: 'a/x+y%2B%3C%26%3E', LastModified: new Date(sandbox.now()), Size: 8000 },
    ]);
  });

  it('lists Aurora only as inbound, DynamoDB in both lists, and S3 only as its own', async () => {
    const { sandbox, client } = await start();
    const warehouse = sandbox.addCluster();
    warehouse.addJob('orders_in');
    warehouse.addReplica('carts', { source: 'dynamodb' });
    warehouse.addReplica('shop').integration.setStatus('needs_attention', { code: 'NO_KEY', message: '<a> & b' });
    const redshift = client(Redshift.RedshiftClient);
    const own = await redshift.send(new Redshift.DescribeIntegrationsCommand());
    const inbound = await redshift.send(
      new Redshift.DescribeInboundIntegrationsCommand({ TargetArn: warehouse.namespaceArn }),
    );
    expect(own.Integrations?.map((each) => each.IntegrationName)).toEqual(['landing-s3', 'carts-zetl']);
    expect(inbound.InboundIntegrations).toMatchObject([
      { Status: 'active', Errors: [], CreateTime: new Date(sandbox.now()) },
      { Status: 'needs_attention', Errors: [{ ErrorCode: 'NO_KEY', ErrorMessage: '<a> & b' }] },
    ]);
    await expect(
      redshift.send(new Redshift.DescribeClustersCommand({ ClusterIdentifier: 'other' })),
    ).rejects.toBeInstanceOf(Redshift.ClusterNotFoundFault);
    await expect(redshift.send(new Redshift.DescribeClustersCommand({ MaxRecords: 5 }))).rejects.toThrow('20 to 100');
  });

  it("shows a restore in CloudTrail's history after a delay, and its snapshot at once", async () => {
    const { sandbox, client } = await start();
    const warehouse = sandbox.addWorkgroup();
    const startedAt = new Date(sandbox.now());
    warehouse.restore(warehouse.snapshot('nightly'), { maintainIntegration: false });
    const LookupAttributes = [{ AttributeKey: 'EventName' as const, AttributeValue: 'RestoreFromSnapshot' }];
    const lookUp = () =>
      client(CloudTrailClient).send(new LookupEventsCommand({ LookupAttributes, StartTime: startedAt }));
    expect((await lookUp()).Events).toEqual([]);
    await sandbox.advance(5 * MINUTE);
    const record = JSON.parse((await lookUp()).Events?.[0]?.CloudTrailEvent ?? '');
    expect(record.requestParameters).toMatchObject({ snapshotName: 'nightly', maintainIntegration: false });
    const command = new Serverless.GetSnapshotCommand({ snapshotName: 'nightly' });
    expect((await client(Serverless.RedshiftServerlessClient).send(command)).snapshot?.snapshotCreateTime).toEqual(
      startedAt,
    );
  });

  it("enforces AWS's rates, and retries on the simulated clock", async () => {
    const { sandbox, client } = await start();
    const before = sandbox.now();
    await Promise.all([1, 2, 3].map(() => client(CloudTrailClient).send(new LookupEventsCommand())));
    expect(sandbox.meter().throttled['cloudtrail:LookupEvents']).toBeGreaterThan(0);
    expect(sandbox.now() - before).toBeGreaterThanOrEqual(500);
  });

  it('lets the latency of concurrent calls overlap, through an assumed role', async () => {
    const { sandbox, client } = await start(50);
    const { arn: roleArn } = sandbox.addRole('arn:aws:iam::222222222222:role/watch');
    const whoAmI = (role: string) =>
      client(STSClient, { region: 'eu-west-1', roleArn: role }).send(new GetCallerIdentityCommand());
    const before = sandbox.now();
    const answers = await Promise.all([whoAmI(roleArn), whoAmI(roleArn), whoAmI(roleArn)]);
    expect([answers[2].Account, sandbox.now() - before]).toEqual(['222222222222', 100]);
    await sandbox.advance(2 * HOUR);
    expect((await whoAmI(roleArn)).Account).toBe('222222222222');
    await expect(whoAmI(`${roleArn}-other`)).rejects.toThrow('sts:AssumeRole');
  });

  it('holds a role to its actions, resources and conditions', async () => {
    const { sandbox } = await start();
    const Condition = { StringLike: { 's3:prefix': 'in/*' } };
    const policy = [{ Effect: 'Allow', Action: 's3:ListBucket', Resource: sandbox.home.bucket('a').arn, Condition }];
    const { client } = sandbox.runtime({ role: sandbox.addRole('arn:aws:iam::123456789012:role/r', policy) });
    sandbox.home.bucket('b');
    const list = (Bucket: string, Prefix: string) =>
      client(S3Client).send(new ListObjectsV2Command({ Bucket, Prefix }));
    expect((await list('a', 'in/x')).KeyCount).toBe(0);
    await expect(list('a', 'out/')).rejects.toMatchObject({ name: 'AccessDenied' });
    await expect(list('b', 'in/x')).rejects.toMatchObject({ name: 'AccessDenied' });
    await expect(client(CloudTrailClient).send(new LookupEventsCommand())).rejects.toThrow('not authorized');
  });

  it('keeps DynamoDB items with their conditions, bytes and size limit', async () => {
    const { sandbox, client } = await start();
    const TableName = 'state';
    const KeySchema = [{ AttributeName: 'pk', KeyType: 'HASH' as const }];
    const AttributeDefinitions = [{ AttributeName: 'pk', AttributeType: 'S' as const }];
    sandbox.home.tables.set(TableName, new Table({ TableName, KeySchema, AttributeDefinitions }));
    const dynamo = client(DynamoDB.DynamoDBClient);
    const put = (pk: string, B: Uint8Array) => {
      const Item = { pk: { S: pk }, body: { B } };
      return dynamo.send(
        new DynamoDB.PutItemCommand({ TableName, Item, ConditionExpression: 'attribute_not_exists(pk)' }),
      );
    };
    await put('a', new Uint8Array(3000).fill(255));
    expect(sandbox.meter().dynamoWriteUnits).toBe(3);
    await expect(put('a', new Uint8Array(1))).rejects.toBeInstanceOf(DynamoDB.ConditionalCheckFailedException);
    await expect(put('b', new Uint8Array(410_000))).rejects.toThrow('Item size');
    const query = { TableName, KeyConditionExpression: 'pk = :a', ExpressionAttributeValues: { ':a': { S: 'a' } } };
    const { Items } = await dynamo.send(new DynamoDB.QueryCommand(query));
    expect(Items?.map(({ body }) => [...(body?.B ?? [])])).toEqual([Array(3000).fill(255)]);
  });

  it('carries out a write whose reply is lost, and deduplicates its retry', async () => {
    const { sandbox, client } = await start();
    const queue = new Queue(sandbox.home, 'work.fifo');
    const faults = ['lost-reply', 'timeout'] as const;
    let attempts = 0;
    sandbox.onCall(() => faults[attempts++]);
    const message = { QueueUrl: queue.url, MessageBody: 'é', MessageGroupId: 'g', MessageDeduplicationId: 'd' };
    await client(SQSClient).send(new SendMessageCommand(message));
    expect([attempts, queue.messages.length]).toEqual([3, 1]);
    sandbox.onCall(() => 'server-error');
    await expect(client(SQSClient).send(new SendMessageCommand(message))).rejects.toMatchObject({ $fault: 'server' });
    expect(sandbox.meter().calls['sqs:SendMessage']).toBe(3 + 6);
  });

  it('ends a call that is not answered when its signal aborts', async () => {
    const { sandbox, client } = await start();
    const controller = new AbortController();
    const deadline = sandbox.now() + MINUTE;
    sandbox.clock.at(deadline, () => controller.abort());
    sandbox.onCall(() => (sandbox.now() < deadline ? 'timeout' : undefined));
    const call = client(STSClient).send(new GetCallerIdentityCommand(), { abortSignal: controller.signal });
    expect(await call.catch((error) => [error.name, sandbox.now()])).toEqual(['AbortError', deadline]);
    await sandbox.advance(MINUTE);
  });

  it('refuses a whole PutMetricData for one bad datum, and takes a large one', async () => {
    const { sandbox, client } = await start();
    const datum = (Value: string) => ({ MetricName: 'M', Value: 1, Dimensions: [{ Name: 'Feed', Value }] });
    const put = (MetricData: CloudWatch.MetricDatum[]) =>
      client(CloudWatch.CloudWatchClient).send(new CloudWatch.PutMetricDataCommand({ Namespace: 'N', MetricData }));
    await expect(put([datum('a'), datum('é')])).rejects.toThrow('ASCII');
    expect(sandbox.home.metrics.find('M')).toEqual([]);
    await put(Array.from({ length: 1000 }, (_, index) => datum(`feed-${index}`)));
    expect(sandbox.meter().metricHours).toBe(1000);
  });

  it("publishes AWS's query metrics late, and only for the loads that count", async () => {
    const { sandbox, client } = await start();
    const warehouse = sandbox.addWorkgroup('analytics-wg', { quirks: { loadQueryType: 'COPY' } });
    const job = warehouse.addJob('orders_in');
    const Dimensions = Object.entries({ Workgroup: 'analytics-wg', QueryType: 'COPY' }).map(([Name, Value]) => ({
      Name,
      Value,
    }));
    const Metric = { Namespace: 'AWS/Redshift-Serverless', MetricName: 'QueriesSucceeded', Dimensions };
    const MetricDataQueries = [{ Id: 'loads', MetricStat: { Metric, Period: 300, Stat: 'Sum' } }];
    const StartTime = new Date(sandbox.now());
    async function loadsAt(time: string) {
      await sandbox.advanceTo(time);
      const command = new CloudWatch.GetMetricDataCommand({
        MetricDataQueries,
        StartTime,
        EndTime: new Date(sandbox.now()),
      });
      return (await client(CloudWatch.CloudWatchClient).send(command)).MetricDataResults?.[0];
    }
    job.deliver();
    expect((await loadsAt('08:04'))?.Values).toEqual([]);
    warehouse.quirks.jobLoadsCounted = false;
    job.deliver();
    expect(await loadsAt('08:20')).toMatchObject({ Values: [1], Timestamps: [StartTime] });
  });
});

it.each([
  ['breaching', ['OK', 'ALARM']],
  ['notBreaching', ['OK']],
  ['ignore', ['OK']],
  ['missing', ['OK', 'INSUFFICIENT_DATA']],
])('treats missing data as %s only once the wider range is empty', async (TreatMissingData, states) => {
  const sandbox = await startSandbox();
  const { alarms, metrics } = sandbox.home;
  const watch = { Namespace: 'N', MetricName: 'M', Statistic: 'Maximum', Period: 300, EvaluationPeriods: 1 } as const;
  alarms.put({ ...watch, AlarmName: 'a', ComparisonOperator: 'GreaterThanThreshold', Threshold: 0, TreatMissingData });
  metrics.put({ namespace: 'N', name: 'M', dimensions: {} }, 0);
  await sandbox.advanceTo('08:15');
  expect(alarms.history.map(({ to }) => to)).toEqual(['OK']);
  await sandbox.advanceTo('08:16');
  expect(alarms.history.map(({ to }) => to)).toEqual(states);
});

it('gives out one message of a FIFO group at a time, and moves it aside after its last receive', async () => {
  const sandbox = await startSandbox();
  const [queue, dead] = [new Queue(sandbox.home, 'work.fifo'), new Queue(sandbox.home, 'dead.fifo')];
  queue.settings.redrive = { queue: dead, maxReceives: 1 };
  for (const body of ['a1', 'a2', 'b1'])
    queue.send({ MessageBody: body, MessageGroupId: body[0], MessageDeduplicationId: body });
  expect([1, 2, 3].map(() => queue.receive()?.body)).toEqual(['a1', 'b1', undefined]);
  await sandbox.advance(MINUTE);
  expect([queue.receive()?.body, dead.messages.map(({ body }) => body)]).toEqual(['a2', ['a1']]);
});

it("holds a webhook to Slack's limits and rate", async () => {
  const webhook = (await startSandbox()).slack();
  const post = (message: object) => fetch(webhook.url, { method: 'POST', body: JSON.stringify(message) });
  const long = { type: 'section', text: { text: 'x'.repeat(3001) } };
  expect(await (await post({ text: 'hi', blocks: [long] })).text()).toBe('invalid_blocks');
  for (const text of ['1', '2', '3', '4']) await post({ text });
  const refused = await post({ text: '5' });
  expect([refused.status, refused.headers.get('retry-after'), webhook.messages.length]).toEqual([429, '1', 4]);
});

it('fails the test, not just the call, for an operation that it lacks', async () => {
  const sandbox = await startSandbox();
  const redshift = sandbox.runtime().client(Redshift.RedshiftClient);
  await expect(redshift.send(new Redshift.DescribeTagsCommand())).rejects.toThrow();
  await expect(sandbox.advance(0)).rejects.toThrow('does not support redshift:DescribeTags');
});
