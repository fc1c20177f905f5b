import { floorTo } from '../../sandbox/clock.ts';
import type { Warehouse } from '../../sandbox/model/warehouse.ts';
import { RETENTION_MS, type Table } from '../../sandbox/sql/engine.ts';
import { PRESENT_VIEWS } from '../../sandbox/sql/present.ts';
import { EXPIRES_BY, type Row, type ViewName } from '../../sandbox/sql/views.ts';
import { HOUR_MS, type Instant } from '../../shared/core/time.ts';
import { completedLoads } from './completed-loads.ts';
import { fileRecord } from './file-record.ts';
import { jobLoads, loadErrors, loadTime, loadTotals } from './loads.ts';
import { tableFailures, tableLoads } from './table-loads.ts';

const LOGS: ViewName[] = [
  'sys_copy_job_detail',
  'sys_load_history',
  'sys_load_detail',
  'sys_load_error_detail',
  'sys_query_detail',
];
const TIME_COLUMN = /_(time|start|at)$|^first_/;

function toTable(rows: Row[]): Table {
  // An empty answer still has the columns that the product insists on.
  const all: Row = { file_name: '' };
  for (const row of rows) Object.assign(all, row);
  const columns = Object.keys(all).map((name) => ({ name, typeName: 'varchar', isTime: TIME_COLUMN.test(name) }));
  const print = (value: Row[string], isTime: boolean) =>
    isTime ? new Date(Number(value)).toISOString().slice(0, -1) : String(value);
  return {
    columns: columns.map(({ name, typeName }) => ({ name, typeName })),
    rows: rows.map((row) =>
      columns.map(({ name, isTime }) => (row[name] === undefined ? null : print(row[name], isTime))),
    ),
  };
}

/**
 * Answers in JavaScript the statements whose answers change with every look, since a month of them takes PostgreSQL
 * too long. All others still run as SQL. Call it before the warehouse has any history. It knows no quirks of the views.
 */
export function skipSlowSql(warehouse: Warehouse): void {
  const { journals, clock } = warehouse;
  for (const view of LOGS) journals[view].mirror = new Set();
  const cutoffs = new Map<ViewName, Instant>();

  function keptRows(view: ViewName): Row[] {
    const { mirror = new Set<Row>() } = journals[view];
    const [column = '', cutoff] = [EXPIRES_BY[view], floorTo(clock.now(), HOUR_MS) - RETENTION_MS];
    if (cutoffs.get(view) !== cutoff) {
      for (const row of mirror) if (Number(row[column]) < cutoff) mirror.delete(row);
      cutoffs.set(view, cutoff);
    }
    return [...mirror];
  }

  warehouse.shortcut = (query, connection) => {
    const rowsOf = (view: ViewName) => (warehouse.grantOf(connection.user) === 'none' ? [] : keptRows(view));
    const answers: Record<string, () => Row[] | undefined> = {
      'file-record': () => fileRecord(rowsOf('sys_copy_job_detail'), query),
      'completed-loads': () => completedLoads(rowsOf('sys_load_history'), rowsOf('sys_load_detail'), query),
      'job-loads': () => jobLoads(rowsOf('sys_load_history'), query),
      'load-time': () => loadTime(rowsOf('sys_load_history')),
      'load-errors': () => loadErrors(rowsOf('sys_load_history'), rowsOf('sys_load_error_detail'), query),
      'load-totals': () => loadTotals(rowsOf('sys_load_history'), query),
      'table-loads': () =>
        tableLoads(rowsOf('sys_load_history'), rowsOf('sys_query_detail'), rowsOf('sys_load_error_detail'), query),
      'table-failures': () => tableFailures(rowsOf('sys_load_history'), rowsOf('sys_load_error_detail'), query),
      replicas: () => PRESENT_VIEWS.svv_integration?.(connection),
    };
    const rows = answers[query.name?.replace('ingest-watch:', '') ?? '']?.();
    return rows && toTable(rows);
  };
}
