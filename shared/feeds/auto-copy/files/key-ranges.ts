/** The keys after `after`, up to and including `through`; without `through`, to the end of the prefix. */
export interface KeyRange {
  after: string;
  through?: string;
}

const ABOVE_UTF16_ORDER = /[\ud800-\uffff]/;

/** S3's order, which is that of UTF-8 bytes. JavaScript's differs from it only among the highest characters. */
export function compareKeys(a: string, b: string): number {
  if (ABOVE_UTF16_ORDER.test(a) && ABOVE_UTF16_ORDER.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : Number(a > b);
}

export function isCovered(ranges: KeyRange[], key: string): boolean {
  return ranges.some(
    ({ after, through }) => compareKeys(key, after) > 0 && (through === undefined || compareKeys(key, through) <= 0),
  );
}

/** The first place from `start` on after which keys are still unlisted, or nothing if all to the end are listed. */
export function skipCovered(ranges: KeyRange[], start: string): string | undefined {
  const range = ranges.find(
    ({ after, through }) =>
      compareKeys(after, start) <= 0 && (through === undefined || compareKeys(start, through) < 0),
  );
  if (!range) return start;
  return range.through === undefined ? undefined : skipCovered(ranges, range.through);
}
