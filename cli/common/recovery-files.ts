import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../shared/core/errors.ts';
import { isoTime } from '../../shared/core/time.ts';
import { MANIFEST_FOLDER } from '../../shared/feeds/auto-copy/files/completed-loads.ts';
import { copyStatement, isCompleteCopy } from '../../shared/feeds/auto-copy/jobs/copy-statement.ts';
import type { S3Location } from '../../shared/feeds/auto-copy/jobs/job.ts';
import { copyManifest } from '../../shared/feeds/auto-copy/state/recovery.ts';
import type { Recovery } from './recoveries.ts';

export interface WrittenRecovery {
  folder: string;
  /** Missing when no file is known to be missed. It has no `manifestUri` when jobs load the whole bucket. */
  load?: { manifest: string; manifestUri?: string; copy: string; complete: boolean };
}

const NO_PLACE = '<where you put the manifest>';
const LOADABLE = ['missed', 'overwritten', 'unverified', 'acknowledged'] as const;

const isUnder = (uri: string, { bucket, prefix }: S3Location) => uri.startsWith(`s3://${bucket}/${prefix}`);

/**
 * Writes a manifest for each list that has files, and a COPY for the missed ones alone. It overwrites nothing. A job's
 * `earlier` recoveries, counted from 1, each get a folder and a manifest of their own.
 */
export async function writeRecovery(
  recovery: Recovery,
  options: { out?: string; manifestUri?: string; part?: number },
  earlier = 0,
): Promise<WrittenRecovery> {
  const { job, table, bucket, watched, plan, now } = recovery;
  // Among several jobs, two names may differ only in what a file's name cannot hold.
  const own = `${options.part ? `${options.part}-` : ''}${job.name.replace(/[^\w.-]/g, '-')}`;
  const name = `${own}-${isoTime(now).slice(0, 19).replace(/\D/g, '')}`;
  const folder = join(
    options.out ?? `recover-${name}`,
    options.out && options.part ? own : '',
    earlier ? `earlier-${earlier}` : '',
  );
  const isLoadedAsData = (uri: string) => watched.some((location) => isUnder(uri, location));
  const usual = `s3://${bucket}/${MANIFEST_FOLDER}${name}.manifest`;
  const given = options.manifestUri && options.manifestUri + (options.part ? `.job-${options.part}` : '');
  const place = given ?? (isLoadedAsData(usual) ? undefined : usual);
  const manifestUri = place && place + (earlier ? `.${earlier}` : '');
  if (manifestUri && isLoadedAsData(manifestUri)) {
    throw new UsageError("--manifest-uri lies under a job's prefix, where the job would load it as data.");
  }

  const contents = LOADABLE.filter((list) => plan[list].length > 0).map((list): [string, string] => [
    join(folder, `${list}.manifest`),
    copyManifest(bucket, plan[list]),
  ]);
  const [manifest, copy] = [join(folder, 'missed.manifest'), join(folder, 'missed.sql')];
  if (plan.missed.length > 0) contents.push([copy, copyStatement(recovery.copy, table, manifestUri ?? NO_PLACE)]);
  // An earlier run's manifest beside this run's statement would load files twice.
  const existing = [copy, ...LOADABLE.map((list) => join(folder, `${list}.manifest`))].find((path) => existsSync(path));
  if (existing) throw new UsageError(`${existing} exists already. Choose another folder with --out.`);

  try {
    if (contents.length > 0) await mkdir(folder, { recursive: true });
    for (const [path, text] of contents) await writeFile(path, text, { flag: 'wx' });
  } catch (error) {
    throw new UsageError(`Cannot write to ${folder}: ${messageOf(error)}`);
  }
  const complete = manifestUri !== undefined && isCompleteCopy(recovery.copy);
  return { folder, load: plan.missed.length > 0 ? { manifest, manifestUri, copy, complete } : undefined };
}
