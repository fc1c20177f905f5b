// Reads on in the load history: every completed COPY, by a job or by hand, of a file under a ledger's prefix.
import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import type { Memory } from '../../../check/state.ts';
import { groupBy } from '../../../core/group-by.ts';
import { blindnessOf, known, type Sight, sightOf } from '../../../core/reading.ts';
import { latest } from '../../../core/time.ts';
import { fileContext, type LedgerInHand, limitsOf, type Task } from '../../interface/read-policy.ts';
import type { LoadRow } from '../files/activity.ts';
import { applyCompletedLoads, type CompletedLoad, type PlacedLoad, pathRange } from '../files/completed-loads.ts';
import { advance, type LogRequest, nextRequest } from '../files/coverage.ts';
import { isSettled } from '../files/file.ts';
import { breaksAfter, type HistoryState, keptFrom } from '../files/history-breaks.ts';
import { isCutFrom, spellings } from '../jobs/key-encoding.ts';
import { type LoadTarget, mayBeNamed, wentInto } from '../jobs/target.ts';
import { withRecalled } from './archive.ts';
import { completedLoads, type LoadSearch, skippedRows } from './completed-load-statements.ts';
import type { Recorded } from './record.ts';
import { readForCopies, readTargets } from './targets.ts';

function bucketOf({ ledger, bucket, job }: Recorded): string | undefined {
  return ledger.location?.bucket ?? bucket ?? job.channel?.bucket;
}

/** An audit also shows the rows of files that the archive keeps without them. */
function requestOf({ mode }: Task, { coverage }: LedgerInHand): LogRequest {
  const request = nextRequest(coverage.history);
  return mode === 'audit' ? { ...request, spans: [{ from: 0 }] } : request;
}

/** A check that keeps no memory asks only about the files in question, and for COPYs that left rows out. */
function searchesOf(task: Task, each: Recorded): LoadSearch[] {
  const { ledger, rules } = each;
  const bucket = bucketOf(each);
  const whole = bucket && pathRange([`${bucket}/${ledger.location?.prefix ?? ''}`]);
  if (!whole) return [];
  const { spans } = requestOf(task, each);
  const table = ledger.table?.name;
  if (task.mode !== 'on-demand' || task.shards) return [{ ...whole, spans, table }];
  const inQuestion = pathRange(ledger.files.flatMap((file) => (isSettled(file, rules) ? [] : `${bucket}/${file.key}`)));
  return [{ ...whole, spans, onlyWithErrors: true }, ...(inQuestion ? [{ ...inQuestion, spans }] : [])];
}

/** The loads that may be of the ledger's files into its table. */
function loadsOf(each: Recorded, loads: CompletedLoad[]): (CompletedLoad & { byLoader: boolean })[] {
  const { ledger, job } = each;
  const root = `${bucketOf(each)}/${ledger.location?.prefix ?? ''}`;
  const isUnder = (path: string) =>
    spellings(path).some((key) => key.startsWith(root)) || isCutFrom(`s3://${path}`, `s3://${root}`);
  const ids = new Set(ledger.loaders.map(({ id }) => id));
  return loads.flatMap((load) => {
    const byLoader = load.jobId !== undefined && ids.has(load.jobId) && load.database === job.database;
    const isOpaque = load.unitemised && load.jobId === undefined;
    return (isOpaque || isUnder(load.path)) && (byLoader || mayBeNamed(ledger.table, load.table))
      ? Object.assign({}, load, { byLoader })
      : [];
  });
}

/** The history counts a COPY's errors, and only the error view says in which of its files they were. */
async function countSkippedRows(session: SqlSession, loads: CompletedLoad[]): Promise<void> {
  const withErrors = groupBy(
    loads.filter(({ errors }) => errors > 0),
    (load) => load.queryId,
  );
  const ofBatches = [...withErrors].flatMap(([queryId, [load]]) => (load.files === 1 ? [] : queryId));
  const logged = known(await readForCopies(session, skippedRows, ofBatches));
  for (const [queryId, files] of withErrors) {
    const [first] = files;
    const rows = first.files === 1 ? [{ path: first.path, rows: first.errors }] : (logged?.get(queryId) ?? []);
    const rowsOf = new Map(rows.map((each) => [each.path, each.rows]));
    const isItemised = rows.reduce((sum, each) => sum + each.rows, 0) >= first.errors;
    for (const load of files) load.skippedRows = isItemised ? rowsOf.get(load.path) : undefined;
    if (!isItemised) Object.assign(first, { skippedRows: first.errors, skippedInBatch: true });
  }
}

function place(
  each: LedgerInHand,
  loads: ReturnType<typeof loadsOf>,
  targets: Map<string, LoadTarget[]> | undefined,
): PlacedLoad[] {
  return loads.flatMap((load) => {
    const isOurs = load.byLoader || wentInto(each.ledger.table, targets?.get(load.queryId) ?? []);
    return isOurs === false ? [] : Object.assign(load, { proven: isOurs === true });
  });
}

/** Gives back, with their cursors moved on, the ledgers whose loads could be read. */
export async function readHistory(
  task: Task,
  session: SqlSession,
  memory: Memory,
  inHand: Recorded[],
  { history, jobLoads }: { history: HistoryState; jobLoads: LoadRow[] },
): Promise<{ read: LedgerInHand[]; sight?: Sight }> {
  const searches = inHand.flatMap((each) => searchesOf(task, each));
  const maxRows = limitsOf(task).rowsPerStatement;
  const reading = searches.length > 0 ? await session.run(completedLoads(searches, maxRows)) : undefined;
  if (reading?.state === 'blind') return { read: [], sight: reading };
  const rows = reading?.value ?? [];
  const last = rows.length >= maxRows ? rows.at(-1) : undefined;
  await countSkippedRows(session, rows);

  const byBucket = groupBy(rows, (load) => (load.unitemised ? '' : load.path.slice(0, load.path.indexOf('/'))));
  const found = inHand.map((each) =>
    loadsOf(each, [...(byBucket.get(bucketOf(each) ?? '/') ?? []), ...(byBucket.get('') ?? [])]),
  );
  const byOthers = found.flatMap((loads) => loads.flatMap((load) => (load.byLoader ? [] : load.queryId)));
  const { targets, inHand: learned } = await readTargets(session, byOthers, inHand, jobLoads);
  // A refusal is an answer of a kind, and must not hold up all else. The loads are read again after any other failure.
  if (blindnessOf(targets)?.transient) return { read: [], sight: sightOf(targets) };

  async function take(each: LedgerInHand, index: number): Promise<LedgerInHand> {
    const recorded = inHand[index] as Recorded;
    const bucket = bucketOf(recorded) ?? '';
    const loads = place(each, found[index] ?? [], known(targets));
    const context = fileContext(memory, each, history.asOf);
    const names = loads.map(({ path }) => ({ key: path.slice(bucket.length + 1) }));
    const applied = await withRecalled(task, each, names, context, (held) =>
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
        history: advance(requestOf(task, each), cutAt, history.asOf, keptFrom(history)),
        breaks: breaksAfter(coverage, history, recorded.firstQueuedAt),
        opaqueCopyAt: latest([coverage.opaqueCopyAt, applied.opaqueCopyAt]),
      },
    };
  }
  const read = await pMap(learned, take, { concurrency: 1 });
  return { read, sight: targets.state === 'blind' ? targets : reading && sightOf(reading) };
}
