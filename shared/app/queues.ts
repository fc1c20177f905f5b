import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { type Runtime, variable } from '../aws/runtime.ts';
import { digest } from '../core/digest.ts';
import type { Instant } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import type { RestoreNews } from '../restore/restore.ts';

/** A prompt to look. */
export interface CheckMessage {
  warehouse: Warehouse;
  /** A check that began after this time has already done what is asked. */
  at: Instant;
  /** How many warehouses share the account's request rates. */
  fleetSize: number;
  restoreNews?: RestoreNews;
  /** What the schedule found damaged and has written again, in words, for this check to tell. */
  lost?: string[];
}

/** A prompt to send what is owed. What that is, the notifier reads from the table. */
export interface NotifyMessage {
  warehouse: Warehouse;
  destination: string;
}

/** A prompt to send the digest that was due then, unless that has been done. */
export interface DigestMessage {
  destination: string;
  digestDueAt: Instant;
}

async function enqueue(runtime: Runtime, queue: string, group: string, identity: string, body: object): Promise<void> {
  const command = new SendMessageCommand({
    QueueUrl: variable(runtime.env, queue),
    MessageBody: JSON.stringify(body),
    MessageGroupId: group,
    MessageDeduplicationId: digest(`${group} ${identity}`),
  });
  await runtime.client(SQSClient).send(command);
}

/** `promptId` is that of the tick or the event, so that a repeat of it is dropped. */
export function enqueueCheck(runtime: Runtime, message: CheckMessage, promptId: string): Promise<void> {
  return enqueue(runtime, 'CHECK_QUEUE_URL', warehouseId(message.warehouse), promptId, message);
}

/**
 * SQS drops a message whose identity it saw in the last five minutes, even if that one has been handled. Sequence
 * numbers start again when a table is emptied, so the time keeps each prompt apart. A surplus one finds nothing owed.
 */
export function enqueueNotify(runtime: Runtime, message: NotifyMessage, sequence: number): Promise<void> {
  const identity = `${warehouseId(message.warehouse)} ${sequence} ${runtime.now()}`;
  return enqueue(runtime, 'NOTIFY_QUEUE_URL', digest(message.destination), identity, message);
}

/** In a group of its own, so that a digest which is slow to gather holds up no alert. */
export function enqueueDigest(runtime: Runtime, message: DigestMessage): Promise<void> {
  return enqueue(runtime, 'NOTIFY_QUEUE_URL', digest(`digest ${message.destination}`), `${runtime.now()}`, message);
}
