import { groupBy } from '../group-by.ts';
import { earliest, type Instant, SECOND_MS } from '../time.ts';
import { type Ledger, revise, type TrackedFile } from './ledger.ts';
import { markLoaded } from './record.ts';
import { isCutFrom, mayBeCut, spellings } from './spelling.ts';

/** A completed COPY of one file, by a job or by hand. Paths are `bucket/key`. */
export interface LoadProof {
  path: string;
  /** What the COPY named as its source, which is not cut as `path` may be. */
  source?: string;
  database: string;
  table: string;
  startedAt: Instant;
  endedAt?: Instant;
  /** Missing for a manual COPY. */
  jobId?: string;
}

/** The paths from `first` to `last`, loaded since a time. */
export interface ProofRange {
  first: string;
  last: string;
  since: Instant;
}

/** Where a job loads from and to. */
export interface LoadPath {
  bucket: string;
  database: string;
  table: string;
  /** Jobs that load elsewhere. The history gives no schema, so their tables can pass for this one. */
  otherJobIds?: string[];
}

/** Sorts after every character that a key is likely to hold, and is one that Redshift accepts. */
const ABOVE_ANY_KEY = '\u{10fffd}';

/** The start of a path that is the same in Redshift's views, whether or not they encode or cut it. */
function surePart(path: string): string {
  return /^[\w./-]{0,240}/.exec(path)?.[0] ?? '';
}

/** One range for all of a job's files, so that the statement's size follows the number of jobs and not of files. */
export function proofRange(bucket: string, files: TrackedFile[]): ProofRange | undefined {
  const stems = files.map((file) => surePart(`${bucket}/${file.key}`));
  const first = stems.toSorted()[0];
  const last = stems
    .map((stem) => stem + ABOVE_ANY_KEY)
    .sort()
    .at(-1);
  const since = earliest(files.map((file) => Math.min(file.arrivedAt, file.fateAt)));
  return first && last && since !== undefined ? { first, last, since: since - SECOND_MS } : undefined;
}

/** Whether a COPY that began at this time loaded the key's present content, after any failure. */
function isLateEnough(proof: LoadProof, file: TrackedFile): boolean {
  const failedAt = file.fate === 'rejected' ? (file.failure?.at ?? file.fateAt) : 0;
  const contentAt = file.fate === 'rejected' ? 0 : file.arrivedAt - SECOND_MS;
  return proof.startedAt >= Math.max(failedAt, contentAt, (file.loaded?.at ?? 0) + 1);
}

/**
 * A name that Redshift cut short may stand for several keys. It vouches for them only when a manual COPY, which has not
 * been credited to another file, loaded at least as many under it. A job's own loads are told apart by its record.
 */
function cutNameProofs(
  ledger: Ledger,
  wanted: TrackedFile[],
  proofs: LoadProof[],
  pathOf: (file: TrackedFile) => string,
) {
  const isUnder = (name: string, path: string) => isCutFrom(`s3://${name}`, `s3://${path}`) || isCutFrom(name, path);
  const cut = proofs.filter(({ jobId, path }) => !jobId && (mayBeCut(`s3://${path}`) || mayBeCut(path)));
  const vouching = [...groupBy(cut, (proof) => proof.path)].flatMap(([name, group]) => {
    const sharing = ledger.files.filter((file) => isUnder(name, pathOf(file)));
    const spare = group.filter(({ startedAt }) => !sharing.some((file) => file.loaded?.at === startedAt));
    return spare.length >= sharing.filter((file) => wanted.includes(file)).length ? spare : [];
  });
  return (path: string) =>
    vouching.filter(
      ({ path: name, source = '' }) => isUnder(name, path) && (!isUnder(name, source) || path.startsWith(source)),
    );
}

/** Settles each of `wanted` that a completed COPY has loaded into the job's table. */
export function applyProofs(ledger: Ledger, wanted: TrackedFile[], proofs: LoadProof[], job: LoadPath): Ledger {
  const ours = proofs.filter(
    (proof) =>
      proof.database === job.database &&
      proof.table.toLowerCase() === job.table.toLowerCase() &&
      !job.otherJobIds?.includes(proof.jobId ?? ''),
  );
  const pathOf = (file: TrackedFile) => `${job.bucket}/${file.key}`;
  const tracked = new Set(ledger.files.map(pathOf));
  const named = ours.flatMap((proof) => {
    const meant = spellings(proof.path).find((path) => tracked.has(path));
    return [meant, proof.source].map((path) => ({ path, proof }));
  });
  const byPath = groupBy(named, ({ path }) => path);
  const underCutName = cutNameProofs(ledger, wanted, ours, pathOf);

  const open = new Set(wanted);
  const files = ledger.files.map((file) => {
    if (!open.has(file)) return file;
    const candidates = byPath.get(pathOf(file))?.map(({ proof }) => proof) ?? underCutName(pathOf(file));
    const proof = candidates.findLast((each) => isLateEnough(each, file));
    if (!proof) return file;
    // A key that was replaced while queued is loaded once, under the record of its earlier content.
    const isOnlyLoad = proof.jobId !== undefined && file.fate === 'overwritten';
    return markLoaded(isOnlyLoad ? { ...file, loaded: undefined } : file, {
      at: proof.startedAt,
      arrivedAt: file.arrivedAt,
      etag: file.etag,
      contentAssumed: true,
    });
  });
  return revise(ledger, { files });
}
