// Which tables a restore takes rows from. Redshift loads a job's files again, but runs no plain COPY again.

import { count, nameFirst } from '../../../core/text.ts';
import { describeTime } from '../../../core/time.ts';
import type { RestoreAdvice } from '../../interface/feed-kind.ts';
import type { RestoreContext } from '../../interface/restore-context.ts';
import { isFilledByJob, type TablesState } from '../state/state.ts';

const TABLES_NAMED = 5;
const TABLES_LISTED = 200;

export function adviseOnTables({ state, restore, now }: RestoreContext<TablesState>): RestoreAdvice | undefined {
  const { snapshot, startedAt } = restore;
  if (!snapshot) return undefined;
  const isPlanned = startedAt >= (state.copyTables.readAt ?? now);
  const undone = state.copyTables.known.flatMap(
    ({ name, beforeRestore, filledFrom = 0, filledAt = filledFrom, source }) => {
      const last = isPlanned
        ? { loadedAt: filledAt, source }
        : beforeRestore?.startedAt === startedAt
          ? beforeRestore
          : undefined;
      return last && last.loadedAt > snapshot.at && !isFilledByJob(state, name) ? { name, source: last.source } : [];
    },
  );
  if (undone.length === 0) return undefined;
  undone.sort((a, b) => a.name.localeCompare(b.name, 'en'));
  const named = undone.map(({ name, source }) => (source ? `${name} (last from ${source})` : name));
  return {
    summary: `${count(undone.length, 'table has', 'tables have')} had plain COPYs since the snapshot of ${describeTime(snapshot.at)}, which Redshift will not load again: ${nameFirst(named, named.length, TABLES_NAMED)}.`,
    evidence: { tables: undone.length, loads: undone.slice(0, TABLES_LISTED) },
    nextStep: 'Have their loaders load again what they loaded between the snapshot and the restore.',
  };
}
