import type { LoadFailure } from '../memory/facts.ts';
import { DAY_MS, earliest, type Instant, latest } from '../time.ts';
import { withArrivals } from './arrivals.ts';
import { type FileRules, type Ledger, type Load, revise, type TrackedFile, withFate } from './ledger.ts';
import { isNewerContent } from './listing.ts';
import { fileFinder, identityOf, isCutFrom, mayBeCut, spellings } from './spelling.ts';

/** A row of SYS_COPY_JOB_DETAIL. */
export interface RecordRow {
  job: string;
  jobId?: string;
  bucket?: string;
  key: string;
  size?: number;
  etag?: string;
  modifiedAt: Instant;
  queuedAt: Instant;
  /** P pending, I ingested, E error; anything else is unknown. */
  status: string;
  /** 1 for the newest row of its job and status. */
  recency: number;
  /** Of all the job's rows, fetched or not. */
  jobRows: number;
  firstModifiedAt: Instant;
}

/** A failed job load, and the file that it names. */
export type FileFailure = LoadFailure & { uri: string };

/** Redshift keeps seven days. A row younger than this that has disappeared did not age out. */
export const SURELY_KEPT_MS = 6.5 * DAY_MS;

/** Notes that the key's content of `arrivedAt` was loaded, which settles the file unless it has newer content. */
export function markLoaded(file: TrackedFile, load: Load): TrackedFile {
  if (load.at < (file.rolledBack?.at ?? 0)) return file;
  const before = file.loaded;
  const sameContent = before && !isNewerContent({ modifiedAt: load.arrivedAt, etag: load.etag }, before);
  if (before && sameContent && load.at <= before.at) return file;
  const secondContentAt = before && !sameContent ? load.at : before?.secondContentAt;
  const loaded = { ...load, firstAt: before?.firstAt ?? load.at, ...(secondContentAt && { secondContentAt }) };
  if (isNewerContent({ modifiedAt: file.arrivedAt, etag: file.etag }, load)) return { ...file, loaded };
  const { failure: _, foundAt: __, acknowledged: ___, beyondHistory: ____, ...rest } = file;
  return { ...rest, fate: 'loaded', fateAt: load.at, loaded };
}

/** A name that matches only when decoded may be a key of its own, unless it is of the same or of earlier content. */
function isSameFile(file: TrackedFile, row: RecordRow): boolean {
  return file.key === row.key || (Boolean(file.listed) && !isNewerContent(row, file));
}

function applyRow(
  known: TrackedFile | undefined,
  row: RecordRow,
  jobId: string | undefined,
  now: Instant,
): TrackedFile {
  const content = { arrivedAt: row.modifiedAt, size: row.size, etag: row.etag };
  let file: TrackedFile = known ?? { key: row.key, ...content, fate: 'unverified', fateAt: row.modifiedAt };
  if (isNewerContent(row, file)) file = { ...file, ...content };

  if (row.queuedAt < (file.rolledBack?.at ?? 0)) return file;
  if (row.status === 'I') return markLoaded(file, { at: row.queuedAt, arrivedAt: row.modifiedAt, etag: row.etag });
  // The row of a failure stays in the record after a manual COPY has mended it.
  if (file.fate === 'rejected' || (file.loaded && file.loaded.at >= row.queuedAt)) return file;
  if (row.status === 'E') return withFate(file, 'rejected', row.queuedAt, now);
  // The queue of a job that was dropped is never worked off, though its rows stay.
  const abandoned = jobId !== undefined && row.jobId !== undefined && row.jobId !== jobId;
  const fate = row.status === 'P' ? (abandoned ? 'unseen' : 'queued') : 'unreadable';
  if (file.fate === fate || file.fate === 'lost') return file;
  // A file that was already overdue does not start afresh by reaching the queue.
  return file.fate === 'unseen' ? { ...file, fate } : withFate(file, fate, row.queuedAt, now);
}

/** Takes one job's rows of Redshift's record into its ledger. */
export function applyRecord(
  ledger: Ledger,
  rows: RecordRow[],
  rules: FileRules,
  now: Instant,
  historyWiped: boolean,
): Ledger {
  const files = new Map(ledger.files.map((file) => [identityOf(file), file]));
  const find = fileFinder(files);
  const arrivals: Instant[] = [];
  for (const row of rows.toSorted((a, b) => a.queuedAt - b.queuedAt)) {
    const found = find(row);
    const known = found && isSameFile(found, row) ? found : undefined;
    if (!rules.isData({ key: known?.key ?? row.key, size: row.size })) continue;
    if (!known?.listed) arrivals.push(row.modifiedAt);
    if (!known && row.modifiedAt <= (ledger.forgottenThrough ?? 0)) continue;
    const file = applyRow(known, row, ledger.jobId, now);
    files.set(identityOf(known ?? file), file);
  }

  const { lastRecordAt } = ledger;
  const firstRecordAt = earliest(rows.map((row) => row.firstModifiedAt));
  const vanished = (firstRecordAt ?? Infinity) > (lastRecordAt ?? 0);
  const wiped = vanished && (historyWiped || now - (lastRecordAt ?? 0) < SURELY_KEPT_MS);
  const changes = {
    files: [...files.values()],
    lastRecordAt: latest([wiped ? undefined : lastRecordAt, ...rows.map((row) => row.modifiedAt)]),
    wipedAt: wiped ? (firstRecordAt ?? now) : ledger.wipedAt,
  };
  return withArrivals(revise(ledger, changes), arrivals);
}

/** Whether the source of a load is one of the job's objects, rather than its prefix or a manifest of Redshift's own. */
function isObjectOf({ location }: Ledger, key: string): boolean {
  return location !== undefined && key.startsWith(location.prefix) && key !== location.prefix && !key.endsWith('/');
}

/** Of the files that a cut name may stand for, the one that the record says was rejected, or that has been mended. */
function indexOfCut(files: TrackedFile[], uri: string, root: string): number {
  const fitting = files.filter((file) => isCutFrom(uri, root + file.key));
  const file =
    fitting.findLast((each) => each.fate === 'rejected') ?? fitting.findLast((each) => each.loaded) ?? fitting[0];
  return file ? files.indexOf(file) : -1;
}

/** Explains rejected files, and finds those that only the load history knows of. Gives back what names no file. */
export function applyFailures(
  ledger: Ledger,
  failures: FileFailure[],
  rules: FileRules,
  now: Instant,
): { ledger: Ledger; untied: FileFailure[] } {
  const files = [...ledger.files];
  const indexOf = new Map(files.map((file, index) => [file.key, index]));
  const untied: FileFailure[] = [];
  for (const each of failures.toSorted((a, b) => a.at - b.at)) {
    const { uri, ...failure } = each;
    const [, root = '', bucket, key = ''] = /^((?:s3:\/\/)?([^/]+)\/)(.*)$/s.exec(uri) ?? [];
    const spelled = spellings(key).flatMap((spelling) => indexOf.get(spelling) ?? []);
    const index = spelled[0] ?? (mayBeCut(uri) ? indexOfCut(files, uri, root) : -1);
    const file = files[index];

    if (file) {
      // The record's word on a file outranks that of a batch it was in, which may have been tried again.
      const isNews = file.fate === 'rejected' || (!file.loaded && failure.at >= (file.rolledBack?.at ?? 0));
      if (!isNews || (file.failure && file.failure.at >= failure.at)) continue;
      files[index] = { ...(file.fate === 'rejected' ? file : withFate(file, 'rejected', failure.at, now)), failure };
    } else if (
      !key ||
      bucket !== (ledger.location?.bucket ?? bucket) ||
      (failure.code === undefined && !isObjectOf(ledger, key))
    ) {
      untied.push(each);
    } else if (rules.isData({ key }) && failure.at > (ledger.forgottenThrough ?? 0)) {
      indexOf.set(key, files.length);
      files.push({ key, arrivedAt: failure.at, fate: 'rejected', fateAt: failure.at, foundAt: now, failure });
    }
  }
  return { ledger: revise(ledger, { files }), untied };
}
