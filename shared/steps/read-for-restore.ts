import { tableOf } from '../files/copy-text.ts';
import { type LoadProof, proofRange } from '../files/proofs.ts';
import { SURELY_KEPT_MS } from '../files/record.ts';
import { groupBy } from '../group-by.ts';
import { present } from '../memory/dated.ts';
import type { Memory } from '../memory/memory.ts';
import { loadProofs, runningManualLoads } from '../observe/sql/load-statements.ts';
import { tableGroups } from '../observe/sql/replica-statements.ts';
import type { SqlSession } from '../observe/sql/session.ts';
import { mergeExamples } from '../observe/sql/table-rows.ts';
import { known, type Sight, sightOf } from '../reading.ts';
import { applyHistory, loadsOfJob } from '../restore/history.ts';
import { type Restore, type RestoreLook, type Rewind, rewindsOf } from '../restore/restore.ts';
import { HOUR_MS, type Instant } from '../time.ts';
import { openSession } from './sql-look.ts';
import { type JobInHand, jobsToCheck, LIMITS, type Task, withLedgers } from './task.ts';

/** A COPY that began this long before the snapshot may have committed after it. */
const LOAD_MARGIN_MS = HOUR_MS;

function loadPathOf(memory: Memory, { job, ledger }: JobInHand) {
  const bucket = ledger.location?.bucket ?? job.channel?.bucket;
  const table =
    known(memory.sql?.activity)?.find((each) => each.job === job.name)?.table ?? tableOf(job.target ?? '')?.name;
  return bucket && table ? { bucket, table, database: job.database } : undefined;
}

/** An audit may have no memory of how the files that an earlier restore undid were loaded again. */
function historyNeededFrom({ mode }: Task, memory: Memory, rewind: Rewind, now: Instant): Instant {
  const recent = rewindsOf(memory.restores).filter(({ startedAt }) => now - startedAt < SURELY_KEPT_MS);
  const rewinds = mode === 'audit' ? [rewind, ...recent] : [rewind];
  return Math.min(...rewinds.map(({ snapshotAt }) => snapshotAt)) - LOAD_MARGIN_MS;
}

async function readHistory(task: Task, session: SqlSession, memory: Memory, rewind: Rewind) {
  const asOf = memory.sql?.asOf ?? task.probe.runtime.now();
  const jobs = jobsToCheck(task, memory).flatMap((each) => {
    const path = loadPathOf(memory, each);
    return path ? [{ ...each, path }] : [];
  });
  const since = historyNeededFrom(task, memory, rewind, asOf);
  const ranges = jobs.flatMap(({ path, ledger }) => {
    const anyKey = { key: ledger.location?.prefix ?? '', arrivedAt: since, fate: 'unknown', fateAt: since } as const;
    return proofRange(path.bucket, [anyKey]) ?? [];
  });
  const maxRows = LIMITS[task.mode].recordRows;
  // Asked first, so that a COPY which ends in between is seen one way or the other.
  const running = task.mode === 'audit' && ranges.length > 0 ? await session.run(runningManualLoads) : undefined;
  const proofs = ranges.length > 0 ? await session.run(loadProofs(ranges, maxRows)) : undefined;
  const rows = known(proofs) ?? [];
  const gap = {
    cause: `SYS_LOAD_DETAIL has over ${maxRows} loads since the snapshot, and not all were read.`,
    cure: '`restore verify` and `files` read further than a scheduled check.',
  };
  const cut: Sight | undefined = rows.length >= maxRows ? { state: 'seen', asOf, gap } : undefined;

  const tableKey = ({ database, table = '' }: { database?: string; table?: string }) =>
    `${database}/${table.toLowerCase()}`;
  const byTable = groupBy(rows, tableKey);
  // A COPY that the restore cut off may read as running for good.
  const busyTables = new Set(
    known(running)
      ?.filter(({ startedAt = 0 }) => startedAt >= rewind.startedAt)
      .map(tableKey),
  );
  const restoreStarts = memory.restores?.map((each) => each.startedAt) ?? [];
  const read = jobs.map((each) => {
    const { job, ledger, path, rules } = each;
    const listing = memory.listings.find((progress) => progress.job === job.name);
    const listedWholeAt = task.mode === 'audit' && listing?.whole && listing.untracked === 0 ? asOf : undefined;
    // The history names no schema, so another job's load into a table of the same name is told apart by its job.
    const others = present(memory.jobs).filter((other) => other.name !== job.name && other.target !== job.target);
    const otherIds = new Set(others.flatMap(({ id }) => id ?? []));
    const intoTable = (byTable.get(tableKey(path)) ?? []).filter(({ jobId = '' }) => !otherIds.has(jobId));
    const loads = loadsOfJob(intoTable, ledger, path.bucket);
    const scope = { ...rewind, path, rules, restoreStarts, listedWholeAt };
    return { ...each, ledger: applyHistory(ledger, loads, scope), loads };
  });
  const jobsWith = (test: (load: LoadProof) => boolean) =>
    read.filter(({ loads }) => loads.some(test)).map(({ job }) => job.name);
  return {
    memory: withLedgers(memory, read),
    history: cut ?? sightOf(proofs ?? { state: 'seen', asOf }),
    jobsInHistory: jobsWith((load) => load.jobId !== undefined),
    jobsInSpan: jobsWith(({ startedAt }) => startedAt > rewind.snapshotAt && startedAt < rewind.startedAt),
    jobsLoadedByHand: jobs.filter(({ path }) => busyTables.has(tableKey(path))).map(({ job }) => job.name),
  };
}

/** The two statements that a restore adds to a look: every load since the snapshot, and each table's last sync. */
export async function readForRestore(
  task: Task,
  before: Memory,
  { snapshot, startedAt }: Pick<Restore, 'snapshot' | 'startedAt'>,
): Promise<{ memory: Memory; look: RestoreLook }> {
  const session = openSession(task, before);
  const [loads, tables] = await Promise.all([
    snapshot && readHistory(task, session, before, { snapshotAt: snapshot.at, startedAt }),
    present(before.replicas).length > 0 ? session.run(tableGroups(task.settings.replicas, startedAt)) : undefined,
  ]);
  const { memory = before, history, jobsInHistory = [], jobsInSpan = [], jobsLoadedByHand } = loads ?? {};
  const look = {
    history,
    jobsInHistory,
    jobsInSpan,
    jobsLoadedByHand,
    tables: tables?.state === 'seen' ? { ...tables, value: mergeExamples(tables.value) } : tables,
  };
  return { memory, look };
}
