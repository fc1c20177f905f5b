import { Cron } from 'croner';
import { toDate } from '../core/time.ts';
import { cron } from './values.ts';
import type { Path } from './yaml.ts';

/** The library gives up only after the year 9999. Its last 28 years hold every calendar that a year can have. */
const LAST_CYCLE = toDate(Date.parse('9971-01-01T00:00Z'));

function* cronsIn(value: unknown, path: Path): Generator<[Path, string]> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    if (key === 'cron' && typeof inner === 'string') yield [[...path, key], inner];
    else yield* cronsIn(inner, [...path, Array.isArray(value) ? Number(key) : key]);
  }
}

/** The first well-formed `cron` values that never occur, such as 31 February. Each is slow to rule out, hence `most`. */
export function impossibleCrons(values: unknown, most: number): Path[] {
  const found: Path[] = [];
  const possible = new Set<string>();
  for (const [path, text] of cronsIn(values, [])) {
    if (possible.has(text) || !cron.safeParse(text).success) continue;
    if (new Cron(text).nextRun(LAST_CYCLE)) possible.add(text);
    else if (found.push(path) === most) break;
  }
  return found;
}
