import { CronDate } from 'croner';
import { DAY_MS, type Instant, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';

/** Which comes first in a date such as 01/02/2026: the day or the month. */
export type DateOrder = 'dmy' | 'mdy';

export interface ReadTime {
  time: Instant;
  zoneless: boolean;
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MONTH =
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?';
const WEEKDAY = String.raw`(?:\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? )?`;
const [DAY, NAME] = [String.raw`(?<day>\d\d?)(?:st|nd|rd|th|\.)?`, String.raw`(?<name>${MONTH})\.?`];
const YEAR = String.raw`(?<year>\d{4}|\d\d(?![:\d]))`;
/** What may stand between such a date and its time of day. */
const BEFORE_CLOCK = String.raw`(?:(?:, | at |:| )(?=\d\d?:))?`;
const NAMED_DATES = [
  String.raw`(?<year>\d{4})[-/ ]${NAME}[-/ ]${DAY}`,
  `${DAY}[-/ ]${NAME},?[-/ ]${YEAR}`,
  // As `date` prints it.
  String.raw`${NAME} ${DAY} (?<clock>\d\d:\d\d:\d\d(?: [AP]M)?(?: UTC| GMT)?) (?<year>\d{4})`,
  `${NAME}[-/ ]${DAY},?[-/ ]${YEAR}`,
].map((date) => new RegExp(String.raw`${WEEKDAY}\b${date}\b${BEFORE_CLOCK}`, 'gi'));
const ANY_MONTH = new RegExp(String.raw`\b(?:${MONTH})\b`, 'i');

const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?= |$)/;
const DATE = String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?<fraction>\.\d+)?)?(?: ?(?<half>[AP]M))?`;
const ZONE = String.raw`\(?(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<zoneHour>[01]\d)(?::?(?<zoneMinute>[0-5]\d))?)?\)?(?: UTC)?`;
const TIME = new RegExp(`^${DATE}(?:[T ]${CLOCK} ?${ZONE})?$`, 'i');

const fullYear = (year: string) => (year.length === 2 ? `20${year}` : year);

/** Rewrites dates with month names, and drops the commas inside times, so that the line can be split into columns. */
export function withPlainDates(line: string): string {
  const plain = line
    .replace(/(:\d\d:\d\d),(\d+(?:Z|[+-]\d\d:?\d\d))/, '$1.$2')
    .replace(/(\d[/.]\d\d?[/.]\d{2,4}), (?=\d\d?:)/, '$1 ');
  if (!ANY_MONTH.test(plain)) return plain;
  function rewrite(...match: unknown[]): string {
    const { year = '', name = '', day, clock = '' } = match.at(-1) as Record<string, string | undefined>;
    return `${fullYear(year)}-${MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1}-${day} ${clock}`;
  }
  return NAMED_DATES.reduce((text, date) => text.replace(date, rewrite), plain);
}

/**
 * The orders in which a date that ends in its year can be read, or nothing if its order does not matter.
 * With two digits for the year, 26/12/15 could also begin with it, and so proves no order.
 */
export function ordersOf(field: string): DateOrder[] | undefined {
  const [, first, , second, year] = YEAR_LAST.exec(field) ?? [];
  if (!year || (Number(first) === Number(second) && year.length === 4)) return undefined;
  if (Number(second) > 12) return ['mdy'];
  return Number(first) > 12 && year.length === 4 ? ['dmy'] : ['dmy', 'mdy'];
}

export function readTime(field: string, timezone: string, order?: DateOrder): ReadTime | undefined {
  const yearFirst = field.replace(YEAR_LAST, (_, first, _mark, second, year) =>
    order === 'mdy' ? `${fullYear(year)}-${first}-${second}` : `${fullYear(year)}-${second}-${first}`,
  );
  const parts = TIME.exec(yearFirst)?.groups;
  if (!parts || (parts.half && Number(parts.hour) > 12)) return undefined;
  const { year, month, day, minute, second, fraction, half, utc, sign, zoneHour, zoneMinute = 0 } = parts;
  const hour = half ? (Number(parts.hour) % 12) + (half.toUpperCase() === 'PM' ? 12 : 0) : parts.hour;
  const pad = (value: string | number = 0) => String(value).padStart(2, '0');
  const local = `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}`;
  const asUtc = Date.parse(`${local}Z`);
  // The round trip refuses 30 February, and a time before 1970 is a placeholder.
  if (!(asUtc > 0) || !new Date(asUtc).toISOString().startsWith(local)) return undefined;

  const zoneless = !utc && !sign;
  const ownOffsetMs = sign ? Number(`${sign}1`) * (Number(zoneHour) * 60 + Number(zoneMinute)) * MINUTE_MS : 0;
  const offsetMs = zoneless && timezone !== 'UTC' ? offsetAt(asUtc, timezone) : ownOffsetMs;
  return { time: asUtc - offsetMs + Math.round(Number(fraction ?? 0) * SECOND_MS), zoneless };
}

const dailyOffsets = new Map<string, number>();

/** Of a local time, given as if it were UTC. Asking is slow, so it is asked once for each day without a clock change. */
function offsetAt(local: Instant, timezone: string): number {
  const ask = (time: Instant) => time - new CronDate(new Date(time).toISOString().slice(0, 19), timezone).getTime();
  const [atStart, atEnd] = [0, 1].map((days) => {
    const day = Math.floor(local / DAY_MS) + days;
    const offsetMs = dailyOffsets.get(`${timezone} ${day}`) ?? ask(day * DAY_MS);
    dailyOffsets.set(`${timezone} ${day}`, offsetMs);
    return offsetMs;
  });
  return atStart !== undefined && atStart === atEnd ? atStart : ask(local);
}
