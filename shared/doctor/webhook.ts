import { postToSlack } from '../alerts/slack/post.ts';
import type { Runtime } from '../aws/runtime.ts';
import { allDestinations } from '../config/settings.ts';
import type { Diagnostic } from '../core/diagnostic.ts';

/** What `doctor` invokes the notify function with. */
export interface WebhookRequest {
  doctor: { sendTest: boolean };
}

/** By destination. */
export type WebhookDiagnostics = Record<string, Diagnostic>;

export const TEST_TEXT = 'A test from `ingest-watch doctor`. Nothing is wrong, and alerts will arrive here.';

/** A refusal of the caller says nothing of whether alerts would arrive. */
const IF_REFUSED = {
  caller: { verdict: 'unknown', cure: 'Run this as someone who has ssm:GetParameter on it.' },
  stack: { verdict: 'fail', cure: "Let the notify and relay roles decrypt with the parameter's KMS key." },
} as const;

type Identity = keyof typeof IF_REFUSED;

async function tryWebhook(runtime: Runtime, destination: string, sendTest: boolean, as: Identity): Promise<Diagnostic> {
  const name = 'Slack webhook';
  const failure = await postToSlack(runtime, destination, { text: sendTest ? TEST_TEXT : '' });
  if (!failure) return { name, verdict: 'pass', detail: `${destination} took a test message` };
  // A live webhook refuses an empty message for being empty, and a dead one for being dead.
  if (!sendTest && failure.empty) {
    return { name, verdict: 'pass', detail: `${destination} answers; --send-test posts to it` };
  }
  const detail = `${destination}: ${failure.cause}.`;
  if (failure.denied) return { name, detail, ...IF_REFUSED[as] };
  if (!failure.permanent) return { name, verdict: 'unknown', detail, cure: 'Try again.' };
  // Through a pipe the secret stays out of the shell's history, and version 1 of the AWS CLI does not fetch it as a URL.
  const command =
    `(printf 'Webhook URL: ' && read -r url && printf %s "$url" | aws ssm put-parameter --name ${destination} ` +
    `--type SecureString --overwrite --value file:///dev/stdin --region ${runtime.home.region})`;
  return { name, verdict: 'fail', detail, cure: 'Put a working incoming webhook in it.', commands: [command] };
}

export async function tryWebhooks(runtime: Runtime, sendTest: boolean, as: Identity): Promise<WebhookDiagnostics> {
  const tries = allDestinations(runtime.config).map(async (each) => [
    each,
    await tryWebhook(runtime, each, sendTest, as),
  ]);
  return Object.fromEntries(await Promise.all(tries));
}
