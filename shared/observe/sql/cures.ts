import { needsGrant } from '../../findings/grant.ts';
import type { Blindness } from '../../reading.ts';

const REPORT_IT = 'This Redshift version differs from its manual. Send the output of `ingest-watch doctor --report`.';

export function missingColumns(views: string, columns: string[]): Blindness {
  return { cause: `${views} lacks the column ${columns.join(', ')}.`, cure: REPORT_IT };
}

export function explainSqlError(views: string, error: string): Blindness {
  const message = error
    .trim()
    .split('\n')[0]
    ?.replace(/^(ERROR|FATAL):\s*/, '');
  if (/permission denied/i.test(error)) return needsGrant(`${views} was refused: ${message}.`);
  if (/database .* does not exist/i.test(error)) {
    return {
      cause: `Cannot connect: ${message}.`,
      cure: 'Name a database that exists, with --database or `database:`.',
    };
  }
  if (/authentication|password|user .* does not exist|not authorized/i.test(error)) {
    return {
      cause: `Cannot sign in: ${message}.`,
      cure: 'Check dbUser or secretArn. `ingest-watch doctor` tries them.',
    };
  }
  const cause = `${views} could not be read: ${message}.`;
  if (/does not exist|not supported|syntax error/i.test(error)) return { cause, cure: REPORT_IT };
  return { cause, cure: 'It is tried again later. If it lasts, run `ingest-watch doctor`.', transient: true };
}
