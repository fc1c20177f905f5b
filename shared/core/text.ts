import { RESERVED_WORDS } from './reserved-words.ts';

/** `1 file`, `3 files`. */
export function count(total: number, noun: string, plural = `${noun}s`): string {
  return `${total} ${total === 1 ? noun : plural}`;
}

/** `a, b, c and 4 more`. */
export function nameFirst(names: string[], total = names.length, shown = 3): string {
  const first = names.slice(0, shown);
  return total > first.length ? `${first.join(', ')} and ${total - first.length} more` : first.join(', ');
}

/** Cuts to at most `maxLength` UTF-16 units without splitting a character. */
export function shorten(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** One line. Control and direction-changing characters become escapes, so that a name cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Only for text whose line ends are all our own, such as JSON. */
export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteIdentifierIfNeeded(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !RESERVED_WORDS.has(name) ? name : quoteIdentifier(name);
}

/** Redshift reads a backslash in a string literal as an escape. */
export function quoteLiteral(text: string): string {
  return `'${text.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`;
}

const inQuotes = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

function octalEscapes(character: string): string {
  return [...new TextEncoder().encode(character)].map((byte) => `\\0${byte.toString(8).padStart(3, '0')}`).join('');
}

/** One word for a POSIX shell. What cannot be shown, or would end Slack's code block, is left for `printf` to make. */
export function quoteForShell(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word && !word.includes('```')) return inQuotes(word);
  // A command's output loses its last line ends.
  let end = word.length;
  while (word[end - 1] === '\n') end--;
  const escaped = word.slice(0, end).replace(/[\\`]/g, octalEscapes).replace(UNPRINTABLE, octalEscapes);
  return `"$(printf %b ${inQuotes(escaped)})"${`$'\\n'`.repeat(word.length - end)}`;
}

/** In powers of 1,000, as the configuration takes them. */
export function describeBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0 ? count(bytes, 'byte') : `${Number((bytes / 1000 ** power).toPrecision(3))} ${' kMGT'[power]}B`;
}
