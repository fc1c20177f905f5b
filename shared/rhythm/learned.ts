import { describeSpan, type Instant, MINUTE_MS } from '../time.ts';

export interface Deadline {
  dueAt: Instant;
  words: string;
  pin?: string;
}

export function learnDeadline(arrivals: Instant[]): Deadline | undefined {
  const last = arrivals.at(-1);
  if (last === undefined || arrivals.length < 7) return undefined;
  const longestMs = Math.max(...arrivals.slice(1).map((time, index) => time - (arrivals[index] ?? time)));
  const waitMs = Math.max(1.5 * longestMs, 15 * MINUTE_MS);
  const pin = `{ every: ${Math.ceil(waitMs / MINUTE_MS)}m }`;
  return { dueAt: last + waitMs, words: `at least every ${describeSpan(longestMs)}`, pin };
}
