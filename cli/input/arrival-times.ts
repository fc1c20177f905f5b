// Reads the file of arrival times that `backtest` is given. This folder knows the forms in which people write those.

import { UsageError } from '../../shared/core/errors.ts';
import { shorten } from '../../shared/core/text.ts';
import { type Instant, SECOND_MS } from '../../shared/core/time.ts';
import { isFileKey, isMarker } from '../../shared/feeds/auto-copy/files/markers.ts';
import type { SizedArrival } from '../../shared/patterns/sizes.ts';
import { type DateOrder, ordersOf, type ReadTime, readTime, withPlainDates } from './written-time.ts';

/** Seconds or milliseconds, from 2001 to 2033. */
const EPOCH = /^1\d{9}(?:\d{3}|\.\d+)?$/;
const S3_LISTING = /^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) (\d[\d.]*) (?:(Bytes?|[KMGT]iB) )?(.*)/;
/** Blank rows, rules, comments, code fences, a row of totals, and what `aws s3 ls` and psql print besides rows. */
const NO_ARRIVAL =
  /^(?:[-+=|,;"[\] ]*$|#|```|"?Total"?[,;\t]+"?[\d.]+"?$|PRE |Total (?:Objects|Size): |\(\d+ rows?\)$)/;
const LIKE_A_TIME = /^\W*\d+[-/.:]\d|\d:\d\d/;
const MAX_HEADER_LINES = 5;
const MAX_LINES = 300_000;
const MAX_LINE_LENGTH = 4096;
const MAX_ARRIVALS = 100_000;

export interface ArrivalTimes {
  /** Distinct and in order. */
  times: Instant[];
  /** Whether any time named no zone of its own. */
  anyZoneless: boolean;
  /** In order, if the file is a listing. Empty objects are among them. */
  sized?: SizedArrival[];
}

interface Line {
  number: number;
  text: string;
  /** The columns that could hold a time. */
  fields: string[];
  isAlone: boolean;
  bytes?: number;
}

function refusal(path: string, { number, text }: Pick<Line, 'number' | 'text'>, problem: string): UsageError {
  return new UsageError(`${path}, line ${number}: "${shorten(text, 80)}" ${problem}.`);
}

/** Without folders and Spark's markers, which checks do not count either. */
function* linesOf(content: string, path: string): Generator<Line> {
  const lines = content.split(/\r\n|\r|\n/, MAX_LINES + 2);
  if (lines.length > MAX_LINES + 1) throw new UsageError(`${path} is over the limit of ${MAX_LINES} lines.`);
  for (const [index, raw] of lines.entries()) {
    const number = index + 1;
    if (raw.length > MAX_LINE_LENGTH) {
      throw refusal(path, { number, text: raw }, `is over the limit of ${MAX_LINE_LENGTH} characters`);
    }
    const text = raw.replace(/[^\S\t]+/g, ' ').trim();
    const [, listedAt, size, unit = '', key = ''] = S3_LISTING.exec(text) ?? [];
    if (NO_ARRIVAL.test(text) || isMarker(key) || (size === '0' && !isFileKey(key))) continue;
    const columns = (listedAt ?? withPlainDates(text))
      .split(/[,;|\t]/)
      .map((field) => field.replace(/["']/g, '').trim())
      .filter(Boolean);
    if (columns.some(isMarker)) continue;
    // Among other columns, a bare date could be a partition, or have its time of day in the next one.
    const isAlone = columns.length === 1;
    const bytes = listedAt ? Math.round(Number(size) * 1024 ** ('KMGT'.indexOf(unit[0] ?? 'B') + 1)) : undefined;
    yield { number, text, isAlone, bytes, fields: columns.filter((field) => isAlone || field.includes(':')) };
  }
}

/** A date such as 15/12/2026 settles the order for the whole file. One that fits no such order is refused later. */
function settleDateOrder(content: string, path: string): DateOrder {
  let ambiguous: Line | undefined;
  for (const line of linesOf(content, path)) {
    for (const orders of line.fields.map(ordersOf)) {
      if (orders?.length === 1 && orders[0]) return orders[0];
      if (orders) ambiguous ??= line;
    }
  }
  const problem = 'is ambiguous: no date in the file shows which part is the day. Pass --date-order dmy or mdy';
  throw refusal(path, ambiguous ?? { number: 1, text: '' }, problem);
}

function timesIn({ fields, isAlone }: Line, timezone: string, order: DateOrder | undefined): ReadTime[] {
  const [first = ''] = fields;
  // Among other columns, such a number could be a size.
  if (isAlone && EPOCH.test(first)) {
    return [{ time: Math.round(Number(first) * (Number(first) < 1e10 ? SECOND_MS : 1)), zoneless: false }];
  }
  return fields.flatMap((field) => readTime(field, timezone, order) ?? []);
}

/** Reads one time a line, alone, among other columns or in `aws s3 ls` output. Names the line that it cannot read. */
export function parseArrivalTimes(content: string, path: string, timezone: string, given?: DateOrder): ArrivalTimes {
  const times = new Set<Instant>();
  const headers: string[] = [];
  const sized: SizedArrival[] = [];
  let [anyZoneless, order] = [false, given];
  for (const line of linesOf(content, path)) {
    if (headers.includes(line.text)) continue;
    const needsOrder = line.fields.some(ordersOf);
    if (needsOrder) order ??= settleDateOrder(content, path);
    const [only, other] = timesIn(line, timezone, order);
    if (other) throw refusal(path, line, 'holds several times. Keep one column of them');
    if (only) {
      if (line.bytes !== 0) times.add(only.time);
      if (Number.isFinite(line.bytes)) sized.push({ at: only.time, bytes: line.bytes ?? 0 });
      anyZoneless ||= only.zoneless;
    } else if (times.size === 0 && headers.length < MAX_HEADER_LINES && !LIKE_A_TIME.test(line.text)) {
      headers.push(line.text);
    } else {
      const inOrder = needsOrder ? `, with its date read as ${order}` : '';
      throw refusal(path, line, `holds no time such as 2026-12-15T09:10:00Z${inOrder}`);
    }
    if (times.size > MAX_ARRIVALS) {
      throw new UsageError(`${path} is over the limit of ${MAX_ARRIVALS} times. Keep the newest.`);
    }
  }
  if (times.size === 0) {
    throw new UsageError(`${path} holds no times. Expected one a line, such as 2026-12-15T09:10:00Z.`);
  }
  sized.sort((a, b) => a.at - b.at);
  return { times: [...times].sort((a, b) => a - b), anyZoneless, sized: sized[0] && sized };
}
