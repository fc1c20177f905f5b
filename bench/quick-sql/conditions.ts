// Reads back what a statement asks for. Its text is all that reaches the warehouse, as with the real one.
import type { Query } from '../../sandbox/sql/engine.ts';
import type { Row } from '../../sandbox/sql/views.ts';
import type { Instant } from '../../shared/core/time.ts';

export interface Span {
  from: Instant;
  through?: string;
}

const SPAN = /logged_at >= CAST\(:(\w+) AS timestamp\)(?: AND sort_key <= :(\w+))?/g;

export const parseTime = (text = ''): Instant => Date.parse(`${text.replace(' ', 'T')}Z`);

export function limitOf({ sql }: Query): number {
  return Number(/LIMIT (\d+)\s*$/.exec(sql)?.[1] ?? Infinity);
}

export function spansIn(condition: string, { parameters }: Query): Span[] {
  return [...condition.matchAll(SPAN)].map(([, from = '', through = '']) => ({
    from: parseTime(parameters[from]),
    through: parameters[through],
  }));
}

export function sortKeyOf(at: Instant, name: Row[string] = ''): string {
  return `${new Date(at).toISOString().slice(0, 19).replace('T', ' ')} ${name}`;
}

export function isInSpans(spans: Span[], at: Instant, name: Row[string]): boolean {
  return spans.some(({ from, through }) => at >= from && (through === undefined || sortKeyOf(at, name) <= through));
}

export function newestFirst(a: Row, b: Row): number {
  return String(a.sort_key) < String(b.sort_key) ? 1 : -1;
}
