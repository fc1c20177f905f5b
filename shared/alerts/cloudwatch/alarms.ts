import {
  CloudWatchClient,
  DeleteAlarmsCommand,
  type MetricAlarm,
  paginateDescribeAlarms,
} from '@aws-sdk/client-cloudwatch';
import { type Runtime, stageOf } from '../../aws/runtime.ts';
import { errorName } from '../../core/errors.ts';
import type { Warehouse } from '../../core/warehouse.ts';
import type { AlarmKey } from '../../incidents/alarm-keys.ts';
import { alarmName, alarmPrefixes, keyOfAlarm } from './alarm-names.ts';

/** Alarms can be put, or deleted, three times a second in an account and Region. */
export const ALARM_CALL_GAP_MS = 350;
const ALARMS_PER_CALL = 100;

export async function listAlarms(runtime: Runtime, prefix: string): Promise<MetricAlarm[]> {
  const alarms: MetricAlarm[] = [];
  const pages = paginateDescribeAlarms(
    { client: runtime.client(CloudWatchClient), pageSize: ALARMS_PER_CALL },
    { AlarmNamePrefix: prefix },
  );
  for await (const page of pages) alarms.push(...(page.MetricAlarms ?? []));
  return alarms;
}

export interface WarehouseAlarm extends MetricAlarm {
  AlarmName: string;
  key: AlarmKey;
  hasFormerName: boolean;
}

export async function listWarehouseAlarms(runtime: Runtime, warehouse: Warehouse): Promise<WarehouseAlarm[]> {
  const stage = stageOf(runtime);
  const alarms: WarehouseAlarm[] = [];
  for (const prefix of alarmPrefixes(stage, warehouse)) {
    for (const { AlarmName = '', ...alarm } of await listAlarms(runtime, prefix)) {
      const key = keyOfAlarm(stage, warehouse, AlarmName);
      if (key) alarms.push({ ...alarm, AlarmName, key, hasFormerName: AlarmName !== alarmName(stage, warehouse, key) });
    }
  }
  return alarms;
}

/** If CloudWatch does not say, they all may be, and a second page is better than none. */
export async function stillFiring(runtime: Runtime, warehouse: Warehouse, keys: AlarmKey[]): Promise<AlarmKey[]> {
  const alarms = await listWarehouseAlarms(runtime, warehouse).catch(() => undefined);
  return keys.filter((key) => alarms?.some((each) => each.key === key && each.StateValue === 'ALARM') ?? true);
}

export async function deleteAlarms(runtime: Runtime, alarms: Pick<MetricAlarm, 'AlarmName'>[]): Promise<void> {
  const names = alarms.flatMap((alarm) => alarm.AlarmName ?? []);
  for (let start = 0; start < names.length; start += ALARMS_PER_CALL) {
    if (start > 0) await runtime.sleep(ALARM_CALL_GAP_MS);
    const command = new DeleteAlarmsCommand({ AlarmNames: names.slice(start, start + ALARMS_PER_CALL) });
    await runtime
      .client(CloudWatchClient)
      .send(command)
      .catch((error: unknown) => {
        // A name that is already gone does not stop the others being deleted.
        if (errorName(error) !== 'ResourceNotFound') throw error;
      });
  }
}
