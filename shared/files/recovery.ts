import type { TrackedFile } from './ledger.ts';

export interface RecoveryPlan {
  /** In S3, and proven not to have been loaded. */
  missed: TrackedFile[];
  /** Kept apart, each list for its own reason. */
  overwritten: TrackedFile[];
  unverified: TrackedFile[];
  acknowledged: TrackedFile[];
  queued: TrackedFile[];
  gone: TrackedFile[];
}

/** A rejected file counts as missed: it must be mended under the same key first, or the COPY fails as a whole. */
export function planRecovery(files: TrackedFile[]): RecoveryPlan {
  const plan: RecoveryPlan = { missed: [], overwritten: [], unverified: [], acknowledged: [], queued: [], gone: [] };
  function listOf(file: TrackedFile): keyof RecoveryPlan {
    if (file.goneAt !== undefined) return 'gone';
    if (file.loaded || file.rewritten) return 'overwritten';
    if (file.fate === 'queued') return 'queued';
    const proven = file.fate === 'unseen' || (file.fate === 'rejected' && !file.beyondHistory);
    if (!proven) return 'unverified';
    return file.acknowledged ? 'acknowledged' : 'missed';
  }
  for (const file of files.toSorted((a, b) => a.arrivedAt - b.arrivedAt)) {
    if (file.fate !== 'loaded' && file.fate !== 'out-of-scope') plan[listOf(file)].push(file);
  }
  return plan;
}

/** Columnar formats need each file's length. */
export function copyManifest(bucket: string, files: TrackedFile[]): string {
  const entries = files.map(({ key, size }) => ({
    url: `s3://${bucket}/${key}`,
    mandatory: true,
    ...(size !== undefined && { meta: { content_length: size } }),
  }));
  return `${JSON.stringify({ entries }, null, 2)}\n`;
}
