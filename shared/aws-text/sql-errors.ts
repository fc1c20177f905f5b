import { allowedText } from './allow-list.ts';

const SHAPES = {
  refusal: {
    phrases: [
      /permission denied(?: for (?:relation|view|table) (?:sys|svv)_\w{1,60})?/,
      /(?:password )?authentication failed/,
      /not authorized/,
    ],
  },
  absence: { phrases: [/does not exist/] },
  dialect: { phrases: [/not supported(?: on Redshift tables)?/, /syntax error/] },
  cancellation: { phrases: [/cancell?ed(?: on user's request| by WLM)?/, /statement timeout/] },
  capacity: { phrases: [/usage limit/, /out of memory/, /disk full/, /connection limit/, /too many connections/] },
  outage: { phrases: [/internal error/, /(?:is )?not available/, /connection (?:refused|reset|timed out)/] },
};

/** What may be shown of the error of one of our own statements. */
export function allowedSqlError(error: string): string | undefined {
  return allowedText(error.trim().split('\n')[0], SHAPES);
}
