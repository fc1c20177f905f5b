import { DAY_MS, type Instant, isoTime } from './time.ts';
export interface Span {
  start: Instant;
  end: Instant;
}

/** In order, with those that touch or overlap made one. */
export function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (end > start) joined.push({ start, end });
  }
  return joined;
}

export function spansWithin(whole: Span, spans: Span[]): Span[] {
  return joinSpans(
    spans.map(({ start, end }) => ({ start: Math.max(start, whole.start), end: Math.min(end, whole.end) })),
  );
}

/** The parts of `whole` that none of the spans covers. */
export function gapsIn(whole: Span, spans: Span[]): Span[] {
  const covered = spansWithin(whole, spans);
  const starts = [whole.start, ...covered.map(({ end }) => end)];
  return joinSpans(starts.map((start, index) => ({ start, end: covered[index]?.start ?? whole.end })));
}

export function utcDate(time: Instant): string {
  return isoTime(time).slice(0, 10);
}

export function utcDay(date: string): Span {
  const start = Date.parse(date);
  return { start, end: start + DAY_MS };
}

export function utcDatesOf({ start, end }: Span): string[] {
  const first = Math.floor(start / DAY_MS);
  return Array.from({ length: Math.ceil(end / DAY_MS) - first }, (_, index) => utcDate((first + index) * DAY_MS));
}
