// Plain COPY: a table that Airflow, Glue, Firehose or a script loads, judged from the totals of its loads.

import { count } from '../../core/text.ts';
import { DAY_MS } from '../../core/time.ts';
import type { FeedKind } from '../interface/feed-kind.ts';
import { readTables } from './read/look.ts';
import { tableFailures, tableLoads } from './read/statements.ts';
import { adviseOnTables } from './restore/advise.ts';
import { landingsOfTables } from './rules/landing.ts';
import { suspectTables, withUntracedFailure } from './rules/suspicions.ts';
import { assessTables } from './rules/tables.ts';
import { tallyTables } from './state/count.ts';
import { hasTables, isFeed, type TablesState, watchedTables } from './state/state.ts';

export const plainCopy: FeedKind<TablesState> = {
  title: 'plain COPY',
  empty: { copyTables: { known: [] } },
  needsLoadCounts: ({ copyTables }) => copyTables.known.some(({ isDeclared }) => isDeclared),
  takeMetrics: withUntracedFailure,
  suspect: suspectTables,
  readSql: readTables,
  tally: tallyTables,
  shardsInUse: ({ copyTables }) => Object.values(copyTables.shards ?? {}),
  watched: watchedTables,
  assess: assessTables,
  // A warehouse with no such table has nothing for these views to hide.
  listRead: (state) => (hasTables(state) ? state.copyTables.lastRead : undefined),
  withListUnread: ({ copyTables }, lastRead) => ({ copyTables: { ...copyTables, lastRead } }),
  viewsRead: () => [],
  evidenceFor: ({ copyTables }) => ({ 'copy-failed': [copyTables.lastRead] }),
  landings: async (_, context, request) => landingsOfTables(context, request),
  restore: { predict: () => [], verify: () => [], inventory: () => ({}), advise: adviseOnTables },
  doctor: {
    statements: (_, now) => [
      tableLoads(now - DAY_MS),
      tableFailures(),
      ...[tableLoads(now - DAY_MS, false), tableFailures(false)].map((each) => ({
        ...each,
        name: `${each.name}-without-schemas`,
      })),
    ],
    lossWithout: ({ name, views }, state) => {
      if (!name.startsWith('table-') || !views.startsWith('SYS_LOAD')) return undefined;
      if (views.includes('SYS_QUERY_DETAIL')) return 'Without SYS_QUERY_DETAIL, a table is named without its schema.';
      return hasTables(state) ? undefined : 'It matters only once plain COPYs fill a table.';
    },
    describe: (state) => count(state.copyTables.known.filter((each) => isFeed(state, each)).length, 'table'),
    quotas: async () => [],
  },
};
