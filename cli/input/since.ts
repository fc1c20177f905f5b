import { durationOrZero, moment } from '../../shared/config/values.ts';
import { UsageError } from '../../shared/core/errors.ts';
import type { Instant } from '../../shared/core/time.ts';
/** A time, or a span before now. */
export function parseSince(since: string, now: Instant): Instant {
  const agoMs = durationOrZero.safeParse(since).data;
  const from = agoMs === undefined ? moment.safeParse(since).data : now - agoMs;
  if (from !== undefined) return from;
  throw new UsageError(
    '--since: expected a span such as 6h, a date such as 2026-12-15, or a time with its zone such as 2026-12-15T09:00Z.',
  );
}
