// Takes what a look shows of one table into what is known of it.
import { DAY_MS, earliest, type Instant, latest } from '../../../core/time.ts';
import { sum } from '../../../patterns/sorted.ts';
import type { Shown } from './find.ts';
import type { HalfHours, Loads } from './half-hours.ts';
import type { KnownTable } from './state.ts';

const SOURCES_NAMED = 3;

export interface TableLook {
  asOf: Instant;
  /** The time of the look before. */
  readAt: Instant;
  acceptedThrough: Instant;
  restoreStartedAt?: Instant;
}

/** A failure stays until a COPY mends it, though Redshift's history forgets it. */
function failingOf(
  { table, failures }: Shown,
  { abortedAt }: HalfHours,
  loadedAt: Instant,
  { acceptedThrough }: TableLook,
): KnownTable['failing'] {
  const times = [table.failing?.since, table.failing?.lastAt, ...abortedAt].filter(
    (at = 0) => at > Math.max(loadedAt, acceptedThrough),
  );
  const [since, lastAt] = [earliest(times), latest(times)];
  if (since === undefined || lastAt === undefined) return undefined;
  const known = [failures[0]?.failure, table.failing?.failure];
  return { since, lastAt, failure: known.find((each) => each && each.at > loadedAt) };
}

function unretriedOf({ failures }: Shown, loadedAt: Instant): KnownTable['unretried'] {
  const passed = failures.filter(({ failure }) => failure.at <= loadedAt);
  const total = (failures[0]?.unretried ?? 0) - (failures.length - passed.length);
  const since = passed.at(-1)?.failure.at;
  return since === undefined
    ? undefined
    : {
        total: Math.max(total, passed.length),
        first: passed.slice(0, SOURCES_NAMED).map(({ source }) => source),
        since,
      };
}

/** A restore may wipe the history, so the last load that an earlier look saw counts too. */
export function lastLoadBefore(table: KnownTable, loads: Loads[], startedAt: Instant): KnownTable['beforeRestore'] {
  const earlier = table.beforeRestore?.startedAt === startedAt ? table.beforeRestore : undefined;
  const times = [
    earlier?.loadedAt,
    table.filledFrom,
    ...loads.flatMap(({ firstAt, lastAt, rows }) => (rows > 0 ? [firstAt, lastAt] : [])),
  ];
  const loadedAt = latest(times.filter((at = Infinity) => at <= startedAt));
  return loadedAt === undefined ? undefined : { startedAt, loadedAt, source: earlier?.source ?? table.source };
}

export function withLoads(shown: Shown, halfHours: HalfHours, look: TableLook): KnownTable {
  const { table, ambiguousAt = 0 } = shown;
  const { asOf, acceptedThrough, restoreStartedAt = 0 } = look;
  const days = shown.days.toSorted((a, b) => a.startsAt - b.startsAt);
  const endedAt = latest([table, ...days].map(({ loadedAt }) => loadedAt));
  const skipped = halfHours.skipped.filter(({ at }) => asOf - at < DAY_MS && at > acceptedThrough);
  const skippedSince = earliest(skipped.map(({ at }) => at));
  // One that a restore cut off may read as running for good.
  const runningSince = latest(days.map((day) => day.runningSince)) ?? 0;
  const isWiped = restoreStartedAt > look.readAt && !halfHours.loads.some(({ firstAt }) => firstAt < restoreStartedAt);
  return {
    ...table,
    wipedAt: isWiped && !table.patterns?.expected?.silent ? restoreStartedAt : table.wipedAt,
    doubt:
      ambiguousAt > (endedAt ?? 0)
        ? 'Redshift does not say in which schema the last COPY into a table of this name was.'
        : undefined,
    lastLoadAt: latest([table.lastLoadAt, ...halfHours.loads.map(({ lastAt }) => lastAt)]),
    loadedAt: endedAt,
    filledFrom: latest([table, ...days].map(({ filledFrom }) => filledFrom)),
    source: days.findLast((day) => day.source)?.source ?? table.source,
    runningSince: runningSince > Math.max(restoreStartedAt, asOf - DAY_MS) ? runningSince : undefined,
    failing: failingOf(shown, halfHours, endedAt ?? 0, look),
    skipped:
      skippedSince === undefined ? undefined : { rows: sum(skipped.map(({ rows }) => rows)), since: skippedSince },
    unretried: unretriedOf(shown, endedAt ?? 0),
  };
}
