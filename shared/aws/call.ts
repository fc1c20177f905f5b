// How AWS is called: within a deadline, and with a failure turned into a cause and a cure. This folder has the calls that
// belong to no one kind of feed.
import { setMaxListeners } from 'node:events';
import { allowedApiError } from '../aws-text/api-errors.ts';
import { type Diagnostic, diagnosticOfFailure } from '../core/diagnostic.ts';
import { errorName, messageOf } from '../core/errors.ts';
import { type Blind, blind } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import type { Place, Warehouse } from '../core/warehouse.ts';
import type { Runtime } from './runtime.ts';

/** What every call to AWS during one check shares. */
export interface AwsCall<Target extends Place = Warehouse> {
  runtime: Runtime;
  place: Target;
  deadline: Instant;
  /** The second argument of `send`. It ends a call, retries included, that would outlast the deadline. */
  options: { abortSignal: AbortSignal };
}

export async function withAwsCall<Target extends Place, Result>(
  runtime: Runtime,
  place: Target,
  deadline: Instant,
  work: (aws: AwsCall<Target>) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const timer = runtime.after(deadline - runtime.now(), () => controller.abort());
  try {
    return await work({ runtime, place, deadline, options: { abortSignal: controller.signal } });
  } finally {
    timer.cancel();
  }
}

export function isRefusal(error: unknown): boolean {
  return /AccessDenied|Unauthorized|not authorized/i.test(`${errorName(error)} ${messageOf(error)}`);
}

/** Why a call to AWS gave nothing, and what to do about it. `action` is the IAM action. */
export function failedCall(action: string, error: unknown, { roleArn }: Place): Blind {
  const message = messageOf(error);
  const sentence = (text: string) => (text.endsWith('.') ? text : `${text}.`);
  if (roleArn && isRefusal(error) && /AssumeRole/.test(message)) {
    return blind({
      cause: `The role ${roleArn} cannot be assumed.`,
      cure: "Deploy the member account's template there, and check that its role trusts this account.",
      unreachable: true,
    });
  }
  if (isRefusal(error)) {
    return blind({
      cause: sentence(`${action} was refused: ${allowedApiError(error)}`),
      cure: `Allow ${action}. \`ingest-watch doctor\` tries each permission and prints the policy.`,
    });
  }
  return blind({
    cause: sentence(
      `${action} failed: ${errorName(error) === 'AbortError' ? 'no answer in time' : allowedApiError(error)}`,
    ),
    cure: 'It is tried again by itself. If it lasts, see the AWS Health Dashboard.',
    transient: true,
  });
}

/** Passes if IAM lets the call through, even for the service to say that there is no such thing. */
export async function tryCall(
  { place }: AwsCall<Place>,
  action: string,
  call: () => Promise<unknown>,
): Promise<Diagnostic> {
  try {
    await call();
  } catch (error) {
    const gotThrough = !isRefusal(error) && /NotFound|Validation/.test(errorName(error));
    if (!gotThrough) return diagnosticOfFailure(action, failedCall(action, error, place));
    return { name: action, verdict: 'pass', detail: 'not refused, though there was nothing to act on' };
  }
  return { name: action, verdict: 'pass' };
}
