import type { SqlSession } from '../../../aws/data-api.ts';
import type { Statement } from '../../../aws/statement.ts';
import { groupBy } from '../../../core/group-by.ts';
import { type Reading, seen } from '../../../core/reading.ts';
import type { LoadRow } from '../files/activity.ts';
import { revise } from '../files/ledger.ts';
import { type LoadTarget, withSchemaOf } from '../jobs/target.ts';
import { ownLoadOf } from '../state/history-query.ts';
import type { WatchedLedger } from '../state/watched-ledgers.ts';
import { loadTargets } from './completed-load-statements.ts';

/** Keeps a statement well within the Data API's 100 KB. */
const IDS_PER_STATEMENT = 4000;

/** Asks about some COPYs, by their query ids. */
export async function readForCopies<Row extends { queryId: string }>(
  session: SqlSession,
  statement: (queryIds: string[]) => Statement<Row>,
  queryIds: string[],
): Promise<Reading<Map<string, Row[]>>> {
  const [ids, asOf] = [[...new Set(queryIds)], session.aws.runtime.now()];
  let rows: Row[] = [];
  for (let start = 0; start < ids.length; start += IDS_PER_STATEMENT) {
    const reading = await session.run(statement(ids.slice(start, start + IDS_PER_STATEMENT)));
    if (reading.state === 'blind') return reading;
    rows = rows.concat(reading.value);
  }
  return seen(
    groupBy(rows, (row) => row.queryId),
    asOf,
  );
}

/** The tables that these COPYs wrote to. A job whose COPY names no schema learns its own on the way. */
export async function readTargets(
  session: SqlSession,
  queryIds: string[],
  watched: WatchedLedger[],
  jobLoads: LoadRow[],
): Promise<{ targets: Reading<Map<string, LoadTarget[]>>; watched: WatchedLedger[] }> {
  const ownLoads = watched.map((each) => (queryIds.length > 0 ? ownLoadOf(each, jobLoads) : undefined));
  const targets = await readForCopies(session, loadTargets, [...queryIds, ...ownLoads.flatMap((id) => id ?? [])]);
  if (targets.state === 'blind') return { targets, watched };
  const learned = watched.map((each, index) => {
    const [{ table }, own] = [each.ledger, targets.value.get(ownLoads[index] ?? '')];
    return table && own ? { ...each, ledger: revise(each.ledger, { table: withSchemaOf(table, own) }) } : each;
  });
  return { targets, watched: learned };
}
