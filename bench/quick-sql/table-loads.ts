// The statements about plain COPY. No two tables of the month share a name, and none is temporary.

import type { Query } from '../../sandbox/sql/engine.ts';
import type { Row } from '../../sandbox/sql/views.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { DAY_MS, earliest, latest, SECOND_MS } from '../../shared/core/time.ts';
import { sum } from '../../shared/patterns/sorted.ts';
import { limitOf } from './conditions.ts';

const secondOf = (load: Row) => Math.floor(Number(load.end_time) / SECOND_MS);
const numbers = (rows: Row[], column: string) => rows.map((row) => Number(row[column]));
const inStatus = (loads: Row[], status: string) => loads.filter((load) => load.status === status);

function plainLoads(loads: Row[], steps: Row[], errors: Row[]): Row[] {
  const ids = errors.map(({ query_id, table_id }): Row => ({ query_id, table_id }));
  const targets = new Map([...ids, ...steps].map((step) => [step.query_id, step]));
  return loads.flatMap((load) => {
    const target = targets.get(load.query_id);
    return load.copy_job_id ? [] : { ...load, table_path: target?.table_name, table_id: target?.table_id };
  });
}

function cellOf(loads: Row[] = []): string {
  const [completed, aborted] = [inStatus(loads, 'completed'), inStatus(loads, 'aborted')];
  const skipping = completed.filter((load) => load.error_count);
  const seconds = (some: Row[]) => some.map((load) => secondOf(load) % 1800);
  const total = (some: Row[], column: string) => (some[0] ? sum(numbers(some, column)) : undefined);
  const fields = [
    ...[
      earliest(seconds(completed)),
      latest(seconds(completed)),
      total(completed, 'loaded_rows'),
      total(completed, 'source_file_bytes'),
    ],
    ...[
      earliest(seconds(aborted)),
      latest(seconds(aborted)),
      total(skipping, 'error_count'),
      latest(seconds(skipping)),
    ],
  ];
  return loads[0] ? fields.join('/') : '';
}

export function tableLoads(loads: Row[], steps: Row[], errors: Row[], query: Query): Row[] {
  const from = Date.parse(`${query.parameters.ended_from}Z`);
  const dayOf = (load: Row) => Math.floor(Number(load.end_time) / DAY_MS);
  const recent = plainLoads(
    loads.filter((load) => Number(load.end_time) >= from),
    steps,
    errors,
  );
  const targetOf = (load: Row) => load.table_path ?? load.table_id;
  const days = [...groupBy(recent, (load) => `${load.table_name} ${targetOf(load)} ${dayOf(load)}`).values()].map(
    (own) => {
      const [{ database_name, table_name, table_path }, completed] = [own[0], inStatus(own, 'completed')];
      const byHalfHour = groupBy(own, (load) => Math.floor(secondOf(load) / 1800) % 48);
      const sources = completed.map((load) => String(load.data_source)).sort();
      return {
        ...{ database_name, table_name, table_path, table_id: own[0].table_id, day_number: dayOf(own[0]) },
        files: sum(numbers(completed, 'source_file_count')),
        loaded_start: latest(
          numbers(
            completed.filter((load) => load.loaded_rows),
            'start_time',
          ),
        ),
        loaded_end: latest(completed.filter((load) => load.loaded_rows || !load.source_file_bytes).map(secondOf)),
        running_start: latest(numbers(inStatus(own, 'running'), 'start_time')),
        ...{ least_source: sources[0], greatest_source: sources.at(-1) },
        half_hours: Array.from({ length: 48 }, (_, index) => cellOf(byHalfHour.get(index))).join(),
      };
    },
  );
  return days.slice(0, limitOf(query));
}

export function tableFailures(loads: Row[], errors: Row[], query: Query): Row[] {
  const isRetried = (failed: Row) =>
    loads.some(
      (load) =>
        load.data_source === failed.data_source &&
        load.table_name === failed.table_name &&
        load.status === 'completed' &&
        load.loaded_rows &&
        Number(load.start_time) >= Number(failed.start_time),
    );
  const failed = inStatus(loads, 'aborted').filter((load) => !load.copy_job_id && !isRetried(load));
  const newest = new Map(failed.map((load) => [`${load.table_name} ${load.data_source}`, load]));
  const rows = [...groupBy(newest.values(), (load) => load.table_name).values()].flatMap((own) =>
    own
      .toReversed()
      .slice(0, 3)
      .map((load) => ({
        ...errors.find((error) => error.query_id === load.query_id),
        ...load,
        ...{ load_id: load.query_id, failed_at: load.end_time, source_total: own.length },
      })),
  );
  return rows.slice(0, limitOf(query));
}
