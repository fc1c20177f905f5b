import type { Query } from '../../sandbox/sql/engine.ts';
import type { Row } from '../../sandbox/sql/views.ts';
import { earliest, latest } from '../../shared/core/time.ts';
import { parseTime } from './conditions.ts';

const startOf = (load: Row) => Number(load.start_time);

export function jobLoads(loads: Row[]): Row[] {
  const newest = new Map<Row[string], Row>();
  const others: Row[] = [];
  for (const load of loads.filter((each) => each.copy_job_id)) {
    if (load.status !== 'completed') others.push(load);
    else if (startOf(load) >= startOf(newest.get(load.copy_job_id) ?? load)) newest.set(load.copy_job_id, load);
  }
  return [...newest.values(), ...others.reverse()].map((load) =>
    Object.assign({ load_id: load.query_id, load_status: load.status }, load),
  );
}

export function loadErrors(loads: Row[], errors: Row[]): Row[] {
  return loads
    .filter((load) => load.status === 'aborted' && load.copy_job_id)
    .reverse()
    .flatMap((load) =>
      errors.filter((error) => error.query_id === load.query_id).map((error) => ({ ...error, ...load })),
    )
    .map((row) => ({ ...row, load_id: row.query_id }));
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
