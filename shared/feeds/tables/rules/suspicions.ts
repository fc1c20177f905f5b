// When a look is worth it for a table. One that nobody declared is seen only by the looks that are taken anyway.

import { tableSettings } from '../../../config/settings.ts';
import { known } from '../../../core/reading.ts';
import { nameFirst } from '../../../core/text.ts';
import { LOAD_PERIOD_MS } from '../../../sql-budget/load-periods.ts';
import type { Suspicion } from '../../../sql-budget/sql-budget.ts';
import type { FreeSignals } from '../../interface/feed-kind.ts';
import { settingsDigest, subjectOf, type TablesContext, type TablesState, watchedTables } from '../state/state.ts';

/** AWS's counts reach back only a day, so the first failure since the last look is remembered. */
export function withUntracedFailure({ state: { copyTables }, metrics }: TablesContext): Partial<TablesState> {
  const { readAt = 0, untracedFailureAt } = copyTables;
  // AWS counts in periods of five minutes.
  const first = known(metrics)?.loads?.failed.find(({ at, value }) => value > 0 && at + LOAD_PERIOD_MS > readAt);
  return { copyTables: { ...copyTables, untracedFailureAt: untracedFailureAt ?? first?.at } };
}

export function suspectTables(context: TablesContext): FreeSignals {
  const { state, settings, metrics, now } = context;
  const { feeds, expected } = watchedTables(state, context);
  const declared = feeds.filter(({ name }) => tableSettings(settings, name).isDeclared);
  if (declared.length + expected.length === 0) return { suspicions: [] };
  const { readAt = 0, judgedBy, lastRead, untracedFailureAt = now } = state.copyTables;
  const { succeeded = [] } = known(metrics)?.loads ?? {};
  const suspicions: Suspicion[] = [];
  if (judgedBy !== settingsDigest(settings) && lastRead?.state !== 'blind')
    suspicions.push({ topic: 'settings of tables', since: now, why: 'the settings of a table are new' });

  // The loader gets its time to try again.
  const failedAt = now - untracedFailureAt > settings.thresholds.stall + LOAD_PERIOD_MS ? untracedFailureAt : undefined;
  const unjudged = declared.find(({ name, failing }) => {
    const overAt = (failing?.since ?? Infinity) + tableSettings(settings, name).thresholds.stall;
    return readAt <= overAt && overAt < now;
  });
  const since = unjudged?.failing?.since ?? failedAt;
  if (since !== undefined) {
    const suspects = failedAt === undefined && unjudged ? [unjudged] : [...declared, ...expected];
    const why = `a COPY has failed, perhaps one into ${nameFirst(suspects.map(({ name }) => name))}`;
    const subject = suspects[0] && !suspects[1] ? subjectOf(suspects[0]) : undefined;
    suspicions.push({ topic: 'failed COPYs', since, why, suspected: { code: 'copy-failed', subject } });
  }

  for (const { name, patterns, lastLoadAt = 0, runningSince } of declared) {
    const { dueAt = Infinity, silent } = patterns?.expected ?? {};
    const hasLoaded = succeeded.some(
      ({ at, value }) => value > 0 && at + LOAD_PERIOD_MS > Math.max(readAt, now - (dueAt - lastLoadAt)),
    );
    // Some load may have been its own, or may have ended its silence. That is worth a look, but less each time.
    if (silent ? hasLoaded || runningSince : now > dueAt)
      suspicions.push({
        topic: hasLoaded || silent ? 'loads of tables' : 'overdue tables',
        since: dueAt,
        why: `a load of ${name} is due`,
        minor: hasLoaded || silent,
      });
  }
  return { suspicions, isUnwatched: true };
}
