import type { Query } from '../../sandbox/sql/engine.ts';
import type { Row } from '../../sandbox/sql/views.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { isInSpans, limitOf, newestFirst, type Span, sortKeyOf, spansIn } from './conditions.ts';

const JOB_CASE = /WHEN job_path IN \(([^)]*)\) THEN CASE WHEN (.*?) THEN 1 ELSE 0 END/g;

const queuedAt = (row: Row) => Number(row.enqueue_time);
const sortKey = (row: Row) => sortKeyOf(queuedAt(row), row.file_name);

function isNewer(row: Row, than: Row): boolean {
  const gapMs = queuedAt(row) - queuedAt(than);
  return Math.abs(gapMs) >= 1000 ? gapMs > 0 : sortKey(row) > sortKey(than);
}

function spansByJob(query: Query): Map<string | undefined, Span[]> {
  const cases = [...query.sql.matchAll(JOB_CASE)].flatMap(([, names = '', condition = '']) => {
    const spans = spansIn(condition, query);
    return names.split(', ').map((name) => [query.parameters[name.slice(1)], spans] as const);
  });
  return new Map(cases);
}

/** One id's rows that are asked for, and its newest in any case. */
function rowsOfId(rows: [Row, ...Row[]], spansOf: (path: string) => Span[]): Row[] {
  let [newest] = rows;
  const job_path = `${newest.database_name}/${newest.job_name}`;
  const spans = spansOf(job_path);
  const common = { job_path, first_modified: Infinity, first_queued: Infinity };
  const asked = new Set<Row>();
  for (const row of rows) {
    if (isNewer(row, newest)) newest = row;
    if (isInSpans(spans, queuedAt(row), row.file_name)) asked.add(row);
    common.first_modified = Math.min(common.first_modified, Number(row.modification_time));
    common.first_queued = Math.min(common.first_queued, queuedAt(row));
  }
  return [...asked, ...(asked.has(newest) ? [] : [newest])].map((row) => {
    const own = { logged_at: queuedAt(row), sort_key: sortKey(row), asked: +asked.has(row), is_newest: row === newest };
    return Object.assign({}, row, common, own);
  });
}

/** Nothing for a statement about one feed, which only the command line sends. */
export function fileRecord(files: Row[], query: Query): Row[] | undefined {
  const others = /WHEN 1 = ([01]) THEN/.exec(query.sql)?.[1];
  if (!others) return undefined;
  const spans = spansByJob(query);
  const spansOf = (path: string) => spans.get(path) ?? (others === '1' ? [{ from: 0 }] : []);
  const rows = [...groupBy(files, (row) => row.job_id).values()].flatMap((own) => rowsOfId(own, spansOf));
  for (const own of groupBy(rows, (row) => row.job_path).values()) {
    const asked = own.filter((row) => row.asked).sort(newestFirst);
    for (const [index, row] of asked.entries()) row.recency = index + 1;
    for (const row of own) row.asked_rows = asked.length;
  }
  const rank = (row: Row) => (row.is_newest ? 0 : Number(row.recency));
  return rows.sort((a, b) => rank(a) - rank(b)).slice(0, limitOf(query));
}
