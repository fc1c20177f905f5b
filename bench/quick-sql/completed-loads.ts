import type { Query } from '../../sandbox/sql/engine.ts';
import type { Row } from '../../sandbox/sql/views.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { isInSpans, limitOf, newestFirst, sortKeyOf, spansIn } from './conditions.ts';

function searchesOf(query: Query) {
  const [, ...conditions] = query.sql.split('file_path BETWEEN ');
  return conditions.map((condition) => {
    const [, first = '', last = ''] = /^:(\w+) AND :(\w+)/.exec(condition) ?? [];
    const [, table = ''] = /table_name\)\) = :(\w+)/.exec(condition) ?? [];
    return {
      first: query.parameters[first] ?? '',
      last: query.parameters[last] ?? '',
      table: query.parameters[table],
      spans: spansIn(condition, query),
      onlyWithErrors: condition.includes('error_count > 0'),
    };
  });
}

export function completedLoads(loads: Row[], details: Row[], query: Query): Row[] {
  const searches = searchesOf(query);
  const since = Math.min(...searches.flatMap(({ spans }) => spans.map(({ from }) => from)));
  const isRecent = (row: Row) => Number(row.end_time) >= since;
  const filesOf = groupBy(details.filter(isRecent), (row) => row.query_id);

  function toRows(load: Row, file?: Row): Row[] {
    const [at, name] = [Number(load.end_time), String(file?.file_name ?? load.data_source)];
    const path = name.replaceAll('s3://', '');
    const isOpaque = !file && !load.copy_job_id;
    const isWanted = searches.some(
      ({ first, last, table, spans, onlyWithErrors }) =>
        ((path >= first && path <= last) || (isOpaque && String(load.table_name).toLowerCase() === table)) &&
        isInSpans(spans, at, name) &&
        (!onlyWithErrors || Number(load.error_count) > 0),
    );
    if (!isWanted) return [];
    const { database_name, table_name, start_time, data_source, source_file_count, loaded_rows, error_count } = load;
    return [
      {
        database_name,
        table_name,
        load_id: load.query_id,
        start_time,
        data_source,
        job_id: load.copy_job_id,
        source_file_count,
        loaded_rows,
        error_count,
        lines_scanned: file?.lines_scanned,
        itemised: file ? 1 : 0,
        file_path: path,
        logged_at: at,
        sort_key: sortKeyOf(at, name),
      },
    ];
  }
  return loads
    .filter((load) => load.status === 'completed' && isRecent(load))
    .flatMap((load) => filesOf.get(load.query_id)?.flatMap((file) => toRows(load, file)) ?? toRows(load))
    .sort(newestFirst)
    .slice(0, limitOf(query));
}
