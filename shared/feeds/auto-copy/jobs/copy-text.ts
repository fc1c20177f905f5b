import { joinOptions, readOptions } from './copy-options.ts';
import type { JobFacts, S3Location } from './job.ts';
import { COLUMN_BYTES, mayBeCut } from './key-encoding.ts';
import { isKeyword, joinTokens, nameValue, stringValue, type Token, tokenize } from './sql-tokens.ts';

const DEEPER_INDENT = 16;

export interface TableName {
  database?: string;
  schema?: string;
  name: string;
}

export function parseLocation(uri: string, length: 'whole' | 'may be cut' = 'whole'): S3Location | undefined {
  const [, bucket, prefix = ''] = /^s3:\/\/([^/]+)(?:\/(.*))?$/is.exec(uri) ?? [];
  return bucket && (length === 'whole' || !mayBeCut(uri)) ? { bucket, prefix } : undefined;
}

/** The parts of the dotted name that the tokens begin with. */
function nameParts(tokens: Token[]): Token[] {
  const parts: Token[] = [];
  for (let at = 0; ; at += 2) {
    const part = tokens[at];
    if (part?.kind !== 'word' && part?.kind !== 'quoted-name') return [];
    parts.push(part);
    if (tokens[at + 1]?.text !== '.') return parts.length <= 3 ? parts : [];
  }
}

/** The table and its column list. Only a word after them shows that they are whole. */
function targetTokens([first, ...rest]: Token[]): Token[] {
  const afterName = nameParts(rest).length * 2 - 1;
  if (!isKeyword(first, 'COPY') || afterName < 0) return [];
  const end = rest[afterName]?.text === '(' ? rest.findIndex((token) => token.text === ')') + 1 : afterName;
  return rest[end]?.kind === 'word' ? rest.slice(0, end) : [];
}

function mayLackItsEnd(text: string, tokens: Token[]): boolean {
  if (tokens.some((token) => token.text === ';')) return false;
  if (mayBeCut(text)) return true;
  // A cut in a line's indentation is trimmed away with the column's padding. That line may be indented further.
  const longestBlank = (text.match(/\s+/g) ?? []).reduce((longest, each) => Math.max(longest, each.length), 0);
  const room = COLUMN_BYTES - Buffer.byteLength(text);
  const endsWithJob = [2, 4].some((back) => isKeyword(tokens.at(-back), 'CREATE'));
  return room > 0 && room <= longestBlank + DEEPER_INDENT && !endsWithJob;
}

/**
 * Reads a job's COPY, which Redshift may have cut short. Only the parts that are certainly whole come back, without
 * comments, the job's own clause or any secret.
 */
export function parseCopy(text: string): Pick<JobFacts, 'location' | 'target' | 'options'> {
  const { tokens, unfinished } = tokenize(text);
  const target = targetTokens(tokens);
  const rest = target.length > 0 ? tokens.slice(1 + target.length) : tokens;
  const from = rest.findIndex((token) => isKeyword(token, 'FROM'));
  const sourceAt = from + (isKeyword(rest[from + 1], 'E') ? 2 : 1);
  const source = from >= 0 && rest[sourceAt]?.kind === 'string' ? rest[sourceAt] : undefined;
  const cut = unfinished || mayLackItsEnd(text, tokens);
  const options = [...(target.length > 0 ? rest.slice(0, from) : []), ...rest.slice(sourceAt + 1)];
  // A backslash outside a string is no SQL, so the text was rewritten on its way into the view.
  const readable = source && !cut && !options.some((token) => token.text === '\\');
  return {
    // A cut that falls inside a doubled quote looks like the string's end.
    location: source && !(cut && source === tokens.at(-1)) ? parseLocation(stringValue(source)) : undefined,
    target: joinTokens(target) || undefined,
    options: readable ? joinOptions(readOptions(options)) : undefined,
  };
}

/** The table of a COPY's target. A name without quotes is in lower case, as Redshift keeps it. */
export function tableOf(target: string): TableName | undefined {
  const [name, schema, database] = nameParts(tokenize(target).tokens).map(nameValue).reverse();
  return name ? { ...(database && { database }), ...(schema && { schema }), name } : undefined;
}
