import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { MINUTE_MS } from '../core/time.ts';
import type { Runtime } from './runtime.ts';

/** Longer than the function may run, or the SDK would invoke it a second time. */
const INVOKE_TIMEOUT_MS = 4 * MINUTE_MS;

/** Invokes one of a stage's functions and waits. If the function throws, `failure` has its message. */
export async function invokeFunction<Reply>(
  runtime: Runtime,
  FunctionName: string,
  request: object,
  abortSignal?: AbortSignal,
): Promise<{ reply: Reply; failure?: string }> {
  const command = new InvokeCommand({ FunctionName, Payload: JSON.stringify(request) });
  const response = await runtime.client(LambdaClient).send(command, { requestTimeout: INVOKE_TIMEOUT_MS, abortSignal });
  const reply = JSON.parse(response.Payload?.transformToString() || 'null');
  return { reply, failure: response.FunctionError && String(reply?.errorMessage) };
}
