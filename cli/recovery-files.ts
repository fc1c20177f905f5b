import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../shared/errors.ts';
import { copyStatement, isCompleteCopy } from '../shared/files/copy-statement.ts';
import { copyManifest, type RecoveryPlan } from '../shared/files/recovery.ts';
import type { JobFacts, S3Location } from '../shared/memory/facts.ts';
import { type Instant, isoTime } from '../shared/time.ts';

export interface Recovery {
  job: JobFacts;
  table?: string;
  location: S3Location;
  plan: RecoveryPlan;
  now: Instant;
}

export interface WrittenRecovery {
  folder: string;
  /** Missing when no file was proven missed. */
  load?: { manifest: string; manifestUri: string; copy: string; complete: boolean };
}

const LOADABLE = ['missed', 'overwritten', 'unverified', 'acknowledged'] as const;

/** A manifest under the job's own prefix would be loaded as data. */
function manifestFolder({ bucket, prefix }: S3Location): string {
  return 'ingest-watch-manifests/'.startsWith(prefix)
    ? 's3://ANOTHER-BUCKET/'
    : `s3://${bucket}/ingest-watch-manifests/`;
}

/** Writes a manifest for each list that has files, and a COPY for the missed ones alone. It overwrites nothing. */
export async function writeRecovery(
  recovery: Recovery,
  options: { out?: string; manifestUri?: string },
): Promise<WrittenRecovery> {
  const { job, table, location, plan, now } = recovery;
  const name = `${job.name.replace(/[^\w.-]/g, '-')}-${isoTime(now).slice(0, 19).replace(/\D/g, '')}`;
  const folder = options.out ?? `recover-${name}`;
  const manifestUri = options.manifestUri ?? `${manifestFolder(location)}${name}.manifest`;
  if (manifestUri.startsWith(`s3://${location.bucket}/${location.prefix}`)) {
    throw new UsageError("--manifest-uri lies under the job's prefix, where the job would load it as data.");
  }

  const contents = LOADABLE.filter((list) => plan[list].length > 0).map((list): [string, string] => [
    join(folder, `${list}.manifest`),
    copyManifest(location.bucket, plan[list]),
  ]);
  const [manifest, copy] = [join(folder, 'missed.manifest'), join(folder, 'missed.sql')];
  if (plan.missed.length > 0) contents.push([copy, copyStatement(job, table, manifestUri)]);
  // An earlier run's manifest beside this run's statement would load files twice.
  const earlier = [copy, ...LOADABLE.map((list) => join(folder, `${list}.manifest`))].find((path) => existsSync(path));
  if (earlier) throw new UsageError(`${earlier} exists already. Choose another folder with --out.`);

  try {
    if (contents.length > 0) await mkdir(folder, { recursive: true });
    for (const [path, text] of contents) await writeFile(path, text, { flag: 'wx' });
  } catch (error) {
    throw new UsageError(`Cannot write to ${folder}: ${messageOf(error)}`);
  }
  const complete = isCompleteCopy(job);
  return { folder, load: plan.missed.length > 0 ? { manifest, manifestUri, copy, complete } : undefined };
}
