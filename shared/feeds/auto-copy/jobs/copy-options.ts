import { isKeyword, joinTokens, stringValue, type Token } from './sql-tokens.ts';

const SECRETS = ['CREDENTIALS', 'ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN', 'MASTER_SYMMETRIC_KEY'];
const CREDENTIALS = [...SECRETS, 'IAM_ROLE', 'KMS_KEY_ID'];
const ROLE_ARN = /^arn:[\w-]+:iam::\d+:role\/[\w+=,.@/-]*[\w+=.@-]$/;

/** A credential with its value, or any other single token of a COPY's options. */
export interface CopyOption {
  tokens: Token[];
  /** The credential's keyword, in capitals. */
  credential?: string;
  /** Blank where Redshift hides it, or where it is a secret. */
  value?: string;
}

/** One role's ARN, or a chain of them. */
export function isRole(text: string): boolean {
  return text.split(/,\s*(?=arn:)/).every((each) => ROLE_ARN.test(each));
}

function credentialAt(tokens: Token[], at: number): CopyOption | undefined {
  const credential = tokens[at]?.text.toUpperCase() ?? '';
  if (!CREDENTIALS.includes(credential)) return undefined;
  let end = at + 1;
  while (isKeyword(tokens[end], 'AS', '=', 'E')) end++;
  const last = tokens[end];
  const value = last?.kind === 'string' ? stringValue(last) : isKeyword(last, 'DEFAULT') ? 'default' : '';
  return { credential, value, tokens: tokens.slice(at, end + 1) };
}

/** How many tokens from here on have no place in a plain COPY of a manifest. */
function jobClauseLength(tokens: Token[], at: number): number {
  const [first, second] = [tokens[at], tokens[at + 1]];
  if (isKeyword(first, 'JOB') && isKeyword(second, 'CREATE')) return 3;
  if (isKeyword(first, 'AUTO') && isKeyword(second, 'ON', 'OFF')) return 2;
  if (isKeyword(first, 'WITH') && isKeyword(second, 'CREDENTIALS')) return 1;
  return isKeyword(first, 'MANIFEST') ? 1 : 0;
}

function withoutSecret(option: CopyOption): CopyOption {
  const { credential = '', value = '', tokens } = option;
  const isOnlyRole = credential === 'CREDENTIALS' && isRole(value.replace(/^aws_iam_role=/i, ''));
  if (!SECRETS.includes(credential) || isOnlyRole) return option;
  return { credential, value: '', tokens: [...tokens.slice(0, 1), { kind: 'string', text: "''", spaced: true }] };
}

/** The options that a plain COPY shares with a job: all but the job's own clause, and with every secret blanked. */
export function readOptions(tokens: Token[]): CopyOption[] {
  const options: CopyOption[] = [];
  let [at, dropped] = [0, false];
  for (let token = tokens[0]; token && token.text !== ';'; token = tokens[at]) {
    const skipped = jobClauseLength(tokens, at);
    const option = credentialAt(tokens, at) ?? { tokens: [token] };
    if (skipped === 0) {
      const first = { ...token, spaced: token.spaced || dropped };
      options.push(withoutSecret({ ...option, tokens: option.tokens.with(0, first) }));
    }
    dropped = skipped > 0;
    at += skipped || option.tokens.length;
  }
  return options;
}

export function joinOptions(options: CopyOption[]): string {
  return joinTokens(options.flatMap((each) => each.tokens));
}
