import type { Query } from '../../sandbox/sql/engine.ts';
import type { Row } from '../../sandbox/sql/views.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { earliest, latest, MINUTE_MS } from '../../shared/core/time.ts';
import { limitOf, parseTime } from './conditions.ts';

const startOf = (load: Row) => Number(load.start_time);

/** Each row's place among those of its group, newest first, from 1. With `dense`, rows of one time share a place. */
function withRecency(loads: Row[], groupOf: (load: Row) => unknown, dense = false): Row[] {
  return [...groupBy(loads, groupOf).values()].flatMap((own) => {
    const starts = [...new Set(own.map(startOf))].sort((a, b) => b - a);
    return own
      .sort((a, b) => startOf(b) - startOf(a))
      .map((load, index) =>
        Object.assign({ load_id: load.query_id, recency: 1 + (dense ? starts.indexOf(startOf(load)) : index) }, load),
      );
  });
}

function limited(rows: Row[], query: Query): Row[] {
  return rows.sort((a, b) => Number(a.recency) - Number(b.recency)).slice(0, limitOf(query));
}

export function jobLoads(loads: Row[], query: Query): Row[] {
  const newest = new Map<Row[string], Row>();
  const others: Row[] = [];
  for (const load of loads.filter((each) => each.copy_job_id)) {
    if (load.status !== 'completed') others.push(load);
    else if (startOf(load) >= startOf(newest.get(load.copy_job_id) ?? load)) newest.set(load.copy_job_id, load);
  }
  const ranked = withRecency([...newest.values(), ...others], (load) => `${load.copy_job_id} ${load.status}`);
  return limited(ranked, query).map((load) => Object.assign(load, { load_status: load.status }));
}

export function loadErrors(loads: Row[], errors: Row[], query: Query): Row[] {
  const errorsOf = groupBy(
    errors.toSorted((a, b) => Number(a.line_number) - Number(b.line_number)),
    (error) => error.query_id,
  );
  const firstOfEachFile = loads
    .filter((load) => load.status === 'aborted' && load.copy_job_id)
    .flatMap((load) =>
      [...groupBy(errorsOf.get(load.query_id) ?? [], (error) => error.file_name).values()].map(([error]) => ({
        ...error,
        ...load,
      })),
    );
  return limited(
    withRecency(firstOfEachFile, (row) => row.copy_job_id, true),
    query,
  );
}

export function loadTime(loads: Row[]): Row[] {
  const byMinute = [...groupBy(loads, (load) => Math.floor(startOf(load) / MINUTE_MS))].sort(([a], [b]) => a - b);
  let [billedMs, billedUntil] = [0, 0];
  for (const [, own] of byMinute) {
    const began = Math.min(...own.map(startOf));
    const ended = Math.max(began + MINUTE_MS, ...own.map((load) => Number(load.end_time)));
    billedMs += Math.max(0, ended - Math.max(began, billedUntil));
    billedUntil = Math.max(billedUntil, ended);
  }
  return [{ first_start: earliest(loads.map(startOf)), billed_seconds: billedMs / 1000 }];
}

export function loadTotals(loads: Row[], { parameters }: Query): Row[] {
  const [from, until] = [parseTime(parameters.span_from), parseTime(parameters.span_until)];
  const [mark, afterMark] = [parseTime(parameters.mark), parseTime(parameters.after_mark)];
  const starts = loads.map(startOf);
  const completed = loads.filter(
    ({ status, end_time }) => status === 'completed' && Number(end_time) >= from && Number(end_time) < until,
  );
  return [
    {
      earliest_start: earliest(starts),
      latest_start: latest(starts),
      marks: starts.filter((at) => at >= mark && at < afterMark).length,
      next_start: earliest(starts.filter((at) => at >= afterMark)),
      job_loads: completed.filter((load) => load.copy_job_id).length,
      all_loads: completed.length,
    },
  ];
}
