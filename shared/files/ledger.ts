import type { LoadFailure, S3Location } from '../memory/facts.ts';
import type { Sight } from '../reading.ts';
import type { Deadline } from '../rhythm/learned.ts';
import type { Instant } from '../time.ts';

export type Fate =
  /** It arrived, and no SQL has yet said what became of it. */
  | 'unverified'
  /** Redshift's record of its time is gone or out of reach, so no SQL will say. */
  | 'unknown'
  /** It should have been loaded, and Redshift gives it an unexplained status, or has no history of its time. */
  | 'unreadable'
  | 'unseen'
  | 'queued'
  | 'rejected'
  | 'lost'
  | 'overwritten'
  | 'loaded'
  | 'out-of-scope';

export interface Load {
  at: Instant;
  arrivedAt: Instant;
  etag?: string;
  /** The load history names no content, so that is taken to be the newest that was known at the time. */
  contentAssumed?: true;
}

export interface TrackedFile {
  key: string;
  /** These three describe the key's newest content. */
  arrivedAt: Instant;
  size?: number;
  etag?: string;
  fate: Fate;
  /** When that fate began, as far as is known. */
  fateAt: Instant;
  /** The time of the check that found it, which an acknowledgement is held against. */
  foundAt?: Instant;
  /** Whether a listing has shown it. Until then `key` is Redshift's spelling. */
  listed?: true;
  /** When a listing first lacked it. */
  goneAt?: Instant;
  /** The content that was last loaded, and the first and latest times that the key was. */
  loaded?: Load & { firstAt: Instant; secondContentAt?: Instant };
  /** A restore that began at `at` left the table without it. `loadedAt` is the load that was undone, if on record. */
  rolledBack?: { at: Instant; loadedAt?: Instant };
  failure?: LoadFailure;
  /** It failed before the load history begins, so a COPY by hand since then cannot be ruled out. */
  beyondHistory?: true;
  /** The key had earlier content, of which it is not known whether it was loaded. */
  rewritten?: true;
  acknowledged?: true;
}

/** What became of each file of one job. */
export interface Ledger {
  job: string;
  location?: S3Location;
  /** Where scope starts without `since:`: the job's earliest record, else our first sight of it. */
  scopeFrom?: Instant;
  files: TrackedFile[];
  /** The archive of its older settled files, by their names in the `ShardStore`. */
  shards?: { name: string }[];
  /** Settled files up to this time have been dropped, to bound the ledger. Nothing is known of them now. */
  forgottenThrough?: Instant;
  /** Files up to this time had to be dropped before a sweep had listed the whole prefix. */
  unsweptThrough?: Instant;
  /** The job whose queue the queued files are in. */
  jobId?: string;
  /** The newest row seen in Redshift's record, whose early disappearance shows a wipe. */
  lastRecordAt?: Instant;
  /** Redshift's record was lost at some time before this. */
  wipedAt?: Instant;
  arrivals: Instant[];
  learned?: Deadline;
}

/** Kept apart from the ledger, since it changes on every check. */
export interface ListingProgress {
  job: string;
  sight: Sight;
  /** Whether the latest listing took in the whole prefix. */
  whole: boolean;
  objects: number;
  /** Objects in scope that did not fit the ledger. */
  untracked: number;
  sweepAfter?: string;
  /** When the sweep under way began, and when the last that reached the end had begun. */
  sweepStartedAt?: Instant;
  sweptAsOf?: Instant;
}

/** What the configuration says of a job's files. */
export interface FileRules {
  since?: Instant;
  stallMs: number;
  manual: boolean;
  isData(file: { key: string; size?: number }): boolean;
}

const OPEN: Fate[] = ['unreadable', 'unseen', 'queued', 'rejected', 'lost', 'overwritten'];

/** Whether it still waits for a COPY or an acknowledgement. */
export function isOpen(file: TrackedFile): boolean {
  // Nearly every file is loaded, and each check asks this of all of them several times.
  return file.fate !== 'loaded' && !file.acknowledged && OPEN.includes(file.fate);
}

export function openFiles(ledger: Ledger | undefined, ...fates: Fate[]): TrackedFile[] {
  const files = ledger?.files.filter((file) => !file.acknowledged && fates.includes(file.fate)) ?? [];
  return files.sort((a, b) => a.fateAt - b.fateAt);
}

export function scopeStart(ledger: Ledger, rules: FileRules): Instant | undefined {
  return rules.since ?? ledger.scopeFrom;
}

export function withFate(file: TrackedFile, fate: Fate, fateAt: Instant, now: Instant): TrackedFile {
  const { failure: _, acknowledged, foundAt: __, ...rest } = file;
  // Accepting a waiting file covers its leaving S3 too.
  return { ...rest, fate, fateAt, foundAt: now, ...(acknowledged && fate === 'lost' && { acknowledged }) };
}

/** V8 gives each object made by `{ ...file, more }` a hidden class of its own, which makes every pass over them slow. */
function compacted(files: TrackedFile[], before: TrackedFile[]): TrackedFile[] {
  return files.map((file, at) => {
    if (file === before[at]) return file;
    return Object.assign({}, file, file.loaded && { loaded: Object.assign({}, file.loaded) });
  });
}

/** Gives the ledger itself when nothing differs, so that it is not stored again. */
export function revise(ledger: Ledger, changes: Partial<Ledger>): Ledger {
  const { files = ledger.files } = changes;
  const sameFiles = files.length === ledger.files.length && files.every((file, at) => file === ledger.files[at]);
  const next = { ...ledger, ...changes, files: sameFiles ? ledger.files : compacted(files, ledger.files) };
  return (Object.keys(next) as (keyof Ledger)[]).every((key) => next[key] === ledger[key]) ? ledger : next;
}
