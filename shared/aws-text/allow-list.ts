/**
 * The boundary for text that Redshift writes about data. Such a message may quote a row in any form, so nothing is
 * taken out of it: only known phrases, and the names in their own sentence, are let through.
 */

/** A known message. Each phrase is whole words of AWS's own, with no room for a value. */
export interface Shape {
  phrases: RegExp[];
}

const NAME = String.raw`[\p{L}\p{N}_$#. -]{1,255}`;
const QUOTED = String.raw`(?:'${NAME}'|"${NAME}"|\x60${NAME}\x60)`;
const PLAIN = String.raw`[\p{L}_][\p{L}\p{N}_$]{0,126}`;
const NOT_A_NAME =
  'an?|and|at|cannot|contains?|count|data|does|exceed(?:s|ed)|for|ha[sd]|in|is|length|must|names?|of|size|that|the|to|types?|uses?|values?|was|with';
const NAMED = new RegExp(
  [
    String.raw`\b(?:table|column|schema|database|bucket|relation) ${QUOTED}(?:\.${QUOTED})*`,
    // Only the database user of a sign-in: any other may be a person in a row.
    String.raw`(?<=authentication failed for )user ${QUOTED}|\buser ${QUOTED}(?= does not exist)`,
    String.raw`\btable ${PLAIN}(?:\.${PLAIN})+(?![\w@])`,
    String.raw`\bcolumn (?!(?:${NOT_A_NAME})\b)${PLAIN}(?![\p{L}\p{N}_$@=-]|\.\S)`,
    String.raw`\barn:[\w-]+:iam::\d{12}:role/[\w+=,.@/-]*\w`,
  ].join('|'),
  'giu',
);

/** Quotes that hold a file's address or, after "encountered", a further message of Redshift's. */
const HARMLESS_QUOTES =
  /\bfile '(?:(?:s3|https):\/\/[^']*|[^' ]*)'|(?<=\bencountered )'|(?<=\bencountered '[^'"`]*)'/gi;
/** An apostrophe inside a word opens nothing. A key may hold spaces, so an address without quotes has no known end. */
const START_OF_DATA =
  /(?<![\p{L}\p{N}])['"`]|[={[]|(?<=\b(?:value|row|record|contains) ?)[:(]|(?<=\b(?:s3|https)):\/\//iu;
/** The narrowest column that holds a message. A cut one may end inside a value. */
const MAY_BE_CUT = 250;
const MAX_READ = 2000;
const GAP = ' … ';

/** The words that may join phrases and names. Any other may be the first of a value that has no quotes. */
const JOINING = new RegExp(
  `^(?:${NOT_A_NAME}|amazon|are|be|because|been|but|columns?|could|due|encountered|error|failed|fatal|found|from|have|integration|into|its?|more|not|on|one|or|redshift|replicated?|replication|role|rows?|scan|source|spectrum|tables?|target|unable|were|when|which|while)$`,
  'i',
);
/** After any other colon comes what the message complains of. */
const BEFORE_OWN_COLON = /\b(?:error|failed|fatal|table \S+)$/i;
const BEFORE_SUBJECT = /(?:^|[,.:…]|\b(?:and|because|data|encountered|for|from|in|of|on|source|target|the)\b)[\s*]*$/i;
const BEFORE_OBJECT = /(?:…|\b(?:for|from|in|into|of|on|replicate)(?: the)?(?: source| target)?) $/i;
const BEFORE_ROLE = /(?:…|\b(?:assume|role)) $/i;

const blank = (text: string) => '*'.repeat(text.length);

/** The message with whatever looks like data blanked, so that a value cannot pass for a phrase or a name. */
function withoutData(message: string): string {
  const text = message.slice(0, MAX_READ).replace(HARMLESS_QUOTES, blank);
  const start = text.replace(NAMED, blank).search(START_OF_DATA);
  if (start < 0) return text;
  // A value may hold quotes of its own, so it runs to the last one.
  const last = /['"`]/.test(text.charAt(start)) ? message.lastIndexOf(text.charAt(start)) : start;
  const closes = last > start && /^[\s,.;:)]?$/.test(message.charAt(last + 1));
  const end = closes && Buffer.byteLength(message) < MAY_BE_CUT ? last + 1 : text.length;
  const rest = text.slice(end).replace(/['"`={[].*/s, '');
  return text.slice(0, start) + blank(text.slice(start, end)) + rest;
}

function findPhrase(words: string, { phrases }: Shape): RegExpExecArray | undefined {
  const whole = (phrase: RegExp) => new RegExp(String.raw`(?<![\w./-])(?:${phrase.source})(?![\w/-])`, 'i');
  // The earliest, since Redshift's own words come before any value that repeats them.
  const matches = phrases.map((phrase) => whole(phrase).exec(words)).filter((match) => match !== null);
  return matches.sort((a, b) => a.index - b.index)[0];
}

/**
 * Free text may hold "column" or "table" too. So a name counts only where every word before it is known, and it is what
 * a phrase is said of ("column c has…") or what one leads to ("…for column c").
 */
function namesBeside(phrases: RegExpExecArray[], text: string): RegExpExecArray[] {
  const rest = phrases.reduce(
    (words, { 0: found, index }) => words.slice(0, index) + blank(found) + words.slice(index + found.length),
    text.replace(NAMED, blank),
  );
  const isForeign = ({ 0: word, index }: RegExpExecArray) =>
    word === ':' ? !BEFORE_OWN_COLON.test(text.slice(0, index)) : !JOINING.test(word);
  const knownTo = [...rest.matchAll(/\w+|[^\s,.…*]/g)].find(isForeign)?.index ?? text.length;
  const starts = phrases.map(({ index }) => index).filter((index) => index < knownTo);
  return [...text.matchAll(NAMED)].filter(({ 0: named, index }) => {
    const before = text.slice(0, index);
    if (named.startsWith('arn:') && BEFORE_ROLE.test(before)) return true;
    if (starts.some((start) => start > index)) return BEFORE_SUBJECT.test(before) || BEFORE_OBJECT.test(before);
    const isLedTo = starts.length > 0 && !/[.:]/.test(rest.slice(Math.max(...starts), index));
    return index < knownTo && isLedTo && BEFORE_OBJECT.test(before);
  });
}

/** The key of the first shape that fits. Names and values have no say in it. */
export function shapeOf<Key extends string>(message: string, shapes: Record<Key, Shape>): Key | undefined {
  const words = withoutData(message).replace(NAMED, blank);
  return (Object.keys(shapes) as Key[]).find((key) => findPhrase(words, shapes[key]));
}

/**
 * What may be stored and shown of a message: its known phrases and its names, or nothing if no phrase is known.
 * The result has the same shape as the message, and passes through again unchanged.
 */
export function allowedText(message: string | undefined, shapes: Record<string, Shape>): string | undefined {
  const text = withoutData(message ?? '');
  const words = text.replace(NAMED, blank);
  const phrases = Object.values(shapes)
    .map((shape) => findPhrase(words, shape))
    .filter((each) => each !== undefined);
  if (phrases.length === 0) return undefined;
  let [kept, end] = ['', 0];
  for (const { 0: found, index } of [...phrases, ...namesBeside(phrases, text)].sort((a, b) => a.index - b.index)) {
    const between = text.slice(end, index);
    if (kept && index >= end) kept += /^[ ,.:]*$/.test(between) ? between : GAP;
    kept += found.slice(Math.max(0, end - index));
    end = Math.max(end, index + found.length);
  }
  return kept;
}

/** The names that an allowed text gives after this word, without their quotes. */
export function namesIn(message: string, kind: 'table' | 'column'): string[] {
  return [...withoutData(message).matchAll(NAMED)]
    .filter(([named]) => named.toLowerCase().startsWith(`${kind} `))
    .map(([named]) => named.slice(kind.length + 1).replace(/['"`]/g, ''));
}
