// Reads on in Redshift's record of files, and takes it into the ledgers.

import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import type { Memory, SqlMemory } from '../../../check/state.ts';
import { groupBy } from '../../../core/group-by.ts';
import { databaseOf, isJobNamed } from '../../../core/job-name.ts';
import { isWhole, known, type Reading } from '../../../core/reading.ts';
import { earliest, type Instant } from '../../../core/time.ts';
import { fileContext, type LedgerInHand, ledgersInHand, limitsOf, type Task } from '../../interface/read-policy.ts';
import type { LoadRow } from '../files/activity.ts';
import { advance, type LogRequest, type LogSpan, nextRequest, SURELY_KEPT_MS, withAgedOut } from '../files/coverage.ts';
import { type Ledger, revise } from '../files/ledger.ts';
import { wholeSecond } from '../files/loads.ts';
import { applyRecord, cutOfRecord, type RecordRow } from '../files/record.ts';
import { isRecordHidden } from '../state/cross-checks.ts';
import { adoptPredecessors, loaderKey } from '../state/predecessors.ts';
import { Room } from '../state/room.ts';
import { withRecalled } from './archive.ts';
import { fileRecord, type RecordQuery } from './job-statements.ts';

export interface RecordAnswers {
  asOf: Instant;
  user: SqlMemory['user'];
  query: RecordQuery;
  record: Reading<RecordRow[]>;
  loads: LoadRow[];
  /** From when on a row would not have aged out. */
  keptFrom: Instant;
}

/** A ledger after its rows of the record. */
export interface Recorded extends LedgerInHand {
  /** Whether a file's absence from the record means anything. */
  isSeen: boolean;
  isHidden: boolean;
  bucket?: string;
  firstQueuedAt?: Instant;
}

function namesOf({ ledger, job }: LedgerInHand): string[] {
  return [
    ...new Set([...ledger.loaders.map(({ name }) => name), ...(ledger.closedAt === undefined ? [job.name] : [])]),
  ];
}

/** A row keeps its place in the record when its status changes, so those of waiting files are read again. */
function requestOf({ ledger, coverage }: LedgerInHand, asOf: Instant): LogRequest {
  const waiting = ledger.files.filter(({ state, was }) => state === 'queued' || was?.includes('queued'));
  const queuedFrom = earliest(waiting.map(({ stateAt, unloadedAt = stateAt }) => Math.min(stateAt, unloadedAt)));
  return nextRequest(coverage.record, queuedFrom && Math.max(queuedFrom, asOf - SURELY_KEPT_MS));
}

function spansByName(inHand: LedgerInHand[], asOf: Instant): Map<string, LogSpan[]> {
  const wanted = inHand.flatMap((each) => namesOf(each).map((name) => ({ name, spans: requestOf(each, asOf).spans })));
  return new Map(
    [...groupBy(wanted, ({ name }) => name)].map(([name, own]) => [name, own.flatMap(({ spans }) => spans)]),
  );
}

/** Nothing is asked of jobs that are known and not followed, and all of those that are not known. */
export function recordQuery(task: Task, memory: Memory, asOf: Instant): RecordQuery {
  const { onlyFeed } = task;
  const unfollowed = [
    ...memory.ledgers.map(({ job }) => job),
    ...(memory.sql?.formerJobs ?? []).map(({ name }) => name),
  ];
  const spans = new Map([
    ...unfollowed.map((name): [string, LogSpan[]] => [name, []]),
    ...spansByName(ledgersInHand(task, memory), asOf),
  ]);
  const others = onlyFeed === undefined ? 'all' : { named: onlyFeed };
  // Each job's newest row comes on top, and one row more than that lets every look get further.
  return { spans, others, maxRows: limitsOf(task).rowsPerStatement + 2 * spans.size };
}

function wasAsked({ spans, others }: RecordQuery, name: string, wanted: LogSpan[], firstQueuedAt: Instant): boolean {
  const isOther = others === 'all' || (others !== 'none' && isJobNamed(name, others.named));
  const asked = spans.get(name) ?? (isOther ? [{ from: 0 }] : []);
  return wanted.every(({ from, through }) =>
    asked.some((each) => each.from <= Math.max(from, firstQueuedAt) && (!each.through || each.through === through)),
  );
}

/** Asks again for the jobs that this look has shown to need more than was asked. Those that fail are left out. */
async function askAgain(
  task: Task,
  session: SqlSession,
  inHand: LedgerInHand[],
  { query, asOf }: RecordAnswers,
  rows: RecordRow[],
) {
  const byName = new Map<string, RecordRow[] | undefined>(groupBy(rows, (row) => row.job));
  const short = [...spansByName(inHand, asOf)].filter(([name, wanted]) => {
    const firstQueuedAt = earliest(byName.get(name)?.map((row) => row.firstQueuedAt) ?? []);
    return firstQueuedAt !== undefined && !wasAsked(query, name, wanted, firstQueuedAt);
  });
  for (const [database, spans] of groupBy(short, ([name]) => databaseOf(name))) {
    const again = fileRecord({
      spans: new Map(spans),
      others: 'none',
      maxRows: limitsOf(task).rowsPerStatement + query.maxRows,
    });
    const more = known(await session.run(again, database));
    for (const [name] of spans)
      byName.set(
        name,
        more?.filter((row) => row.job === name),
      );
  }
  return byName;
}

function ownRows({ ledger, job }: LedgerInHand, rows: RecordRow[]): RecordRow[] {
  const loaders = new Set(ledger.loaders.map(({ name, id }) => loaderKey(name, id)));
  // A job that is seen only by its channel has no id.
  const isOwn = (row: RecordRow) => loaders.has(loaderKey(row.job, row.jobId)) || (!job.id && row.job === job.name);
  const prefix = ledger.closedAt === undefined ? '' : (ledger.location?.prefix ?? '');
  const isUnder = ({ key }: RecordRow) => key.startsWith(prefix) || /[%+]/.test(key);
  return rows
    .filter((row) => isOwn(row) && isUnder(row))
    .sort((a, b) => b.queuedAt - a.queuedAt || (a.sortKey < b.sortKey ? 1 : -1));
}

/** Redshift does not say when a job was created, but it was no later than this. */
function withFirstRecord(loaders: Ledger['loaders'], rows: RecordRow[]): Ledger['loaders'] {
  const last = loaders.at(-1);
  const firstQueuedAt = last?.firstQueuedAt ? undefined : rows.find(({ jobId }) => jobId === last?.id)?.firstQueuedAt;
  return last && firstQueuedAt ? [...loaders.slice(0, -1), { ...last, firstQueuedAt }] : loaders;
}

export async function readRecord(
  task: Task,
  session: SqlSession,
  memory: Memory,
  answers: RecordAnswers,
): Promise<Recorded[]> {
  const { record, asOf, loads } = answers;
  const all = known(record) ?? [];
  const inHand = await adoptPredecessors(session, memory, ledgersInHand(task, memory), all, loads);
  const byName = await askAgain(task, session, inHand, answers, all);
  const loadsOf = groupBy(loads, (load) => load.jobId);
  const listedAt = memory.jobs.sight?.state === 'seen' ? memory.jobs.sight.asOf : Infinity;
  // The record has a room of its own on top, or files that wait for it could take up all that its rows need.
  const room = new Room(inHand, 2 * limitsOf(task).openFiles);

  async function take(each: LedgerInHand): Promise<Recorded> {
    const { ledger, coverage, job } = each;
    const named = namesOf(each).map((name) => (byName.has(name) ? byName.get(name) : []));
    const rows = ownRows(
      each,
      named.flatMap((some) => some ?? []),
    );
    const ownLoads = ledger.loaders.flatMap(({ id }) => loadsOf.get(id) ?? []);
    // Seeing the files of any job shows that the view is open to this user.
    const user = all.length > 0 ? undefined : answers.user;
    const hasRows = named.some((some) => some?.length);
    const isHidden =
      record.state === 'seen' && !hasRows && isRecordHidden(ledger, ownLoads, user, asOf, memory.restores);
    const isJobSeen = job.goneAt === undefined ? job.lastSeenAt >= listedAt : isWhole(memory.jobs.sight);
    const isSeen = !named.includes(undefined) && (hasRows || (isWhole(record) && !isHidden && isJobSeen));
    if (!isSeen) return { ...each, isSeen, isHidden };

    const context = fileContext(memory, each, asOf);
    const isLive = job.goneAt === undefined && ledger.closedAt === undefined;
    const liveJobId = isLive ? (job.id ?? rows[0]?.jobId) : undefined;
    const recording = { ...context, liveJobId, previouslyReadAt: coverage.record?.readAt, room: room.leftFor(each) };
    const applied = await withRecalled(task, each, rows, context, (held) => applyRecord(held, rows, recording));
    if ('damaged' in applied) return { ...applied.damaged, isSeen: false, isHidden };

    const cuts = [applied.cutAt, ...named.map((some) => cutOfRecord(some ?? []))].flatMap((cut) => cut ?? []);
    const [cutAt] = cuts.sort((a, b) => b.at - a.at || (a.sortKey < b.sortKey ? 1 : -1));
    // Redshift documents no creation time for a job, so its earliest record stands in, or failing that our first sight.
    const scopeFrom = ledger.scopeFrom ?? wholeSecond(earliest(rows.map((row) => row.firstModifiedAt)) ?? asOf);
    const next = {
      ...each,
      ledger: revise(applied.ledger, { scopeFrom, loaders: withFirstRecord(ledger.loaders, rows) }),
      coverage: {
        ...coverage,
        record: advance(requestOf(each, asOf), cutAt, asOf, answers.keptFrom),
        breaks: withAgedOut(coverage.breaks, coverage.record, answers.keptFrom),
        unlistedKeys: applied.unlistedKeys || undefined,
      },
    };
    const firstQueuedAt = earliest(rows.map((row) => row.firstQueuedAt));
    return { ...room.note(next), isSeen, isHidden, bucket: rows[0]?.bucket, firstQueuedAt };
  }
  return pMap(inHand, take, { concurrency: 1 });
}
