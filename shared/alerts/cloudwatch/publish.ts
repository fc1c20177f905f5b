import { CloudWatchClient, PutMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import { type Runtime, stageOf } from '../../aws/runtime.ts';
import { metricNamespace } from '../../core/names.ts';
import { type Instant, toDate } from '../../core/time.ts';
import { type Warehouse, warehouseId } from '../../core/warehouse.ts';
import type { AlarmKey } from '../../incidents/alarm-keys.ts';
import type { MonitorMetric } from './monitor-alarms.ts';

const POINTS_PER_CALL = 1000;

export interface Point {
  name: string;
  dimensions?: { Name: string; Value: string }[];
  value: number;
  /** Default: now. CloudWatch takes a time up to two hours ahead. */
  at?: Instant;
}

export async function publish(runtime: Runtime, points: Point[]): Promise<void> {
  const Namespace = metricNamespace(stageOf(runtime));
  const now = runtime.now();
  // One value that is not a number would fail the whole call.
  const data = points
    .filter(({ value }) => Number.isFinite(value))
    .map(({ name, dimensions, value, at = now }) => ({
      MetricName: name,
      Dimensions: dimensions,
      Value: value,
      Timestamp: toDate(at),
    }));
  for (let start = 0; start < data.length; start += POINTS_PER_CALL) {
    const MetricData = data.slice(start, start + POINTS_PER_CALL);
    await runtime.client(CloudWatchClient).send(new PutMetricDataCommand({ Namespace, MetricData }));
  }
}

export function monitorPoint(name: MonitorMetric, value: number): Point {
  return { name, value };
}

export function dimensionsOf(warehouse: Warehouse, key?: AlarmKey): NonNullable<Point['dimensions']> {
  return [{ Name: 'Warehouse', Value: warehouseId(warehouse) }, ...(key ? [{ Name: 'Subject', Value: key }] : [])];
}
