/** Milliseconds since the epoch. A plain number, so that remembered facts survive JSON unchanged. */
export type Instant = number;

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function toDate(time: Instant): Date {
  return new Date(time);
}

/** `2026-12-15T09:10:00Z`, for JSON. */
export function isoTime(time: Instant): string {
  return new Date(time).toISOString().replace('.000Z', 'Z');
}

/** `2026-12-15 09:10 UTC`, for people. */
export function describeTime(time: Instant): string {
  return `${isoTime(time).slice(0, 16).replace('T', ' ')} UTC`;
}

/** `40 s`, `25 min`, `3 h 10 min`, `2 d 4 h`. */
export function describeSpan(spanMs: number): string {
  if (spanMs < MINUTE_MS) return `${Math.max(0, Math.floor(spanMs / SECOND_MS))} s`;
  const minutes = Math.round(spanMs / MINUTE_MS);
  const [days, hours] = [Math.floor(minutes / 1440), Math.floor(minutes / 60) % 24];
  const parts = [days && `${days} d`, hours && `${hours} h`, !days && minutes % 60 && `${minutes % 60} min`];
  return parts.filter(Boolean).join(' ');
}

export function earliest(times: Iterable<Instant | undefined>): Instant | undefined {
  let found: Instant | undefined;
  for (const time of times) if (time !== undefined && (found === undefined || time < found)) found = time;
  return found;
}

export function latest(times: Iterable<Instant | undefined>): Instant | undefined {
  let found: Instant | undefined;
  for (const time of times) if (time !== undefined && (found === undefined || time > found)) found = time;
  return found;
}

/** S3 cuts its times to the second. */
export function wholeSecond(time: Instant): Instant {
  return Math.floor(time / SECOND_MS) * SECOND_MS;
}
