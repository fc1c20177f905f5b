import { digest } from '../../../core/digest.ts';
import { groupBy } from '../../../core/group-by.ts';
import { earliest, type Instant, latest } from '../../../core/time.ts';
import type { ResyncStart, TableGroup } from './replica.ts';
import { isFailed } from './table-groups.ts';

export const EXAMPLES_PER_GROUP = 20;

/** One table, with the totals of all that share its database, state and flags. */
export interface TableRow extends Omit<TableGroup, 'examples' | 'members' | 'resync'> {
  schema: string;
  table: string;
  reason?: string;
  updatedAt?: Instant;
  /** It has failed, or its reason mentions duplicates. */
  suspect: boolean;
  /** On the first table with its reason: how many have that reason, apart from their own names in it. */
  sharingReason: number;
  resync?: ResyncStart;
}

/** Short, since thousands may be stored. */
export function tableId({ database, schema, table }: Pick<TableRow, 'database' | 'schema' | 'table'>): string {
  return digest(JSON.stringify([database, schema, table])).slice(0, 10);
}

function groupOf(rows: [TableRow, ...TableRow[]], total: number): TableGroup {
  const { database, state, cause, ignored, historyMode, suspect, oldestUpdateAt, newestUpdateAt } = rows[0];
  const startOf = (row: TableRow) => row.resync?.since ?? row.updatedAt ?? 0;
  const since = earliest(rows.map((row) => row.resync?.since));
  const notBefore = earliest(rows.map((row) => row.resync?.notBefore));
  return {
    database,
    state,
    cause,
    ignored,
    historyMode,
    total,
    oldestUpdateAt: suspect ? earliest(rows.map((row) => row.updatedAt)) : oldestUpdateAt,
    newestUpdateAt: suspect ? latest(rows.map((row) => row.updatedAt)) : newestUpdateAt,
    examples: rows
      .toSorted((a, b) => startOf(a) - startOf(b))
      .slice(0, EXAMPLES_PER_GROUP)
      .map(({ schema, table, reason }) => ({ schema, table, reason })),
    members: isFailed(rows[0]) && !ignored && rows.length === total ? rows.map(tableId) : undefined,
    resync: since === undefined ? undefined : { since, notBefore: notBefore ?? since },
  };
}

/** Tables past the limit on rows count with those that share their reason, or else under `other`. */
function splitByCause(rows: [TableRow, ...TableRow[]]): TableGroup[] {
  const [first] = rows;
  if (!first.suspect) return [groupOf(rows, first.total)];
  const groups = [...groupBy(rows, (row) => row.cause).values()].map((own) => {
    const sharing = own.reduce((sum, row) => sum + row.sharingReason, 0);
    return groupOf(own, rows.length === first.total ? own.length : Math.max(own.length, sharing));
  });
  const unread = groups.reduce((left, group) => left - group.total, first.total);
  return unread > 0
    ? [...groups, { ...groupOf([{ ...first, cause: 'other' }], unread), examples: [], members: undefined }]
    : groups;
}

export function mergeExamples(rows: TableRow[]): TableGroup[] {
  const key = (row: TableRow) => JSON.stringify([row.database, row.state, row.ignored, row.historyMode, row.suspect]);
  return [...groupBy(rows, key).values()].flatMap(splitByCause);
}
