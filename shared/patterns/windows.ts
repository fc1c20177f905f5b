import type { WarehouseConfig } from '../config/schema.ts';
import type { Span } from '../core/spans.ts';
import type { Instant } from '../core/time.ts';
import { calendarOf } from './calendar.ts';

/** Of the maintenance windows that have begun, the one that ends last. We are in it while `end > now`. */
export function lastWindow(windows: WarehouseConfig['maintenance'], now: Instant): Span | undefined {
  return windows
    .map((window) => {
      const start = calendarOf(window.cron, window.timezone).atOrBefore(now);
      return { start, end: start + window.for };
    })
    .filter(({ start }) => Number.isFinite(start))
    .sort((a, b) => a.end - b.end)
    .at(-1);
}
