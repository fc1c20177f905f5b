// Reads on in the load history: every completed COPY, by a job or by hand, of a file under a ledger's prefix.

import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import { groupBy } from '../../../core/group-by.ts';
import { known, type ReadStatus, readFailureOf, readStatusOf } from '../../../core/reading.ts';
import { latest } from '../../../core/time.ts';
import type { CheckContext } from '../../interface/check-context.ts';
import type { LoadRow } from '../files/activity.ts';
import {
  applyCompletedLoads,
  type CompletedLoad,
  shareOutRows,
  shareOutSkippedRows,
} from '../files/completed-loads.ts';
import { advance } from '../files/coverage.ts';
import { breaksAfter, type HistoryState, keptFrom } from '../files/history-breaks.ts';
import { bucketOfLedger, historyRequestOf, loadsUnderPrefix, placeLoads, searchesOf } from '../state/history-query.ts';
import type { Recorded } from '../state/record-rows.ts';
import type { AutoCopyState } from '../state/state.ts';
import { fileContext, type WatchedLedger } from '../state/watched-ledgers.ts';
import { withRecalled } from './archive.ts';
import { completedLoads, skippedRows } from './completed-load-statements.ts';
import { readForCopies, readTargets } from './targets.ts';

/** The history counts a COPY's errors, and only the error view says in which of its files they were. */
async function countSkippedRows(session: SqlSession, loads: CompletedLoad[]): Promise<void> {
  const withErrors = groupBy(
    loads.filter(({ errors }) => errors > 0),
    (load) => load.queryId,
  );
  const ofBatches = [...withErrors].flatMap(([queryId, [load]]) => (load.files === 1 ? [] : queryId));
  const logged = known(await readForCopies(session, skippedRows, ofBatches));
  for (const [queryId, files] of withErrors) shareOutSkippedRows(files, logged?.get(queryId));
}

/** Gives back, with their cursors moved on, the ledgers whose loads could be read. */
export async function readHistory(
  check: CheckContext,
  session: SqlSession,
  state: AutoCopyState,
  watched: Recorded[],
  { history, jobLoads }: { history: HistoryState; jobLoads: LoadRow[] },
): Promise<{ read: WatchedLedger[]; lastRead?: ReadStatus }> {
  const searches = watched.flatMap((each) => searchesOf(check, each, check.shards !== undefined));
  const maxRows = check.limits.rowsPerStatement;
  const reading = searches.length > 0 ? await session.run(completedLoads(searches, maxRows)) : undefined;
  if (reading?.state === 'blind') return { read: [], lastRead: reading };
  const rows = reading?.value ?? [];
  const last = rows.length >= maxRows ? rows.at(-1) : undefined;
  await countSkippedRows(session, rows);
  const batched = rows.filter(({ files = 1 }) => files > 1);
  for (const files of groupBy(batched, (load) => load.queryId).values()) shareOutRows(files);

  const byBucket = groupBy(rows, (load) => (load.unitemised ? '' : load.path.slice(0, load.path.indexOf('/'))));
  const found = watched.map((each) =>
    loadsUnderPrefix(each, [...(byBucket.get(bucketOfLedger(each) ?? '/') ?? []), ...(byBucket.get('') ?? [])]),
  );
  const byOthers = found.flatMap((loads) => loads.flatMap((load) => (load.byLoader ? [] : load.queryId)));
  const { targets, watched: learned } = await readTargets(session, byOthers, watched, jobLoads);
  // A refusal is an answer of a kind, and must not hold up all else. The loads are read again after any other failure.
  if (readFailureOf(targets)?.transient) return { read: [], lastRead: readStatusOf(targets) };

  async function take(each: WatchedLedger, index: number): Promise<WatchedLedger> {
    const recorded = watched[index] as Recorded;
    const bucket = bucketOfLedger(recorded) ?? '';
    const loads = placeLoads(each, found[index] ?? [], known(targets));
    const context = fileContext(state, each, history.asOf);
    const names = loads.map(({ path }) => ({ key: path.slice(bucket.length + 1) }));
    const applied = await withRecalled(check, each, names, context, (held) =>
      applyCompletedLoads(held, loads, bucket, context),
    );
    if ('damaged' in applied) return applied.damaged;
    const { coverage } = each;
    const cutAt = last && { at: last.endedAt, sortKey: last.sortKey };
    return {
      ...each,
      ledger: applied.ledger,
      coverage: {
        ...coverage,
        history: advance(historyRequestOf(check, each), cutAt, history.asOf, keptFrom(history)),
        breaks: breaksAfter(coverage, history, recorded.firstQueuedAt),
        opaqueCopyAt: latest([coverage.opaqueCopyAt, applied.opaqueCopyAt]),
      },
    };
  }
  const read = await pMap(learned, take, { concurrency: 1 });
  return { read, lastRead: targets.state === 'blind' ? targets : reading && readStatusOf(reading) };
}
