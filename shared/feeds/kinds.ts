// The kinds of feed, and the state that they make up together. Nothing else in a check names one.

import type { Subject } from '../core/finding.ts';
import type { FeedKindName } from '../core/subject-kinds.ts';
import { NEW_SQL_BUDGET } from '../sql-budget/sql-budget.ts';
import { autoCopy } from './auto-copy/auto-copy.ts';
import type { FeedKind } from './interface/feed-kind.ts';
import type { CommonState } from './interface/state.ts';
import { plainCopy } from './tables/tables.ts';
import { zeroEtl } from './zero-etl/zero-etl.ts';

export const KINDS = {
  'copy-job': autoCopy,
  'zero-etl': zeroEtl,
  table: plainCopy,
} satisfies Record<FeedKindName, unknown>;

type Slices = { [Name in FeedKindName]: (slice: (typeof KINDS)[Name]['empty']) => void }[FeedKindName];

/** All that is known of one warehouse: the common state, and the keys of every kind. */
export type WarehouseState = CommonState & (Slices extends (all: infer All) => void ? All : never);

export type AnyKind = Omit<FeedKind<WarehouseState>, 'empty'> & { empty: Partial<WarehouseState> };

export const ALL_KINDS: AnyKind[] = Object.values(KINDS);

export function emptyState(): WarehouseState {
  const common: CommonState = { integrations: { versions: [] }, sqlBudget: NEW_SQL_BUDGET };
  return Object.assign(common, ...ALL_KINDS.map((kind) => kind.empty));
}

export function kindOf({ kind }: Subject): AnyKind | undefined {
  return kind === 'integration' || kind === 'warehouse' ? undefined : KINDS[kind];
}
