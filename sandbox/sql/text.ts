import { VIEW_NAMES, type ViewName } from './views.ts';

/** Strings, quoted names, comments and casts come first, so that nothing inside them is taken for more. */
const TOKEN = /'(?:[^']|'')*'|"(?:[^"]|"")*"|--.*|\/\*[\s\S]*?\*\/|::|:\w+|current_database\(\)|\w+|;(?=\s*\S)/gi;

export interface ParsedSql {
  parameters: Set<string>;
  views: ViewName[];
  /** One SELECT and nothing else. */
  readsOnly: boolean;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function parseSql(sql: string): ParsedSql {
  const tokens = (sql.match(TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token));
  const words = tokens.map((token) => token.toLowerCase());
  const writes = words.some((word) => [';', 'into', 'insert', 'update', 'delete'].includes(word));
  return {
    parameters: new Set(tokens.filter((token) => /^:\w/.test(token)).map((token) => token.slice(1))),
    views: VIEW_NAMES.filter((view) => words.includes(view)),
    readsOnly: ['select', 'with'].includes(words[0] ?? '') && !writes,
  };
}

/** Puts untyped literals in place of `:name` and of the words given, which PostgreSQL casts as Redshift would. */
export function bind(sql: string, parameters: Record<string, string>, words: Record<string, string>): string {
  const replacements = new Map(Object.entries(words));
  return sql.replace(TOKEN, (token) => {
    if (/^:\w/.test(token)) return literal(parameters[token.slice(1)] ?? '');
    return replacements.get(token.toLowerCase()) ?? token;
  });
}
