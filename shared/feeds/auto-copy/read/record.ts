// Reads on in Redshift's record of files, and takes it into the ledgers.

import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import { groupBy } from '../../../core/group-by.ts';
import { databaseOf } from '../../../core/job-name.ts';
import { known } from '../../../core/reading.ts';
import { earliest } from '../../../core/time.ts';
import type { CheckContext } from '../../interface/check-context.ts';
import type { LoadRow } from '../files/activity.ts';
import { applyRecord, type RecordRow } from '../files/record.ts';
import { adoptPredecessors, possiblePredecessors } from '../state/predecessors.ts';
import { askedTooLittle, jobNamesOf } from '../state/record-query.ts';
import {
  liveJobIdOf,
  ownRows,
  type RecordAnswers,
  type Recorded,
  visibilityOf,
  withRecordRead,
} from '../state/record-rows.ts';
import { Room } from '../state/room.ts';
import type { AutoCopyState } from '../state/state.ts';
import { fileContext, type WatchedLedger, watchedLedgers } from '../state/watched-ledgers.ts';
import { withRecalled } from './archive.ts';
import { fileRecord } from './job-statements.ts';
import { readTargets } from './targets.ts';

/** Asks again for the jobs that this look has shown to need more than was asked. Those that fail are left out. */
async function askAgain(
  check: CheckContext,
  session: SqlSession,
  watched: WatchedLedger[],
  { query, asOf }: RecordAnswers,
  rows: RecordRow[],
) {
  const byName = new Map<string, RecordRow[] | undefined>(groupBy(rows, (row) => row.job));
  const short = askedTooLittle(watched, query, byName, asOf);
  for (const [database, spans] of groupBy(short, ([name]) => databaseOf(name))) {
    const again = fileRecord({
      spans: new Map(spans),
      others: 'none',
      maxRows: check.limits.rowsPerStatement + query.maxRows,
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

async function withPredecessors(
  session: SqlSession,
  state: AutoCopyState,
  watched: WatchedLedger[],
  rows: RecordRow[],
  loads: LoadRow[],
): Promise<WatchedLedger[]> {
  const candidates = possiblePredecessors(state, watched, rows, loads);
  if (candidates.length === 0) return watched;
  const read = await readTargets(
    session,
    candidates.flatMap(({ queryId }) => queryId ?? []),
    watched,
    loads,
  );
  return read.watched.map((each) => adoptPredecessors(each, candidates, known(read.targets)));
}

export async function readRecord(
  check: CheckContext,
  session: SqlSession,
  state: AutoCopyState,
  answers: RecordAnswers,
): Promise<Recorded[]> {
  const { record, asOf, loads } = answers;
  const all = known(record) ?? [];
  const watched = await withPredecessors(session, state, watchedLedgers(check, state), all, loads);
  const byName = await askAgain(check, session, watched, answers, all);

  // The record has a room of its own on top, or files that wait for it could take up all that its rows need.
  const room = new Room(watched, 2 * check.limits.openFiles);

  async function take(each: WatchedLedger): Promise<Recorded> {
    const named = jobNamesOf(each).map((name) => (byName.has(name) ? byName.get(name) : []));
    const rows = ownRows(
      each,
      named.flatMap((some) => some ?? []),
    );
    const { isSeen, isHidden } = visibilityOf(each, named, state, answers);
    if (!isSeen) return { ...each, isSeen, isHidden };

    const context = fileContext(state, each, asOf);
    const liveJobId = liveJobIdOf(each, rows);
    const recording = {
      ...context,
      liveJobId,
      previouslyReadAt: each.coverage.record?.readAt,
      room: room.leftFor(each),
    };
    const applied = await withRecalled(check, each, rows, context, (held) => applyRecord(held, rows, recording));
    if ('damaged' in applied) return { ...applied.damaged, isSeen: false, isHidden };

    const next = withRecordRead(each, applied, { named, rows }, answers);
    const firstQueuedAt = earliest(rows.map((row) => row.firstQueuedAt));
    return { ...room.note(next), isSeen, isHidden, bucket: rows[0]?.bucket, firstQueuedAt };
  }
  return pMap(watched, take, { concurrency: 1 });
}
