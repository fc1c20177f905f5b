import { CloudWatchClient, type MetricDataQuery, paginateGetMetricData } from '@aws-sdk/client-cloudwatch';
import type { FreeMetrics, IntegrationFacts, MetricPoint } from '../core/facts.ts';
import { type Reading, seen } from '../core/reading.ts';
import { earliest, type Instant, MINUTE_MS, toDate } from '../core/time.ts';
import { type AwsCall, failedCall } from './call.ts';
import { readPages } from './integrations.ts';

/** AWS documents LOAD, and live warehouses may say COPY. */
const LOAD_TYPES = ['LOAD', 'COPY'];
/** Without OTHER, which may be work that is not billed. */
export const QUERY_TYPES = [...LOAD_TYPES, 'SELECT', 'INSERT', 'UPDATE', 'DELETE', 'UNLOAD', 'CTAS'];
const INTEGRATION_METRICS = ['Lag', 'State', 'NumTablesFailedReplication'];
/** An integration's metrics come every minute, though they may be late, so an older point says nothing of now. */
const FRESH_MS = 25 * MINUTE_MS;

function query(
  Id: string,
  metric: string,
  dimensions: Record<string, string>,
  Stat: string,
  Period: number,
): MetricDataQuery {
  const Namespace = 'Workgroup' in dimensions ? 'AWS/Redshift-Serverless' : 'AWS/Redshift';
  const Dimensions = Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value }));
  return { Id, MetricStat: { Metric: { Namespace, MetricName: metric, Dimensions }, Stat, Period } };
}

function fetchSeries(aws: AwsCall, MetricDataQueries: MetricDataQuery[], from: Instant) {
  const { runtime, place, options } = aws;
  const input = { MetricDataQueries, StartTime: toDate(from), EndTime: toDate(runtime.now()) };
  const pages = paginateGetMetricData({ client: runtime.client(CloudWatchClient, place) }, input, options);
  return readPages(aws, 'cloudwatch:GetMetricData', pages, (page) => page.MetricDataResults);
}

/** From when each group of metrics is read. One that is left out is not read. */
export interface MetricWindows {
  compute: Instant;
  loads?: Instant;
  duplicates?: Instant;
  /** Whether QueriesRunning is read with the compute metrics. */
  withQueriesRunning?: boolean;
}

/** Each metric asked for is billed, however many points it has, so this asks for few. */
export async function readFreeMetrics(
  aws: AwsCall,
  integrations: IntegrationFacts[],
  from: MetricWindows,
): Promise<Reading<FreeMetrics>> {
  const Workgroup = aws.place.name;
  // An S3 integration publishes none.
  const integrationIds = integrations.flatMap((each) => (each.source === 's3' ? [] : each.id));
  const loadQueries = LOAD_TYPES.flatMap((QueryType) => [
    query(`succeeded${QueryType}`, 'QueriesSucceeded', { QueryType, Workgroup }, 'Sum', 300),
    query(`failed${QueryType}`, 'QueriesFailed', { QueryType, Workgroup }, 'Sum', 300),
  ]);
  // A count for each minute, so it is read back to the last look, as loads are.
  const duplicateQueries = integrationIds.map((IntegrationId, index) =>
    query(`i${index}Duplicates`, 'IntegrationDuplicateRowsDetected', { IntegrationId }, 'Maximum', 60),
  );
  const minuteQueries = integrationIds.flatMap((IntegrationId, index) =>
    INTEGRATION_METRICS.map((name) =>
      query(`i${index}${name}`, `Integration${name}`, { IntegrationId }, 'Maximum', 60),
    ),
  );
  const runningTypes = from.withQueriesRunning ? QUERY_TYPES : [];
  minuteQueries.push(
    ...runningTypes.map((QueryType) =>
      query(`running${QueryType}`, 'QueriesRunning', { QueryType, Workgroup }, 'Maximum', 60),
    ),
    query('compute', 'ComputeSeconds', { Workgroup }, 'Sum', 60),
    query('capacity', 'ComputeCapacity', { Workgroup }, 'Maximum', 60),
  );
  const sinceLook = [
    ...(from.loads === undefined ? [] : loadQueries),
    ...(from.duplicates === undefined ? [] : duplicateQueries),
  ];
  const [loads, minutes] = await Promise.all([
    sinceLook.length > 0 ? fetchSeries(aws, sinceLook, earliest([from.loads, from.duplicates]) ?? 0) : seen([], 0),
    fetchSeries(aws, minuteQueries, from.compute),
  ]);
  if (loads.state === 'blind') return loads;
  if (minutes.state === 'blind') return minutes;

  const results = [...loads.value, ...minutes.value];
  const failure = results.find(({ StatusCode }) => StatusCode === 'InternalError' || StatusCode === 'Forbidden');
  if (failure) return failedCall('cloudwatch:GetMetricData', `a metric came back as ${failure.StatusCode}`, aws.place);
  function series(...ids: string[]): MetricPoint[] {
    return results
      .filter(({ Id = '' }) => ids.includes(Id))
      .flatMap(({ Timestamps = [], Values = [] }) =>
        Timestamps.map((at, i) => ({ at: at.getTime(), value: Values[i] ?? 0 })),
      )
      .sort((a, b) => a.at - b.at);
  }
  const newest = (id: string) => series(id).findLast((point) => minutes.asOf - point.at < FRESH_MS);
  const aboveZero = (points: MetricPoint[]) => (points[0] ? points.filter(({ value }) => value > 0) : undefined);
  const loadsThat = (ended: string) => series(...LOAD_TYPES.map((type) => `${ended}${type}`));
  const metrics = {
    loads: from.loads === undefined ? undefined : { succeeded: loadsThat('succeeded'), failed: loadsThat('failed') },
    computeSeconds: series('compute'),
    computeCapacity: series('capacity'),
    queriesRunning: series(...runningTypes.map((type) => `running${type}`)),
    integrations: integrationIds.map((id, index) => ({
      id,
      lagSeconds: newest(`i${index}Lag`),
      state: newest(`i${index}State`),
      failedTables: newest(`i${index}NumTablesFailedReplication`)?.value,
      duplicatesFound: aboveZero(series(`i${index}Duplicates`)),
    })),
  };
  return seen(metrics, minutes.asOf);
}
