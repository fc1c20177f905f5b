import type { TableGroup } from './replica.ts';

export const RESYNCING = ['ResyncRequired', 'ResyncInitiated', 'Syncing'];
const AT_REST = ['Synced', 'Failed', 'Deleted', 'ResyncDeleted', 'DroppedSource'];
const TABLES_NAMED = 10;

export function isFailed({ state, cause }: Pick<TableGroup, 'state' | 'cause'>): boolean {
  return state === 'Failed' || (state === 'Synced' && cause === 'duplicates');
}

export function isResyncing({ state }: Pick<TableGroup, 'state'>): boolean {
  return RESYNCING.includes(state);
}

export function isAtRest({ state }: TableGroup): boolean {
  return AT_REST.includes(state);
}

export function hasUnknownState(group: TableGroup): boolean {
  return !isResyncing(group) && !isAtRest(group);
}

export function totalOf(groups: Pick<TableGroup, 'total'>[]): number {
  return groups.reduce((sum, group) => sum + group.total, 0);
}

export function tableNames(groups: Pick<TableGroup, 'examples'>[]): string[] {
  return groups
    .flatMap((group) => group.examples.map(({ schema, table }) => `${schema}.${table}`))
    .slice(0, TABLES_NAMED);
}
