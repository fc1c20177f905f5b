import { type FileRules, type Ledger, revise, type TrackedFile } from '../files/ledger.ts';
import type { LoadPath, LoadProof } from '../files/proofs.ts';
import { markLoaded, type RecordRow } from '../files/record.ts';
import { mayBeCut, spellings } from '../files/spelling.ts';
import { groupBy } from '../group-by.ts';
import type { Memory } from '../memory/memory.ts';
import { isWhole } from '../reading.ts';
import { earliest, HOUR_MS, type Instant, latest, SECOND_MS } from '../time.ts';
import type { FormerJob, Rewind } from './restore.ts';

interface HistoryScope extends Rewind {
  path: LoadPath;
  rules: FileRules;
  /** The starts of all known restores, after each of which a job may load a file again. */
  restoreStarts: Instant[];
  /** Set if the ledger holds every object under the prefix, so that any other key is gone. */
  listedWholeAt?: Instant;
}

/** Of the completed loads into a job's table, those of files under its prefix, oldest first. */
export function loadsOfJob(proofs: LoadProof[], ledger: Ledger, bucket: string): LoadProof[] {
  const root = `${bucket}/${ledger.location?.prefix ?? ''}`;
  return proofs
    .filter((proof) => spellings(proof.path).some((path) => path.startsWith(root) && path !== root))
    .sort((a, b) => a.startedAt - b.startedAt);
}

/** A load is in a snapshot only if it had committed by then. */
function effectiveAt({ startedAt, endedAt = startedAt }: LoadProof, scope: Rewind): Instant {
  return startedAt < scope.startedAt ? Math.min(endedAt, scope.startedAt - 1) : startedAt;
}

function withLoads(file: TrackedFile, loads: LoadProof[], scope: HistoryScope): TrackedFile {
  const notBefore = file.fate === 'rejected' ? (file.failure?.at ?? file.fateAt) : file.arrivedAt - SECOND_MS;
  const { arrivedAt, etag } = file;
  const own = loads.filter((load) => load.startedAt >= notBefore);
  const marked = own.reduce((each, load) => markLoaded(each, { at: effectiveAt(load, scope), arrivedAt, etag }), file);

  // The job's record tells when a file was queued. When it was loaded may lie on the other side of the snapshot.
  const [first] = own;
  const { loaded } = marked;
  if (!first || !loaded || marked.rolledBack || loaded.arrivedAt < arrivedAt - SECOND_MS) return marked;
  const firstAt = effectiveAt(first, scope);
  const isRepeat = !first.jobId || scope.restoreStarts.some((at) => loaded.firstAt < at && at <= firstAt);
  const keep = firstAt === loaded.firstAt || (firstAt > loaded.firstAt && (isRepeat || loaded.secondContentAt));
  return keep ? marked : { ...marked, loaded: { ...loaded, firstAt } };
}

/** Takes in what the load history says of a job's files, some of which its own record may no longer show. */
export function applyHistory(ledger: Ledger, loads: LoadProof[], scope: HistoryScope): Ledger {
  const root = `${scope.path.bucket}/`;
  const known = new Set(ledger.files.map((file) => file.key));
  const keyOf = ({ path, source = '' }: LoadProof) => {
    const keys = [...spellings(path), source].map((each) => each.slice(root.length));
    return keys.find((key) => known.has(key)) ?? (mayBeCut(`s3://${path}`) ? undefined : path.slice(root.length));
  };
  const byKey = groupBy(loads, keyOf);

  const from = Math.max(scope.snapshotAt, (ledger.forgottenThrough ?? 0) + HOUR_MS);
  const strangers = [...byKey].flatMap(([key, [first]]): TrackedFile[] => {
    const at = first.startedAt;
    const undone = effectiveAt(first, scope) > from && at < scope.startedAt;
    if (key === undefined || known.has(key) || !undone || !scope.rules.isData({ key })) return [];
    return [{ key, arrivedAt: at, fate: 'unverified', fateAt: at, goneAt: scope.listedWholeAt }];
  });
  const files = [...ledger.files, ...strangers].map((file) => {
    const own = byKey.get(file.key);
    return own ? withLoads(file, own, scope) : file;
  });
  return revise(ledger, { files });
}

export function formerJobsIn(record: RecordRow[], jobs: Memory['jobs']): FormerJob[] {
  if (!isWhole(jobs.sight)) return [];
  const defined = new Set(jobs.versions.map((job) => job.name));
  return [...groupBy(record, (row) => row.job)]
    .filter(([name]) => !defined.has(name))
    .map(([name, rows]) => ({
      name,
      bucket: rows[0].bucket,
      firstFileAt: earliest(rows.map((row) => row.queuedAt)) ?? 0,
      lastFileAt: latest(rows.map((row) => row.queuedAt)) ?? 0,
    }));
}
