import { errorName, messageOf } from '../core/errors.ts';
import { allowedSqlError } from './sql-errors.ts';

const ARN = String.raw`arn:[\w-]+:[\w-]+:[\w-]*:\d*:[\w+=,.@/:*-]*[\w*]`;
const POLICY = '[a-zA-Z -]{1,40} policy';
/** IAM's refusal names the caller, the action, the resource and the kind of policy that is at fault. */
const IAM_REFUSAL = new RegExp(
  String.raw`(?:User: ${ARN} is )?not authorized to perform:? [\w-]+:\w+(?: on resource: (?:${ARN}|\*))?` +
    String.raw`(?: because no ${POLICY} allows the [\w-]+:\w+ action| with an explicit deny in an? ${POLICY})?`,
);

/** What may be shown of a failed call: of a service's own error, its code and any known phrases. */
export function allowedApiError(error: unknown): string {
  const message = messageOf(error);
  const isFromService = typeof error === 'object' && error !== null && '$fault' in error;
  if (!isFromService) return message;
  const phrases = IAM_REFUSAL.exec(message)?.[0] ?? allowedSqlError(message);
  return phrases ? `${errorName(error)}: ${phrases}` : errorName(error);
}
