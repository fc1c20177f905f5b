import { isRefusal } from '../../shared/aws/call.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import type { Diagnostic } from '../../shared/core/diagnostic.ts';
import { roleName, stackName } from '../../shared/core/names.ts';
import { describeWarehouse, type Warehouse, warehouseId } from '../../shared/core/warehouse.ts';
import { tryTopic, whoWouldHear } from '../../shared/doctor/audience.ts';
import { configDigest, type DoctorReply } from '../../shared/doctor/in-stack.ts';
import {
  askCheckFunction,
  askNotifyFunction,
  deliveryFailures,
  diagnoseCloudTrail,
  tryMonitorAlarms,
  tryProgress,
} from '../../shared/doctor/stack.ts';
import { tryWebhooks } from '../../shared/doctor/webhook.ts';
import { type Fleet, readFleet } from '../../shared/store/fleet.ts';
import { openTable } from '../../shared/store/table.ts';
import type { Section } from '../output/doctor.ts';

interface Stack {
  runtime: Runtime;
  stage: string;
  /** Missing if the caller may not read the table. */
  state?: { fleet: Fleet; undelivered: Map<string, Diagnostic> };
}

const TABLE_REFUSED: Diagnostic = {
  name: 'scheduled checks',
  verdict: 'unknown',
  detail: "The stack's table was refused.",
  cure: 'Allow dynamodb:Query on it.',
};

/** A stage that is not deployed is a `UsageError`, before any SQL is paid for. */
export async function openStack(runtime: Runtime, stage: string): Promise<Stack> {
  const table = openTable(runtime, stage);
  try {
    return { runtime, stage, state: { fleet: await readFleet(table), undelivered: await deliveryFailures(table) } };
  } catch (error) {
    if (isRefusal(error)) return { runtime, stage };
    throw error;
  }
}

export async function examineInStack({ runtime, stage }: Stack, warehouse: Warehouse): Promise<Section> {
  const { reply, failure } = await askCheckFunction(runtime, stage, warehouse);
  const title = `${describeWarehouse(warehouse)}, as the role ${roleName(stage, runtime.home.region, 'check')}`;
  if (failure) return { title, as: 'caller', trials: [failure] };
  const redeploy = "The role's policy follows workgroupId and buckets in the configuration: correct those, and deploy.";
  const trials = reply.trials.map((each) =>
    each.cure?.startsWith('Allow ') ? { ...each, cure: `${each.cure} ${redeploy}` } : each,
  );
  return { title, as: 'stack', trials };
}

function tryConfiguration(runtime: Runtime, reply: DoctorReply): Diagnostic {
  const name = 'the deployed configuration';
  if (reply.configDigest === configDigest(runtime)) return { name, verdict: 'pass', detail: 'the same as here' };
  return { name, verdict: 'warn', detail: 'It differs from the one here.', cure: 'Deploy, if this one is newer.' };
}

async function tryStack(
  { runtime, stage, state }: Stack,
  expected: Warehouse[],
  sendTest: boolean,
): Promise<Diagnostic[]> {
  const check = await askCheckFunction(runtime, stage);
  const notify = await askNotifyFunction(runtime, stage, sendTest);
  const tried = notify.reply ?? (await tryWebhooks(runtime, sendTest, 'caller'));
  const webhooks = Object.entries(tried).map(
    ([destination, diagnostic]) => (diagnostic.verdict !== 'fail' && state?.undelivered.get(destination)) || diagnostic,
  );
  const topic = await tryTopic(runtime, stage, sendTest);
  return [
    check.failure ?? tryConfiguration(runtime, check.reply),
    ...(state ? [...tryProgress(state.fleet, expected, runtime), ...diagnoseCloudTrail(state.fleet)] : [TABLE_REFUSED]),
    await tryMonitorAlarms(runtime, stage),
    ...(notify.failure ? [notify.failure] : []),
    ...webhooks,
    topic,
    whoWouldHear(topic, webhooks, check.reply?.hasDefaultDestination ?? true),
  ];
}

/** The stack itself and, with `wholeFleet`, the warehouses that it watches beyond those `examined` already. */
export async function examineStack(
  stack: Stack,
  examined: Warehouse[],
  { sendTest, wholeFleet }: { sendTest: boolean; wholeFleet: boolean },
): Promise<Section[]> {
  const done = new Set(examined.map(warehouseId));
  const members = wholeFleet ? (stack.state?.fleet.members ?? []) : [];
  const sections: Section[] = [];
  for (const { warehouse, head } of members) {
    if (!done.has(warehouseId(warehouse)) && !head?.woundDown) sections.push(await examineInStack(stack, warehouse));
  }
  const trials = await tryStack(stack, examined, sendTest);
  return [...sections, { title: `The stack ${stackName(stack.stage)}`, as: 'caller', trials }];
}
