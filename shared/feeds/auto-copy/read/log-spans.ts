import { timestampParameter } from '../../../aws/statement.ts';
import type { LogSpan } from '../files/coverage.ts';

/** Gathers a statement's parameters as its text is put together. A value that is used twice is sent once. */
export class Parameters {
  readonly values: Record<string, string> = {};
  readonly #names = new Map<string, string>();

  text(value: string): string {
    const name = this.#names.get(value) ?? `p${this.#names.size}`;
    this.#names.set(value, name);
    this.values[name] = value;
    return `:${name}`;
  }

  time(time: number): string {
    return `CAST(${this.text(timestampParameter(Math.max(0, time)))} AS timestamp)`;
  }
}

/** Orders a log by time, and the rows of one second by name, so that a limit can stop anywhere and be read on from. */
export function sortKeyOf(time: string, name: string): string {
  return `TO_CHAR(${time}, 'YYYY-MM-DD HH24:MI:SS') || ' ' || COALESCE(RTRIM(${name}), '')`;
}

/** For rows that have the columns `logged_at` and `sort_key`. */
export function inSpans(spans: LogSpan[], parameters: Parameters): string {
  const conditions = spans.map(({ from, through }) => {
    const since = `logged_at >= ${parameters.time(from)}`;
    return through ? `(${since} AND sort_key <= ${parameters.text(through.sortKey)})` : since;
  });
  return `(${[...new Set(conditions)].join(' OR ') || '1 = 0'})`;
}
