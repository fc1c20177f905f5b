// Explains rejected files from the load history, and finds those that only it knows of.

import type { LoadFailure } from '../../../aws-text/load-errors.ts';
import { isCutFrom, mayBeCut, possibleKeys } from '../jobs/key-encoding.ts';
import type { FileContext } from './context.ts';
import { change, type TrackedFile, withState } from './file.ts';
import { type Ledger, revise } from './ledger.ts';

/** A failed job load, and the file that it names. */
export type FileFailure = LoadFailure & { uri: string };

export function splitUri(uri: string): { root: string; bucket?: string; key: string } {
  const [, root = '', bucket, key = ''] = /^((?:s3:\/\/)?([^/]+)\/)(.*)$/s.exec(uri) ?? [];
  return { root, bucket, key };
}

/** Whether the source of a load is one of the job's objects, rather than its prefix or a manifest of Redshift's own. */
function isObjectOf({ location }: Ledger, key: string): boolean {
  return location !== undefined && key.startsWith(location.prefix) && key !== location.prefix && !key.endsWith('/');
}

/** Of the files that a cut name may stand for, the one that the record says was rejected, or that has been mended. */
function indexOfCut(files: TrackedFile[], uri: string, root: string): number {
  const fitting = files.filter((file) => isCutFrom(uri, root + file.key));
  const file =
    fitting.findLast((each) => each.state === 'rejected') ?? fitting.findLast((each) => each.loads) ?? fitting[0];
  return file ? files.indexOf(file) : -1;
}

function withFailure(file: TrackedFile, failure: LoadFailure, { now }: FileContext): TrackedFile {
  if ((file.failure?.at ?? 0) >= failure.at || failure.at < (file.undoneAt ?? 0)) return file;
  if (file.state === 'rejected' || file.state === 'unverified') return change(file, { failure });
  // A known load of the file outranks the failure of a batch that it was in, which may have been retried.
  if (file.loads?.some(({ at }) => at >= (file.undoneAt ?? 0)) || file.state === 'out-of-scope') return file;
  return change(withState(file, 'rejected', failure.at, now), { failure, unloadedAt: failure.at });
}

/** Gives back the failures that name no file. */
export function applyFailures(
  ledger: Ledger,
  failures: FileFailure[],
  context: FileContext,
): { ledger: Ledger; untied: FileFailure[] } {
  if (failures.length === 0) return { ledger, untied: [] };
  const files = [...ledger.files];
  const indexOf = new Map(files.map((file, index) => [file.key, index]));
  const untied: FileFailure[] = [];
  for (const each of failures.toSorted((a, b) => a.at - b.at)) {
    const { uri, ...failure } = each;
    const { root, bucket, key } = splitUri(uri);
    const matching = possibleKeys(key).flatMap((candidate) => indexOf.get(candidate) ?? []);
    const index = matching[0] ?? (mayBeCut(uri) ? indexOfCut(files, uri, root) : -1);
    const file = files[index];
    const isElsewhere = !key || bucket !== (ledger.location?.bucket ?? bucket);

    if (file) files[index] = withFailure(file, failure, context);
    else if (isElsewhere || mayBeCut(uri) || (failure.code === undefined && !isObjectOf(ledger, key)))
      untied.push(each);
    else if (context.rules.isData({ key })) {
      indexOf.set(key, files.length);
      files.push(withFailure({ key, arrivedAt: failure.at, state: 'pending', stateAt: failure.at }, failure, context));
    }
  }
  return { ledger: revise(ledger, { files }), untied };
}
