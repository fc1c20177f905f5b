import { listAlarms } from '../alerts/cloudwatch/alarms.ts';
import { failedCall } from '../aws/call.ts';
import { invokeFunction } from '../aws/invoke.ts';
import type { Runtime } from '../aws/runtime.ts';
import { type Diagnostic, diagnosticOfFailure, optional } from '../core/diagnostic.ts';
import { errorName, UsageError } from '../core/errors.ts';
import { alarmPrefix, functionName } from '../core/names.ts';
import { count, nameFirst } from '../core/text.ts';
import { describeSpan, describeTime } from '../core/time.ts';
import { describeWarehouse, type Warehouse, warehouseId } from '../core/warehouse.ts';
import { type Fleet, isOverdue } from '../store/fleet.ts';
import { readOutages } from '../store/outages.ts';
import type { Table } from '../store/table.ts';
import type { DoctorReply, DoctorRequest } from './in-stack.ts';
import type { WebhookDiagnostics, WebhookRequest } from './webhook.ts';

/** A deployed function's reply, or a diagnostic that says why there is none. */
type Answer<Reply> = { reply: Reply; failure?: undefined } | { reply?: undefined; failure: Diagnostic };

async function ask<Reply>(
  runtime: Runtime,
  stage: string,
  which: string,
  request: DoctorRequest | WebhookRequest,
): Promise<Answer<Reply>> {
  const name = `invoke the ${which} function`;
  const FunctionName = functionName(stage, which);
  try {
    const { reply, failure } = await invokeFunction<Reply>(runtime, FunctionName, request);
    if (!failure) return { reply };
    const cure = `Read the log /aws/lambda/${FunctionName}. If the stack is of another version, deploy again.`;
    return { failure: { name, verdict: 'fail', detail: `It failed: ${failure}`, cure } };
  } catch (error) {
    if (errorName(error) === 'ResourceNotFoundException') {
      throw new UsageError(`There is no function ${FunctionName}. Check --stage and AWS_REGION, or deploy.`);
    }
    return { failure: unseen(name, 'lambda:InvokeFunction', error, runtime) };
  }
}

export function askCheckFunction(runtime: Runtime, stage: string, warehouse?: Warehouse): Promise<Answer<DoctorReply>> {
  return ask(runtime, stage, 'check', { doctor: { warehouse } });
}

export function askNotifyFunction(
  runtime: Runtime,
  stage: string,
  sendTest: boolean,
): Promise<Answer<WebhookDiagnostics>> {
  return ask(runtime, stage, 'notify', { doctor: { sendTest } });
}

/** A refusal of the caller's own call is no fault of the stack. */
function unseen(name: string, action: string, error: unknown, { home }: Runtime): Diagnostic {
  return { ...diagnosticOfFailure(name, failedCall(action, error, home)), verdict: 'unknown' };
}

/** A finished check has used the queue and the table, so this also tests those permissions. */
export function tryProgress({ members, tick }: Fleet, expected: Warehouse[], runtime: Runtime): Diagnostic[] {
  const name = 'scheduled checks';
  const now = runtime.now();
  if (!tick) return [{ name, verdict: 'unknown', detail: 'None has run yet.', cure: 'Try again in a few minutes.' }];
  if (now - tick.at > 3 * tick.everyMs) {
    const detail = `The schedule last ran ${describeSpan(now - tick.at)} ago.`;
    return [{ name, verdict: 'fail', detail, cure: 'See that its EventBridge rule is enabled, and read its log.' }];
  }
  const names = (warehouses: Warehouse[]) => nameFirst(warehouses.map(describeWarehouse));
  const overdue = members.filter((each) => isOverdue(each, now, tick.everyMs)).map((each) => each.warehouse);
  const watched = new Set(members.map((each) => warehouseId(each.warehouse)));
  const unwatched = expected.filter((each) => !watched.has(warehouseId(each)));

  const diagnostics: Diagnostic[] = [];
  const fail = (detail: string, cure: string) => diagnostics.push({ name, verdict: 'fail', detail, cure });
  for (const gap of tick.gaps) fail(gap, 'Mend that, or list the warehouses in the configuration and deploy.');
  if (overdue.length > 0) fail(`${names(overdue)} is overdue.`, 'Read the log of the check function.');
  if (unwatched.length > 0) fail(`The stack does not watch ${names(unwatched)}.`, 'List it, and deploy again.');
  const detail = `${count(members.length, 'warehouse')}, last started ${describeSpan(now - tick.at)} ago`;
  return diagnostics.length > 0 ? diagnostics : [{ name, verdict: 'pass', detail }];
}

/** What the schedule met in each account and Region on its last run. An account out of reach is told elsewhere. */
export function diagnoseCloudTrail({ tick }: Fleet): Diagnostic[] {
  const name = "CloudTrail's history, as the schedule's role";
  return Object.entries(tick?.trails ?? {}).flatMap(([place, { failure }]): Diagnostic[] => {
    if (!failure) return [{ name, verdict: 'pass', detail: `read in ${place}` }];
    if (failure.unreachable) return [];
    const cure = 'The template grants this, so look for a service control policy or an old member stack.';
    const diagnostic = diagnosticOfFailure(name, { ...failure, cause: `In ${place}, ${failure.cause}`, cure });
    return [optional(diagnostic, 'Until then a restore may go unnoticed.')];
  });
}

export async function tryMonitorAlarms(runtime: Runtime, stage: string): Promise<Diagnostic> {
  const name = "the monitor's own alarms";
  const prefix = alarmPrefix(stage, 'monitor');
  try {
    const alarms = await listAlarms(runtime, prefix);
    const amiss = alarms
      .filter((each) => each.StateValue === 'ALARM' || each.ActionsEnabled === false)
      .map((each) => each.AlarmName?.replace(prefix, '') ?? '');
    if (alarms.length === 0) return { name, verdict: 'fail', detail: 'There are none.', cure: 'Deploy anew.' };
    if (amiss.length === 0) return { name, verdict: 'pass', detail: 'none is firing or disabled' };
    const cure = `See docs/metrics-and-alarms.md#monitor-${amiss[0]}.`;
    return { name, verdict: 'fail', detail: `Firing or disabled: ${amiss.join(', ')}.`, cure };
  } catch (error) {
    return unseen(name, 'cloudwatch:DescribeAlarms', error, runtime);
  }
}

/** What the notifier has met with real messages, which an empty one may not show. */
export async function deliveryFailures(table: Table): Promise<Map<string, Diagnostic>> {
  const outages = await readOutages(table);
  const cure = "Mend the webhook, or let the notify role use the parameter's KMS key. The next check tries again.";
  return new Map(
    [...outages].map(([destination, { since, cause }]) => {
      const detail = `The stack has got nothing through to ${destination} since ${describeTime(since)}: ${cause}.`;
      return [destination, { name: 'Slack webhook', verdict: 'fail', detail, cure }];
    }),
  );
}
