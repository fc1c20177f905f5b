import { CloudTrailClient, LookupEventsCommand } from '@aws-sdk/client-cloudtrail';
import type { Integration } from '@aws-sdk/client-redshift';
import type { AwsCall } from '../aws/call.ts';
import type { SqlSession } from '../aws/data-api.ts';
import { listInboundIntegrations, listOwnIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { errorName } from '../core/errors.ts';
import type { MetricPoint } from '../core/facts.ts';
import { known } from '../core/reading.ts';
import { DAY_MS, HOUR_MS } from '../core/time.ts';
import { present } from '../core/versions.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
import { RESTORE_CALLS } from '../restore/signals.ts';
import { submit } from './data-api.ts';
import { UNREADABLE } from './report-sql.ts';
import { enumerated, tally } from './vocabulary.ts';

/** The shape of the latest record of a call, whichever warehouse it was for. */
async function latestRecord({ runtime, place, options }: AwsCall, AttributeValue: string): Promise<object | string> {
  const input = { LookupAttributes: [{ AttributeKey: 'EventName' as const, AttributeValue }], MaxResults: 1 };
  const { Events } = await runtime.client(CloudTrailClient, place).send(new LookupEventsCommand(input), options);
  const { CloudTrailEvent, EventTime } = Events?.[0] ?? {};
  if (!CloudTrailEvent) return 'none in 90 days';
  const { requestParameters, responseElements } = JSON.parse(CloudTrailEvent);
  return {
    ageHours: Math.round((runtime.now() - Number(EventTime)) / HOUR_MS),
    requestKeys: Object.keys(requestParameters ?? {}).map(enumerated),
    responseKeys: Object.keys(responseElements ?? {}).map(enumerated),
  };
}

async function listedSources(aws: AwsCall, namespaceArn: string): Promise<object> {
  function describe({ IntegrationArn = '', SourceArn = '', Status }: Integration): string {
    const [, , owner, , account] = IntegrationArn.split(':');
    const source = SourceArn.split(':')[2]?.replace('s3', 'S3');
    const whose = account === aws.place.account ? 'this account' : 'another account';
    return `${enumerated(source)} source, ${enumerated(owner)} ARN, ${whose}, ${enumerated(Status)}`;
  }
  const inbound = known(await listInboundIntegrations(aws, namespaceArn));
  const own = known(await listOwnIntegrations(aws))?.filter((each) => each.TargetArn === namespaceArn);
  return {
    DescribeInboundIntegrations: inbound ? tally(inbound.map(describe)) : UNREADABLE,
    DescribeIntegrations: own ? tally(own.map(describe)) : UNREADABLE,
  };
}

async function metricsOfLastDay(aws: AwsCall, state: WarehouseState): Promise<object | string> {
  const zeroEtl = present(state.integrations).filter((each) => each.source !== 's3');
  const from = aws.runtime.now() - DAY_MS;
  const metrics = known(await readFreeMetrics(aws, zeroEtl, { loads: from, compute: from, duplicates: from }));
  if (!metrics) return UNREADABLE;
  const published = metrics.integrations.map(({ id, ...values }) => {
    const names = Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : name));
    return `${enumerated(zeroEtl.find((each) => each.id === id)?.status)}: ${names.join(', ') || 'none'}`;
  });
  const sum = (points: MetricPoint[] = []) => points.reduce((total, { value }) => total + value, 0);
  const busy = metrics.computeSeconds.map(({ value }) => value).filter((value) => value > 0);
  return {
    publishedUnderTheArnsLastPart: tally(published),
    loadsSucceeded: sum(metrics.loads?.succeeded),
    loadsFailed: sum(metrics.loads?.failed),
    // With the base capacity, the least charge for a query.
    leastComputeSecondsInAMinute: busy.length > 0 ? Math.min(...busy) : undefined,
  };
}

/** As with the report on SQL, no name, id, key or message of AWS's may be added to it. */
export async function reportOnAws(session: SqlSession, state: WarehouseState): Promise<object> {
  const { aws } = session;
  const { namespaceArn, condition } = state.warehouse ?? {};
  const restoreRecords: Record<string, unknown> = {};
  for (const call of Object.values(RESTORE_CALLS).flatMap(({ whole }) => whole))
    restoreRecords[call] = await latestRecord(aws, call).catch(() => UNREADABLE);
  const unavailable = condition === 'down' || condition === 'changing';
  return {
    restoreRecords,
    listedSources: namespaceArn ? await listedSources(aws, namespaceArn) : UNREADABLE,
    metricsOfLastDay: await metricsOfLastDay(aws, state),
    dataApiWhileUnavailable: unavailable
      ? await submit(session, 'SELECT 1').then(
          () => 'accepted',
          (error: unknown) => enumerated(errorName(error)),
        )
      : 'not known: run this during a pause or a restore',
  };
}
