import { groupBy } from '../../../core/group-by.ts';
import type { Instant } from '../../../core/time.ts';
import type { TrackedFile } from './file.ts';
import { compareKeys } from './key-ranges.ts';
import type { Ledger } from './ledger.ts';

/** A place to list from, for as long as the objects there are no older than `since`. */
export interface Anchor {
  after: string;
  since: Instant;
}

const FILES_NEAR_NEWEST = 200;

/**
 * S3 lists by key, not by time, but keys mostly hold a date or a number. What comes before a key's first digit tells
 * its series, such as one folder for each region, and new files follow the newest of their series.
 */
export function chooseAnchors(ledger: Ledger, maxSeries: number, deep: boolean): Anchor[] {
  const prefixLength = ledger.location?.prefix.length ?? 0;
  const inScope = ledger.files.filter((file) => file.state !== 'out-of-scope');
  const newestFirst = (inScope.length > 0 ? inScope : ledger.files).toSorted((a, b) => b.arrivedAt - a.arrivedAt);
  const series = [...groupBy(newestFirst, (file) => /^\D*/.exec(file.key.slice(prefixLength))?.[0]).values()]
    // Names that stand alone, such as a one-off correction, must not crowd out the series that files arrive in.
    .sort((a, b) => Number(b.length > 1) - Number(a.length > 1))
    .slice(0, maxSeries);
  const anchorOf = (files: TrackedFile[]): Anchor => ({
    after: [...files.map((file) => file.key).reduce((a, b) => (compareKeys(a, b) < 0 ? a : b))].slice(0, -1).join(''),
    since: files.at(-1)?.arrivedAt ?? 0,
  });
  const nearNewest = series.map((files) => anchorOf(files.slice(0, FILES_NEAR_NEWEST)));
  return deep ? [...nearNewest, ...series.map(anchorOf)] : nearNewest;
}
