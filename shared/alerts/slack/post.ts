import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { IncomingWebhook, IncomingWebhookHTTPError } from '@slack/webhook';
import type { Runtime } from '../../aws/runtime.ts';
import { errorName } from '../../core/errors.ts';
import { type Instant, SECOND_MS } from '../../core/time.ts';
import type { SlackMessage } from './blocks.ts';

const TIMEOUT_MS = 10 * SECOND_MS;
const ATTEMPTS = 3;
const RETRY_MS = 2 * SECOND_MS;
/** A longer Retry-After is left to a later invocation. */
const MAX_WAIT_MS = 20 * SECOND_MS;

export interface SlackFailure {
  /** Made of fixed words and error codes only: any other text could hold the webhook. */
  cause: string;
  /** Trying again will not help until someone mends it. */
  permanent: boolean;
  notBefore: Instant;
  /** Slack refused the message for having no text. */
  empty?: boolean;
  /** This identity may not read the parameter. */
  denied?: boolean;
}

type Refusal = Omit<SlackFailure, 'notBefore'> & { status?: number; waitMs?: number };

/** Read for every message, so that a replaced webhook works at once. */
async function readWebhook(runtime: Runtime, destination: string): Promise<string | Refusal> {
  try {
    const command = new GetParameterCommand({ Name: destination, WithDecryption: true });
    const url = (await runtime.client(SSMClient).send(command)).Parameter?.Value?.trim() ?? '';
    return /^https?:\/\/\S+$/.test(url) ? url : { cause: 'the parameter does not hold an address', permanent: true };
  } catch (error) {
    const name = errorName(error);
    const denied = name.includes('AccessDenied');
    return {
      cause: `the parameter cannot be read: ${name}`,
      permanent: denied || /NotFound|InvalidKey/.test(name),
      denied,
    };
  }
}

async function postOnce(runtime: Runtime, url: string, message: SlackMessage): Promise<Refusal | undefined> {
  let waitMs: number | undefined;
  // The client's errors leave the response's headers out.
  const fetchNotingWait: typeof fetch = async (...request) => {
    const response = await runtime.fetch(...request);
    waitMs = Number(response.headers.get('retry-after')) * SECOND_MS || undefined;
    return response;
  };
  try {
    const webhook = new IncomingWebhook(url, { timeout: TIMEOUT_MS, fetch: fetchNotingWait });
    const { text } = await webhook.send({ ...message, unfurl_links: false });
    // A sign-in page or a proxy answers 200 too. Only Slack's own word shows that it took the message.
    return text.trim() === 'ok'
      ? undefined
      : { cause: 'the address answered, but not as a Slack webhook does', permanent: true };
  } catch (error) {
    if (!(error instanceof IncomingWebhookHTTPError)) return { cause: 'Slack did not answer', permanent: false };
    const { statusCode: status, body } = error;
    const cause = `Slack answered ${status}${/^[a-z_]{1,60}$/.test(body) ? ` ${body}` : ''}`;
    const empty = status === 400 && /^(no_text|missing_text\w*|invalid_payload)$/.test(body);
    return { cause, status, waitMs, empty, permanent: status < 500 && status !== 429 && status !== 408 };
  }
}

/** Posts to the webhook in the SSM parameter `destination`. It gives a failure, and never throws one. */
export async function postToSlack(
  runtime: Runtime,
  destination: string,
  message: SlackMessage,
): Promise<SlackFailure | undefined> {
  const failure = ({ status: _, waitMs = 0, ...refusal }: Refusal) => ({
    ...refusal,
    notBefore: runtime.now() + waitMs,
  });
  const url = await readWebhook(runtime, destination);
  if (typeof url !== 'string') return failure(url);

  for (let attempt = 1; ; attempt++) {
    let refusal = await postOnce(runtime, url, message);
    // Blocks that Slack will never take must not hold up all that comes after them.
    if (refusal?.status === 400) refusal = await postOnce(runtime, url, { text: message.text });
    if (!refusal) return undefined;
    const { permanent, waitMs = RETRY_MS } = refusal;
    if (permanent || attempt === ATTEMPTS || waitMs > MAX_WAIT_MS) return failure(refusal);
    await runtime.sleep(waitMs);
  }
}
