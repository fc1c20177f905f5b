import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { SQSEvent } from 'aws-lambda';
import type { Template } from '../../deploy/cloudformation.ts';
import { type Deployment, deploy } from '../../sandbox/deploy.ts';
import type { Attempt } from '../../sandbox/gateway.ts';
import { type Sandbox, toConfig } from '../../sandbox/sandbox.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import type { Invocation, ProcessUsage } from './resident.ts';

/** On Linux a child's peak memory starts from its parent's, so a small process stands between. */
export const RELAY = `const options = { stdio: 'inherit' };
  process.exitCode = child_process.spawnSync(process.execPath, process.argv.slice(1), options).status ?? 1;`;

/**
 * The heap limits with which Lambda's Node runtime starts a function of 512 MB: a tenth for the young generation, in
 * two halves, and the rest for the old. V8 lets garbage pile up in proportion to them, so they decide the peak.
 */
export const LAMBDA_HEAP = ['--max-semi-space-size=25', '--max-old-space-size=461'];

export interface CheckUsage extends ProcessUsage {
  status: string;
  /** To all of AWS. */
  calls: number;
  statements: number;
  listCalls: number;
  dynamoReads: number;
  readUnits: number;
  writeUnits: number;
  writtenBytes: number;
}

/** As DynamoDB counts them. Binary values are base64 on the wire and in the sandbox's table. */
export function itemBytes(item: object): number {
  const sizeOf = ({ B, S = '', N = '' }: { B?: string | Uint8Array; S?: string; N?: string }) =>
    Buffer.byteLength(B ?? '', 'base64') + Buffer.byteLength(S + N);
  return Object.entries(item).reduce((sum, [name, value]) => sum + name.length + sizeOf(value), 0);
}

/** What Lambda would give the check function's bundle in `folder`. */
export async function functionEnvironment(sandbox: Sandbox, stack: Deployment, folder: string) {
  await mkdir(join(folder, 'generated'), { recursive: true });
  await writeFile(join(folder, 'generated/config.json'), JSON.stringify(toConfig()));
  const { account, partition } = sandbox.home;
  return {
    ...sandbox.childEnvironment(),
    ...{ STAGE: stack.stage, ACCOUNT: account, PARTITION: partition, ALARM_TOPIC_ARN: stack.outputs.AlarmTopicArn },
  };
}

/** A deployed stack whose checks run in a process of their own, so that their memory and processor time can be told. */
export class StackApart {
  readonly #sandbox: Sandbox;
  readonly #folder: string;
  readonly #due: SQSEvent[] = [];
  #env: NodeJS.ProcessEnv = {};
  #warm?: { child: ChildProcess; lines: AsyncIterator<string> };

  constructor(sandbox: Sandbox, folder: string) {
    this.#sandbox = sandbox;
    this.#folder = folder;
  }

  async deploy(packaged: Template): Promise<void> {
    const check = () => async (event: unknown) => void this.#due.push(event as SQSEvent);
    const stack = await deploy(this.#sandbox, { packaged, config: '', handlers: { check } });
    this.#env = await functionEnvironment(this.#sandbox, stack, this.#folder);
  }

  /** Lets time pass until the queue delivers a message, and runs that check. */
  async nextCheck(): Promise<CheckUsage> {
    const sandbox = this.#sandbox;
    while (this.#due.length === 0) await sandbox.advance(MINUTE_MS / 4);
    const attempts: Attempt[] = [];
    const before = sandbox.meter();
    sandbox.onCall((attempt) => void (attempt.caller === 'child' && attempts.push(attempt)));
    const outcome = await this.#invoke(this.#due.shift() as SQSEvent);
    const after = sandbox.meter();
    const callsTo = (pattern: RegExp) => attempts.filter(({ action }) => pattern.test(action));
    return {
      ...outcome,
      calls: attempts.length,
      statements: callsTo(/:ExecuteStatement/).length,
      listCalls: callsTo(/^s3:/).length,
      dynamoReads: callsTo(/^dynamodb:(Get|Query)/).length,
      readUnits: after.dynamoReadUnits - before.dynamoReadUnits,
      writeUnits: after.dynamoWriteUnits - before.dynamoWriteUnits,
      writtenBytes: callsTo(/:PutItem/).reduce((sum, { input }) => sum + itemBytes(input.Item as object), 0),
    };
  }

  /** The next check starts cold. */
  async endProcess(): Promise<void> {
    const { child } = this.#warm ?? {};
    this.#warm = undefined;
    child?.stdin?.end();
    if (child) await once(child, 'exit');
  }

  async #invoke(event: SQSEvent): Promise<ProcessUsage & { status: string }> {
    if (!this.#warm) {
      const files = [join(this.#folder, 'resident.mjs'), join(this.#folder, 'functions/check.mjs')];
      const args = ['--eval', RELAY, '--', ...LAMBDA_HEAP, ...files];
      const child = spawn(process.execPath, args, { env: this.#env, stdio: ['pipe', 'pipe', 'inherit'] });
      this.#warm = { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
    }
    const { child, lines } = this.#warm;
    this.#sandbox.server.followRealTime();
    const invocation: Invocation = { event, offsetMs: this.#sandbox.now() - Date.now() };
    child.stdin?.write(`${JSON.stringify(invocation)}\n`);
    let status = 'not checked';
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const logged: { usage?: ProcessUsage; status?: string } = JSON.parse(line.value);
      status = logged.status ?? status;
      if (logged.usage) return { ...logged.usage, status };
    }
    throw new Error('The check function failed.');
  }
}
