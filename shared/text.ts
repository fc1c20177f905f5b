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

/** Shows control and direction-changing characters as escapes, so that a name cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Redshift reads a backslash in a string literal as an escape. */
export function quoteLiteral(text: string): string {
  return `'${text.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`;
}

export function quoteForShell(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
