import { allowedText } from './allow-list.ts';
import { LOAD_ERROR_SHAPES } from './load-error-shapes.ts';

/** AWS says only that the view tells of credentials and inactive integrations, so the first three are guesses. */
const JOB_MESSAGE_SHAPES = {
  role: {
    phrases: [
      /(?:the )?(?:IAM )?role (?:cannot|could not) be assumed/,
      /(?:not authorized|unable|failed) to assume(?: IAM| the)?(?: role)?/,
      /(?:invalid|expired|missing) credentials?/,
      /credentials? (?:error|(?:are|is) (?:invalid|expired|missing))/,
      /not authorized/,
      /permission denied/,
    ],
  },
  integration: { phrases: [/(?:integration|channel) (?:is|was|has been) (?:inactive|not active|deleted|pending)/] },
  absence: { phrases: [/does not exist/, /NoSuch(?:Bucket|Key)/] },
  ...LOAD_ERROR_SHAPES,
};

const WITHHELD =
  "Not passed on, since it may hold a row's values: SELECT * FROM sys_copy_job_info ORDER BY record_time DESC LIMIT 20;";

/** What may be stored and shown of a message in SYS_COPY_JOB_INFO. */
export function allowedJobMessage(message: string): string {
  return allowedText(message, JOB_MESSAGE_SHAPES) ?? WITHHELD;
}
