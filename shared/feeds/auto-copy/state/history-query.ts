// What to ask of the load history, and which of its loads are a ledger's.

import type { CheckScope } from '../../interface/check-context.ts';
import type { LoadRow } from '../files/activity.ts';
import { type CompletedLoad, type PlacedLoad, pathRange } from '../files/completed-loads.ts';
import { type LogRequest, type LogSpan, nextRequest } from '../files/coverage.ts';
import { isSettled } from '../files/file.ts';
import { isCutFrom, possibleKeys } from '../jobs/key-encoding.ts';
import { type LoadTarget, mayBeNamed, wentInto } from '../jobs/target.ts';
import type { Recorded } from './record-rows.ts';
import type { WatchedLedger } from './watched-ledgers.ts';

/** The completed loads, in some spans, of the paths from `first` to `last`. */
export interface LoadSearch {
  first: string;
  last: string;
  spans: LogSpan[];
  /** Its loads by hand are wanted too where Redshift does not say which files they took. */
  table?: string;
  onlyWithErrors?: true;
}

export function bucketOfLedger({ ledger, bucket, job }: Recorded): string | undefined {
  return ledger.location?.bucket ?? bucket ?? job.channel?.bucket;
}

/** An audit also shows the rows of files that the archive keeps without them. */
export function historyRequestOf({ policy }: CheckScope, { coverage }: WatchedLedger): LogRequest {
  const request = nextRequest(coverage.history);
  return policy.readsAllFiles ? { ...request, spans: [{ from: 0 }] } : request;
}

/** A check with no stored state asks only about the files in question, and for COPYs that left rows out. */
export function searchesOf(scope: CheckScope, each: Recorded, hasStack: boolean): LoadSearch[] {
  const { ledger, rules } = each;
  const bucket = bucketOfLedger(each);
  const whole = bucket && pathRange([`${bucket}/${ledger.location?.prefix ?? ''}`]);
  if (!whole) return [];
  const { spans } = historyRequestOf(scope, each);
  const table = ledger.table?.name;
  if (scope.policy.outOfScopeKept !== 'none' || hasStack || rules.countsRows) return [{ ...whole, spans, table }];
  const inQuestion = pathRange(ledger.files.flatMap((file) => (isSettled(file, rules) ? [] : `${bucket}/${file.key}`)));
  return [{ ...whole, spans, onlyWithErrors: true }, ...(inQuestion ? [{ ...inQuestion, spans }] : [])];
}

/** The loads that may be of the ledger's files into its table. */
export function loadsUnderPrefix(each: Recorded, loads: CompletedLoad[]): (CompletedLoad & { byLoader: boolean })[] {
  const { ledger, job } = each;
  const root = `${bucketOfLedger(each)}/${ledger.location?.prefix ?? ''}`;
  const isUnder = (path: string) =>
    possibleKeys(path).some((key) => key.startsWith(root)) || isCutFrom(`s3://${path}`, `s3://${root}`);
  const ids = new Set(ledger.loaders.map(({ id }) => id));
  return loads.flatMap((load) => {
    const byLoader = load.jobId !== undefined && ids.has(load.jobId) && load.database === job.database;
    const isOpaque = load.unitemised && load.jobId === undefined;
    return (isOpaque || isUnder(load.path)) && (byLoader || mayBeNamed(ledger.table, load.table))
      ? Object.assign({}, load, { byLoader })
      : [];
  });
}

export function placeLoads(
  each: WatchedLedger,
  loads: ReturnType<typeof loadsUnderPrefix>,
  targets: Map<string, LoadTarget[]> | undefined,
): PlacedLoad[] {
  return loads.flatMap((load) => {
    const isOurs = load.byLoader || wentInto(each.ledger.table, targets?.get(load.queryId) ?? []);
    return isOurs === false ? [] : Object.assign(load, { proven: isOurs === true });
  });
}

export function ownLoadOf({ ledger }: WatchedLedger, loads: LoadRow[]): string | undefined {
  if (!ledger.table || ledger.table.schema !== undefined) return undefined;
  return loads.find(({ jobId, status }) => status === 'completed' && jobId === ledger.loaders.at(-1)?.id)?.queryId;
}
