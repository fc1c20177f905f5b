import { groupBy } from '../group-by.ts';
import { type Instant, MINUTE_MS, SECOND_MS } from '../time.ts';
import { withArrivals } from './arrivals.ts';
import { ALWAYS_KEPT } from './forget.ts';
import { compareKeys, isCovered, type KeyRange } from './key-ranges.ts';
import { type FileRules, isOpen, type Ledger, revise, scopeStart, type TrackedFile } from './ledger.ts';
import { fileFinder, identityOf } from './spelling.ts';

export interface S3Object {
  key: string;
  modifiedAt: Instant;
  size: number;
  etag: string;
}

export interface Listing {
  objects: S3Object[];
  covered: KeyRange[];
  whole: boolean;
  /** Where the next sweep goes on. Missing once a sweep has reached the end. */
  sweepAfter?: string;
}

/** A place to list from, for as long as the objects there are no older than `since`. */
export interface Anchor {
  after: string;
  since: Instant;
}

export interface Intake {
  now: Instant;
  /** The last time that the whole prefix was listed. */
  previouslyListedAt?: Instant;
  /** How many files may be waiting for an answer at once. */
  maxUnsettled: number;
  keepOutOfScope: boolean;
  /** Keeps the newest objects from before the scope, so that writing one of them again is seen for what it is. */
  rememberElders: boolean;
}

const FILES_NEAR_NEWEST = 200;

/**
 * S3 lists by key, not by time, but keys mostly hold a date or a number. What comes before a key's first digit tells
 * its series, such as one folder for each region, and new files follow the newest of their series.
 */
export function chooseAnchors(ledger: Ledger, maxSeries: number, deep: boolean): Anchor[] {
  const prefixLength = ledger.location?.prefix.length ?? 0;
  const newestFirst = ledger.files.toSorted((a, b) => b.arrivedAt - a.arrivedAt);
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

/** Event times and object times differ a little, so a later time alone is not other content. */
export function isNewerContent(
  fresh: { modifiedAt: Instant; etag?: string },
  old: { arrivedAt: Instant; etag?: string },
): boolean {
  const laterByMs = fresh.modifiedAt - old.arrivedAt;
  return fresh.etag && old.etag ? fresh.etag !== old.etag && laterByMs > SECOND_MS : laterByMs > MINUTE_MS;
}

function relisted(file: TrackedFile, object: S3Object, rules: FileRules): TrackedFile {
  const changed = isNewerContent(object, file) && rules.isData(object);
  if (!changed && file.listed && file.goneAt === undefined) return file;
  const { goneAt: _, ...rest } = file;
  const back: TrackedFile = {
    ...rest,
    key: object.key,
    listed: true,
    fate: file.fate === 'lost' ? 'unseen' : file.fate,
  };
  if (!changed) return { ...back, size: file.size ?? object.size, etag: file.etag ?? object.etag };

  const content = { arrivedAt: object.modifiedAt, size: object.size, etag: object.etag };
  // An open key stays as it is: Redshift tracks files by name, so new content mends nothing.
  if (isOpen(back)) return { ...back, ...content };
  // It was replaced and then loaded by hand, with no listing in between.
  if (back.fate === 'loaded' && back.loaded?.contentAssumed && object.modifiedAt <= back.loaded.at) {
    return { ...back, ...content, loaded: { ...back.loaded, arrivedAt: object.modifiedAt, etag: object.etag } };
  }
  const { acknowledged: __, failure: ___, ...settled } = back;
  const rewritten = back.fate === 'out-of-scope' || back.fate === 'unknown';
  return { ...settled, ...content, fate: 'unverified', fateAt: object.modifiedAt, ...(rewritten && { rewritten }) };
}

/** Gives files known only from Redshift's record the keys that S3 has for them. */
function adoptKeys(files: Map<string, TrackedFile>, objects: S3Object[]): void {
  const unlisted = [...files.values()].filter((file) => !file.listed && file.goneAt === undefined);
  if (unlisted.length === 0) return;
  const unclaimed = new Map(objects.filter(({ key }) => !files.get(key)?.listed).map((each) => [each.key, each]));
  const find = fileFinder(unclaimed);
  // A name may be one key as it stands and another when decoded, so those whose content agrees choose first.
  const doubt = new Map(
    unlisted.map((file) => [file, find(file)?.etag === file.etag ? 0 : unclaimed.has(file.key) ? 1 : 2]),
  );
  const matches = unlisted
    .sort((a, b) => (doubt.get(a) ?? 0) - (doubt.get(b) ?? 0))
    .flatMap((file) => {
      const object = find(file);
      if (object) unclaimed.delete(object.key);
      return object && object.key !== identityOf(file) ? [{ file, key: object.key }] : [];
    });
  for (const { file } of matches) files.delete(identityOf(file));
  for (const { file, key } of matches) files.set(key, { ...file, key });
}

/** Takes a listing into the ledger. `untracked` counts the objects in scope that there was no room for. */
export function applyListing(
  ledger: Ledger,
  listing: Listing,
  rules: FileRules,
  intake: Intake,
): { ledger: Ledger; untracked: number } {
  const files = new Map(ledger.files.map((file) => [identityOf(file), file]));
  adoptKeys(files, listing.objects);

  const from = Math.max(scopeStart(ledger, rules) ?? intake.now, (ledger.forgottenThrough ?? 0) + 1);
  const newestArrivalAt = ledger.arrivals.at(-1) ?? 0;
  const arrivals: Instant[] = [];
  const strangers: S3Object[] = [];
  const elders: S3Object[] = [];
  const isFirstSight = ledger.scopeFrom !== undefined && intake.rememberElders;
  const listed = new Set<string>();
  for (const object of listing.objects) {
    const file = files.get(object.key);
    const inScope = object.modifiedAt >= from;
    // Old objects have told their times already, unless this part of the prefix is new to us.
    const isNews = object.modifiedAt > newestArrivalAt || intake.previouslyListedAt === undefined || (inScope && !file);
    if (isNews && rules.isData(object)) arrivals.push(object.modifiedAt);
    if (file) {
      const updated = relisted(file, object, rules);
      if (updated !== file) files.set(object.key, updated);
      listed.add(object.key);
    } else if (intake.keepOutOfScope || (inScope && rules.isData(object))) strangers.push(object);
    else if (isFirstSight && rules.isData(object)) elders.push(object);
  }

  let unsettled = 0;
  const prefix = ledger.location?.prefix ?? '';
  for (const [identity, file] of files) {
    if (file.fate === 'unverified' || isOpen(file)) unsettled++;
    if (file.goneAt !== undefined || listed.has(identity)) continue;
    if (file.key.startsWith(prefix) && isCovered(listing.covered, file.key)) {
      files.set(identity, { ...file, goneAt: intake.now });
    }
  }

  const room = Math.max(0, intake.maxUnsettled - unsettled);
  if (strangers.length > room) strangers.sort((a, b) => b.modifiedAt - a.modifiedAt);
  const newestElders = elders.sort((a, b) => b.modifiedAt - a.modifiedAt).slice(0, ALWAYS_KEPT);
  for (const object of [...strangers.slice(0, room), ...newestElders]) {
    const { key, size, etag, modifiedAt: arrivedAt } = object;
    const fate = arrivedAt >= from && rules.isData(object) ? 'unverified' : 'out-of-scope';
    // A multipart upload is dated from its start, but has been waiting only since it appeared.
    const fateAt = fate === 'unverified' ? Math.max(arrivedAt, intake.previouslyListedAt ?? 0) : arrivedAt;
    files.set(key, { key, arrivedAt, size, etag, fate, fateAt, listed: true });
  }
  return {
    ledger: withArrivals(revise(ledger, { files: [...files.values()] }), arrivals),
    untracked: Math.max(0, strangers.length - room),
  };
}
