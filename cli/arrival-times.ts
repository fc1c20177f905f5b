import { CronDate } from 'croner';
import { UsageError } from '../shared/errors.ts';
import { shorten } from '../shared/text.ts';
import { type Instant, MINUTE_MS, SECOND_MS } from '../shared/time.ts';

const DATE = String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?<fraction>\.\d+)?)?(?: ?(?<half>[AP]M))?`;
const ZONE = String.raw`(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<zoneHour>[01]\d)(?::?(?<zoneMinute>[0-5]\d))?)?(?: UTC)?`;
const TIME = new RegExp(`^${DATE}(?:[T ]${CLOCK} ?${ZONE})?$`, 'i');
/** Seconds or milliseconds, from 2001 to 2033. */
const EPOCH = /^1\d{9}(?:\d{3}|\.\d+)?$/;
const S3_LISTING = /^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) (\d[\d.]*) /;
/** Blank rows, rules, comments, and what `aws s3 ls` and psql print besides rows. */
const NO_ARRIVAL = /^(?:[-+=|,;"[\] ]*$|#|PRE |Total (?:Objects|Size): |\(\d+ rows?\)$)/;
const LIKE_A_TIME = /^\W*\d+[-/.:]\d|\d:\d\d/;
const MAX_HEADER_LINES = 5;

export interface ArrivalTimes {
  /** Distinct and in order. */
  times: Instant[];
  /** Whether any time named no zone of its own. */
  anyZoneless: boolean;
}

/** Reads one time a line, alone, among other columns or in `aws s3 ls` output. Names the line that it cannot read. */
export function parseArrivalTimes(text: string, path: string, timezone: string): ArrivalTimes {
  const times = new Set<Instant>();
  const headers: string[] = [];
  let anyZoneless = false;
  for (const [index, raw] of text.split(/\r\n|\r|\n/).entries()) {
    const line = raw.replace(/[^\S\t]+/g, ' ').trim();
    if (NO_ARRIVAL.test(line) || headers.includes(line)) continue;
    const listed = S3_LISTING.exec(line);
    // An empty object is a marker or a folder, which checks do not count either.
    if (listed?.[2] === '0') continue;
    const found = timesIn(listed?.[1] ?? line, timezone);
    const [only] = found;
    if (only && found.length === 1) {
      times.add(only.time);
      anyZoneless ||= only.zoneless;
    } else if (!only && times.size === 0 && headers.length < MAX_HEADER_LINES && !LIKE_A_TIME.test(line)) {
      headers.push(line);
    } else {
      const problem = only
        ? 'holds several times. Keep one column of them'
        : 'holds no time such as 2026-12-15T09:10:00Z';
      throw new UsageError(`${path}, line ${index + 1}: "${shorten(line, 80)}" ${problem}.`);
    }
  }
  if (times.size === 0)
    throw new UsageError(`${path} holds no times. Expected one a line, such as 2026-12-15T09:10:00Z.`);
  return { times: [...times].sort((a, b) => a - b), anyZoneless };
}

interface ReadTime {
  time: Instant;
  zoneless: boolean;
}

function timesIn(line: string, timezone: string): ReadTime[] {
  // A comma before the fraction of a second does not end a column.
  const fields = line
    .replace(/(:\d\d:\d\d),(\d+(?:Z|[+-]\d\d:?\d\d))/, '$1.$2')
    .split(/[,;|\t]/)
    .map((field) => field.replace(/["']/g, '').trim())
    .filter(Boolean);
  const [first = ''] = fields;
  // Among other columns, such a number could be a size.
  if (fields.length === 1 && EPOCH.test(first)) {
    return [{ time: Math.round(Number(first) * (Number(first) < 1e10 ? SECOND_MS : 1)), zoneless: false }];
  }
  // Among other columns, a bare date could be a partition, or have its time of day in the next one.
  return fields
    .filter((field) => fields.length === 1 || field.includes(':'))
    .flatMap((field) => readTime(field, timezone) ?? []);
}

function readTime(field: string, timezone: string): ReadTime | undefined {
  const parts = TIME.exec(field)?.groups;
  if (!parts || (parts.half && Number(parts.hour) > 12)) return undefined;
  const { year, month, day, minute, second, fraction, half, utc, sign, zoneHour, zoneMinute = 0 } = parts;
  const hour = half ? (Number(parts.hour) % 12) + (half.toUpperCase() === 'PM' ? 12 : 0) : parts.hour;
  const pad = (value: string | number = 0) => String(value).padStart(2, '0');
  const local = `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}`;
  const asUtc = Date.parse(`${local}Z`);
  // The round trip refuses 30 February, and a time before 1970 is a placeholder.
  if (!(asUtc > 0) || !new Date(asUtc).toISOString().startsWith(local)) return undefined;

  const zoneless = !utc && !sign;
  const offsetMs = sign ? Number(`${sign}1`) * (Number(zoneHour) * 60 + Number(zoneMinute)) * MINUTE_MS : 0;
  const whole = zoneless && timezone !== 'UTC' ? new CronDate(local, timezone).getTime() : asUtc - offsetMs;
  return { time: whole + Math.round(Number(fraction ?? 0) * SECOND_MS), zoneless };
}
