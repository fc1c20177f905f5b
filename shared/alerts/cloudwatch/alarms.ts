import {
  CloudWatchClient,
  DeleteAlarmsCommand,
  type MetricAlarm,
  paginateDescribeAlarms,
} from '@aws-sdk/client-cloudwatch';
import type { Runtime } from '../../aws/runtime.ts';
import { errorName } from '../../core/errors.ts';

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

export async function deleteAlarms(runtime: Runtime, names: string[]): Promise<void> {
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

export async function deleteAlarmsUnder(runtime: Runtime, prefix: string): Promise<void> {
  const names = (await listAlarms(runtime, prefix)).flatMap((alarm) => alarm.AlarmName ?? []);
  await deleteAlarms(runtime, names);
}
