import { floorTo } from '../../sandbox/clock.ts';
import type { Warehouse } from '../../sandbox/model/warehouse.ts';
import { RETENTION_MS, type Table } from '../../sandbox/sql/engine.ts';
import { PRESENT_VIEWS } from '../../sandbox/sql/present.ts';
import { EXPIRES_BY, type Row, type ViewName } from '../../sandbox/sql/views.ts';
import { HOUR_MS, type Instant } from '../../shared/time.ts';

const LOGS: ViewName[] = ['sys_copy_job_detail', 'sys_load_history', 'sys_load_error_detail'];
const TIME_COLUMN = /_time$|^first_modified$|^earliest_start$/;

function toTable(rows: Row[]): Table {
  // An empty answer still has the columns that the product insists on.
  const names = Object.keys(Object.assign({ file_name: '' }, ...rows));
  const print = (name: string, value: Row[string]) =>
    TIME_COLUMN.test(name) ? new Date(Number(value)).toISOString().slice(0, -1) : String(value);
  return {
    columns: names.map((name) => ({ name, typeName: 'varchar' })),
    rows: rows.map((row) => names.map((name) => (row[name] === undefined ? null : print(name, row[name])))),
  };
}

const parseTime = (text = '') => Date.parse(`${text.replace(' ', 'T')}Z`);

/** Each job's newest row of the usual status, and the rows that `wanted` picks. Rows come oldest first. */
function newestAnd(rows: Row[], jobColumn: string, usual: string, wanted: (row: Row) => boolean): Row[] {
  const newest = new Map<Row[string], Row>();
  const picked = rows.filter((row) => {
    if (row.status === usual) newest.set(row[jobColumn], row);
    return row.status !== usual || wanted(row);
  });
  return [...new Set([...picked, ...newest.values()])];
}

function fileRecord(files: Row[], since: Instant): Row[] {
  const totals = new Map<Row[string], { job_rows: number; first_modified: number }>();
  for (const row of files) {
    const total = totals.get(row.job_id) ?? { job_rows: 0, first_modified: Number(row.modification_time) };
    if (total.job_rows++ === 0) totals.set(row.job_id, total);
  }
  const rows = newestAnd(files, 'job_id', 'Ingested', (row) => Number(row.enqueue_time) >= since);
  return rows.map((row) => Object.assign({}, row, totals.get(row.job_id)));
}

function jobLoads(loads: Row[]): Row[] {
  return newestAnd(loads, 'copy_job_id', 'completed', () => false)
    .filter((row) => row.copy_job_id)
    .map((row) => Object.assign({ load_id: row.query_id, load_status: row.status }, row));
}

function loadErrors(loads: Row[], errors: Row[]): Row[] {
  return loads
    .filter((load) => load.status === 'aborted' && load.copy_job_id)
    .flatMap((load) =>
      errors.filter((error) => error.query_id === load.query_id).map((error) => ({ ...error, ...load })),
    )
    .map((row) => ({ ...row, load_id: row.query_id }));
}

function loadTotals(loads: Row[], from: Instant, until: Instant): Row {
  const inSpan = loads.filter((row) => Number(row.end_time) >= from && Number(row.end_time) < until);
  const completed = inSpan.filter((row) => row.status === 'completed');
  return {
    earliest_start: loads[0]?.start_time,
    job_loads: completed.filter((row) => row.copy_job_id).length,
    all_loads: completed.length,
  };
}

/**
 * Answers in JavaScript the five statements whose answers change with every look, since a month of them takes PostgreSQL
 * too long. All others still run as SQL. Call it before the warehouse has any history.
 */
export function skipSlowSql(warehouse: Warehouse): void {
  const { journals, clock } = warehouse;
  for (const view of LOGS) journals[view].mirror = new Set();
  const cutoffs = new Map<ViewName, Instant>();

  function rowsOf(view: ViewName): Row[] {
    const { mirror = new Set<Row>() } = journals[view];
    const [column = '', cutoff] = [EXPIRES_BY[view], floorTo(clock.now(), HOUR_MS) - RETENTION_MS];
    if (cutoffs.get(view) !== cutoff) {
      // The seeded past comes job by job, and a row moves to the end when it changes.
      const kept = [...mirror].filter((row) => Number(row[column]) >= cutoff);
      journals[view].mirror = new Set(kept.sort((a, b) => Number(a[column]) - Number(b[column])));
      cutoffs.set(view, cutoff);
    }
    return [...(journals[view].mirror ?? [])];
  }

  warehouse.shortcut = ({ name = '', parameters }, connection) => {
    const answers: Record<string, () => Row[] | undefined> = {
      'file-record': () => fileRecord(rowsOf('sys_copy_job_detail'), parseTime(parameters.since)),
      'job-loads': () => jobLoads(rowsOf('sys_load_history')),
      'load-errors': () => loadErrors(rowsOf('sys_load_history'), rowsOf('sys_load_error_detail')),
      'load-totals': () => [
        loadTotals(rowsOf('sys_load_history'), parseTime(parameters.span_from), parseTime(parameters.span_until)),
      ],
      replicas: () => PRESENT_VIEWS.svv_integration?.(connection),
    };
    const rows = answers[name.replace('ingest-watch:', '')]?.();
    return rows && toTable(rows);
  };
}
