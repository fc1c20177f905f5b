export interface Token {
  kind: 'word' | 'quoted-name' | 'string' | 'symbol';
  /** As written, quotes included. */
  text: string;
  /** Whether white space or a comment stood before it. */
  spaced: boolean;
}

export interface Tokens {
  tokens: Token[];
  /** The text ends inside a string, a quoted name or a block comment, which is left out. */
  unfinished: boolean;
}

const BLANK = /\s+|--[^\r\n]*/y;
const OPENING = /['"]|\$\w*\$/y;
const PATTERNS: [Token['kind'], RegExp][] = [
  // Redshift reads a backslash in a string as an escape.
  ['string', /'(?:[^'\\]|''|\\.)*'(?!')|(\$\w*\$).*?\1/sy],
  ['quoted-name', /"(?:[^"]|"")*"(?!")/y],
  ['word', /[\w#\P{ASCII}][\w#$\P{ASCII}]*/uy],
];

function matchAt(pattern: RegExp, sql: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(sql)?.[0];
}

/** Block comments nest. */
function commentEnd(sql: string, start: number): number | undefined {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (const mark of sql.matchAll(marks)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return mark.index + 2;
  }
  return undefined;
}

function tokenAt(sql: string, at: number): Omit<Token, 'spaced'> | undefined {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, sql, at);
    if (text) return { kind, text };
  }
  return matchAt(OPENING, sql, at) ? undefined : { kind: 'symbol', text: sql.charAt(at) };
}

/** Splits Redshift's SQL into tokens, without its comments. */
export function tokenize(sql: string): Tokens {
  const tokens: Token[] = [];
  let [at, lastEnd] = [0, 0];
  while (at < sql.length) {
    const skipTo = sql.startsWith('/*', at) ? commentEnd(sql, at) : at + (matchAt(BLANK, sql, at)?.length ?? 0);
    if (skipTo !== undefined && skipTo > at) {
      at = skipTo;
      continue;
    }
    const token = skipTo === undefined ? undefined : tokenAt(sql, at);
    if (!token) return { tokens, unfinished: true };
    const last = tokens.at(-1);
    // Two strings with a line break between them are one.
    if (last?.text.startsWith("'") && token.text.startsWith("'") && /[\r\n]/.test(sql.slice(lastEnd, at))) {
      last.text = last.text.slice(0, -1) + token.text.slice(1);
    } else {
      tokens.push({ ...token, spaced: at > lastEnd });
    }
    at += token.text.length;
    lastEnd = at;
  }
  return { tokens, unfinished: false };
}

/** Whether it is one of these keywords or symbols, given in capitals. */
export function isKeyword(token: Token | undefined, ...keywords: string[]): boolean {
  return token !== undefined && keywords.includes(token.text.toUpperCase());
}

export function stringValue({ text }: Token): string {
  if (text.startsWith("'")) return text.slice(1, -1).replace(/''|\\(.)/gs, (_, escaped = "'") => escaped);
  const tagLength = text.indexOf('$', 1) + 1;
  return text.slice(tagLength, -tagLength);
}

/** Redshift folds the ASCII letters of a name that has no quotes. */
export function nameValue({ kind, text }: Token): string {
  return kind === 'word'
    ? text.replace(/[A-Z]/g, (each) => each.toLowerCase())
    : text.slice(1, -1).replaceAll('""', '"');
}

export function joinTokens(tokens: Token[]): string {
  return tokens.map(({ text, spaced }, index) => (spaced && index > 0 ? ` ${text}` : text)).join('');
}
