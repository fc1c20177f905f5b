// What a table adds to the history. Each look reads its last days again, so it adds what they have gained.

import type { TableSettings } from '../../../config/settings.ts';
import { subjectKey } from '../../../core/finding.ts';
import { groupBy } from '../../../core/group-by.ts';
import { type Span, utcDate } from '../../../core/spans.ts';
import { countOn, type Tally } from '../../../core/tally.ts';
import { DAY_MS, type Instant } from '../../../core/time.ts';
import { withHolidays } from '../../../patterns/expected.ts';
import { countDeliveries, declaredRhythm, judgeDeliveries } from '../../../patterns/punctuality.ts';
import { sum } from '../../../patterns/sorted.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import type { Tallied, TallyRequest } from '../../interface/feed-kind.ts';
import { halfHoursOf, type LoadDay } from './half-hours.ts';
import { isFeed, type KnownTable, subjectOf, type TablesState } from './state.ts';

/** `seen` is the span since the last look, where that has no hole. `keptFrom` is where the next look starts. */
export function countLoads(
  table: KnownTable,
  days: LoadDay[],
  { from, keptFrom, seen }: { from: Instant; keptFrom: Instant; seen: Span },
): { counted: KnownTable['counted']; tally: Tally } {
  const counted: Record<string, number[]> = {};
  const tally: Tally = { seen: [{ start: table.counted ? seen.start : from, end: seen.end }], days: {} };
  for (const [date, own] of groupBy(days, (day) => utcDate(day.startsAt))) {
    const { loads } = halfHoursOf(own);
    const totals = [
      sum(own.map(({ files }) => files)),
      sum(loads.map(({ bytes }) => bytes)),
      sum(loads.map(({ rows }) => rows)),
    ];
    const [files = 0, bytes = 0, rows = 0] = totals.map((total, at) => total - (table.counted?.[date]?.[at] ?? 0));
    // Less than before means that a restore has wiped the history.
    if (Math.min(files, bytes, rows) >= 0 && files + rows > 0)
      countOn(tally.days, date, { files, loadedFiles: files, bytes, rows });
    if (date >= utcDate(keptFrom)) counted[date] = totals;
  }
  return { counted, tally };
}

/** Only a declared rhythm says which loads were due. */
export function countDue(
  table: KnownTable,
  arrivals: Instant[],
  { expect, daysOff }: TableSettings,
  seen: Span,
  days: Tally['days'],
): KnownTable['deliveries'] {
  if (typeof expect !== 'object') return undefined;
  const through =
    table.deliveries && table.deliveries.through >= seen.start - DAY_MS ? table.deliveries.through : seen.end;
  const rhythm = declaredRhythm(withHolidays(expect, daysOff));
  const { due, cursor } = judgeDeliveries(rhythm, arrivals, { ...table.deliveries, through }, seen.end);
  countDeliveries(days, due, seen.end);
  return cursor;
}

export function tallyTables(_: CheckScope, state: TablesState, { countsFrom }: TallyRequest): Tallied<TablesState> {
  const { uncounted, ...copyTables } = state.copyTables;
  if (!uncounted) return { changes: {}, tallies: {} };
  const feeds = new Set(copyTables.known.flatMap((each) => (isFeed(state, each) ? subjectKey(subjectOf(each)) : [])));
  // After lost state, this look only sets the totals that later ones go on from.
  const own = Object.entries(uncounted.tallies).filter(([key]) => feeds.has(key) && uncounted.since >= countsFrom);
  return { changes: { copyTables }, tallies: Object.fromEntries(own) };
}
