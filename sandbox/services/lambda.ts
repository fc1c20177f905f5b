import type { InvocationRequest } from '@aws-sdk/client-lambda';
import type { Context, SQSEvent } from 'aws-lambda';
import { Actor } from '../actor.ts';
import { MINUTE, SECOND } from '../clock.ts';
import type { Region } from '../model/world.ts';
import { allows, type Role } from './iam.ts';
import { type Call, fail, onlyKeys, type Service } from './service.ts';
import type { Message, Queue } from './sqs.ts';

export type Handler = (event: never, context: Context) => Promise<unknown>;

export interface FunctionSettings {
  role: Role;
  timeoutMs: number;
  memoryMb: number;
  /** A cold start: makes a handler whose calls and sleeps are this actor's. */
  boot(actor: Actor): Handler;
}

export type Outcome = { ok: true; result: unknown } | { ok: false; error: Error };

const ASYNC_RETRY_DELAYS_MS = [MINUTE, 2 * MINUTE];

export class LambdaFunction {
  readonly region: Region;
  readonly name: string;
  readonly arn: string;
  /** Invocations that threw, timed out or crashed. */
  readonly failures: { at: number; error: Error }[] = [];
  /** The ARNs of the rules that may invoke it. */
  readonly invokers = new Set<string>();
  onFailure?: Queue;
  #settings: FunctionSettings;
  /** Each runs one invocation at a time, and keeps what its handler has cached. */
  #warm: { actor: Actor; handler: Handler }[] = [];

  constructor(region: Region, name: string, settings: FunctionSettings) {
    this.region = region;
    this.name = name;
    this.arn = region.arn('lambda', `function:${name}`);
    this.#settings = settings;
  }

  get timeoutMs(): number {
    return this.#settings.timeoutMs;
  }

  /** The next invocation starts cold. */
  update(settings: FunctionSettings): void {
    this.#settings = settings;
    this.#warm = [];
  }

  may(action: string, resource: string): boolean {
    return allows(this.#settings.role.policy, { action, resource, context: {} });
  }

  async invoke(event: unknown): Promise<Outcome> {
    const { clock, usage } = this.region.world;
    const [warm, { timeoutMs, memoryMb, boot }] = [this.#warm, this.#settings];
    const startedAt = clock.now();
    const reused = warm.pop();
    const actor = reused?.actor ?? new Actor(clock, { drivesClock: false });
    const timeout = clock.after(timeoutMs, () =>
      actor.kill(new Error(`Task timed out after ${timeoutMs / SECOND} seconds`)),
    );
    let handler = reused?.handler;
    try {
      const result = await actor.run(async () => {
        handler ??= boot(actor);
        return handler(JSON.parse(JSON.stringify(event)) as never, this.#context(startedAt + timeoutMs));
      });
      return { ok: true, result };
    } catch (thrown) {
      const error = thrown instanceof Error ? thrown : new Error(String(thrown));
      this.failures.push({ at: clock.now(), error });
      this.region.metrics.put({ namespace: 'AWS/Lambda', name: 'Errors', dimensions: { FunctionName: this.name } }, 1);
      return { ok: false, error };
    } finally {
      timeout.cancel();
      if (handler && !actor.dead) warm.push({ actor, handler });
      usage.lambdaInvocations++;
      usage.lambdaGbSeconds += ((memoryMb / 1024) * (clock.now() - startedAt)) / SECOND;
    }
  }

  /** As EventBridge invokes: two retries, and then the on-failure destination. */
  async invokeAsync(event: unknown, attempt = 0): Promise<void> {
    if (this.region.functions.get(this.name) !== this) return;
    const outcome = await this.invoke(event);
    if (outcome.ok) return;
    const delayMs = ASYNC_RETRY_DELAYS_MS[attempt];
    if (delayMs !== undefined) {
      this.region.world.clock.after(delayMs, () => void this.invokeAsync(event, attempt + 1));
    } else if (this.onFailure && this.may('sqs:SendMessage', this.onFailure.arn)) {
      const requestContext = {
        functionArn: this.arn,
        condition: 'RetriesExhausted',
        approximateInvokeCount: attempt + 1,
      };
      const responsePayload = { errorType: outcome.error.name, errorMessage: outcome.error.message };
      this.onFailure.send({ MessageBody: JSON.stringify({ requestContext, requestPayload: event, responsePayload }) });
    }
  }

  /** An event source mapping with a batch size of one. */
  consume(queue: Queue, maxConcurrency: number): void {
    const { clock } = this.region.world;
    let running = 0;
    let pollDue = false;
    const work = async (message: Message) => {
      running++;
      const outcome = await this.invoke(sqsEvent(queue, message));
      running--;
      if (outcome.ok) queue.delete(message);
      else queue.consumer?.();
    };
    const poll = () => {
      while (running < maxConcurrency && queue.consumer) {
        const message = queue.receive();
        if (!message) break;
        void work(message);
      }
      pollDue = false;
    };
    queue.consumer = () => {
      if (!pollDue) clock.after(0, poll);
      pollDue = true;
    };
    queue.consumer();
  }

  #context(deadline: number): Context {
    const { clock, random } = this.region.world;
    return {
      functionName: this.name,
      functionVersion: '$LATEST',
      invokedFunctionArn: this.arn,
      memoryLimitInMB: String(this.#settings.memoryMb),
      awsRequestId: random.uuid(),
      logGroupName: `/aws/lambda/${this.name}`,
      logStreamName: 'sandbox',
      getRemainingTimeInMillis: () => deadline - clock.now(),
    } as Context;
  }
}

function sqsEvent(queue: Queue, { id, body, group, sentAt, receives }: Message): SQSEvent {
  const attributes = {
    ApproximateReceiveCount: String(receives),
    ApproximateFirstReceiveTimestamp: String(sentAt),
    SentTimestamp: String(sentAt),
    SenderId: queue.region.account,
    MessageGroupId: group,
  };
  const source = { eventSource: 'aws:sqs', eventSourceARN: queue.arn, awsRegion: queue.region.name };
  return {
    Records: [{ messageId: id, receiptHandle: id, body, attributes, messageAttributes: {}, md5OfBody: '', ...source }],
  };
}

const POLL_MS = 100;

/** Invokes, and lets time pass in the caller's name until the function has answered. */
export async function awaitOutcome(invocation: Promise<Outcome>, wait: (durationMs: number) => Promise<void>) {
  let outcome: Outcome | undefined;
  void invocation.then((settled) => (outcome = settled));
  for (let waitMs = 0; ; waitMs = POLL_MS) {
    await wait(waitMs);
    if (outcome) return outcome as Outcome;
  }
}

async function Invoke(input: Omit<InvocationRequest, 'Payload'> & { Payload?: string | Uint8Array }, call: Call) {
  onlyKeys(input, ['FunctionName', 'Payload'], 'Invoke');
  const name = input.FunctionName?.split(':').at(-1) ?? '';
  const arn = call.region.arn('lambda', `function:${name}`);
  call.authorize(arn, { action: 'lambda:InvokeFunction' });
  const target =
    call.region.functions.get(name) ?? fail('ResourceNotFoundException', `Function not found: ${arn}`, 404);
  const event = JSON.parse(Buffer.from(input.Payload ?? '').toString() || '{}');
  const outcome = await awaitOutcome(target.invoke(event), call.session.actor.pause);
  const answer = outcome.ok ? outcome.result : { errorType: outcome.error.name, errorMessage: outcome.error.message };
  const text = JSON.stringify(answer ?? null);
  const Payload = Object.assign(new TextEncoder().encode(text), { transformToString: () => text });
  return { StatusCode: 200, FunctionError: outcome.ok ? undefined : 'Unhandled', Payload };
}

export const lambda: Service = { name: 'lambda', throttled: 'TooManyRequestsException', operations: { Invoke } };
