import type { EventBridgeEvent } from 'aws-lambda';
import { type Handler, inLambda } from '../shared/app/lambda.ts';
import { enqueueCheck } from '../shared/app/queues.ts';
import { type Runtime, stageOf } from '../shared/aws/runtime.ts';
import { SECOND_MS } from '../shared/core/time.ts';
import { type Member, readFleet } from '../shared/store/fleet.ts';
import { openTable } from '../shared/store/table.ts';

/** Every field may be missing: only one kind of these events has a published sample. */
type Detail = Partial<Record<'severity' | 'integrationStatus' | 'destinationArn', unknown>>;
type IntegrationEvent = EventBridgeEvent<string, Detail | null>;

/** A healthy integration reports often that it is running, and each check has a price. */
function isRoutine({ severity, integrationStatus }: Detail): boolean {
  return /^info$/i.test(String(severity)) && /^(active|syncing)$/i.test(String(integrationStatus));
}

/** The warehouse that has the integration or, for a new one, the only warehouse that the event can be about. */
function concerned(members: Member[], event: IntegrationEvent): Member[] {
  const detail = event.detail ?? {};
  const id = event.resources?.[0]?.split(':').at(-1) ?? '';
  const owners = members.filter(({ head }) => head && Object.hasOwn(head.integrations, id));
  if (owners.length > 0) return owners.filter(({ head }) => !(isRoutine(detail) && head?.integrations[id]));
  if (isRoutine(detail)) return [];

  const [, , , region = event.region, account = event.account] = String(detail.destinationArn).split(':');
  const near = members.filter(({ warehouse }) => warehouse.account === account && warehouse.region === region);
  return near.length === 1 ? near : [];
}

export function createHandler(runtime: Runtime): Handler<IntegrationEvent> {
  return async (event) => {
    const { members } = await readFleet(openTable(runtime, stageOf(runtime)));
    // An event's time is cut to the second, and a check earlier in that second may have missed it.
    const at = Date.parse(event.time) + SECOND_MS;
    for (const { warehouse } of concerned(members, event)) {
      await enqueueCheck(runtime, { warehouse, at, fleetSize: members.length }, event.id);
    }
  };
}

export const handler: Handler<IntegrationEvent> = inLambda(createHandler);
