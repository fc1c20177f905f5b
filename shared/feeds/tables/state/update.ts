// Takes what a look shows of one table into what is known of it.
import { HISTORY_KEPT_MS } from '../../../core/limits.ts';
import { DAY_MS, earliest, type Instant, latest } from '../../../core/time.ts';
import { sum } from '../../../patterns/sorted.ts';
import type { Shown } from './find.ts';
import { type HalfHours, halfHoursOf, type Loads } from './half-hours.ts';
import { isRemembered, type KnownTable } from './state.ts';

const SOURCES_NAMED = 3;
const NO_SCHEMA_SHOWN = 'Redshift does not say in which schema the last COPY into a table of this name was.';

export interface TableLook {
  asOf: Instant;
  /** The look before. */
  readAt: Instant;
  acceptedThrough: Instant;
  restoreStartedAt?: Instant;
  /** That restore began since the look before, and left no load from before it in Redshift's history. */
  isWiped: boolean;
}

/** A failure stays until a COPY mends it, though Redshift's history forgets it. */
function failingOf(
  { table, failures }: Shown,
  { abortedAt }: HalfHours,
  loadedAt: Instant,
  { acceptedThrough, isWiped }: TableLook,
): KnownTable['failing'] {
  const isUnmended = (at = 0) => at > Math.max(loadedAt, acceptedThrough);
  const mayBeMended = isWiped || table.failing?.mayBeMended;
  const shown = abortedAt.filter(isUnmended);
  const times =
    mayBeMended && shown[0] ? shown : [table.failing?.since, table.failing?.lastAt, ...shown].filter(isUnmended);
  const [since, lastAt] = [earliest(times), latest(times)];
  if (since === undefined || lastAt === undefined) return undefined;
  const known = [failures[0]?.failure, table.failing?.failure];
  return {
    since,
    lastAt,
    mayBeMended: (mayBeMended && !shown[0]) || undefined,
    failure: known.find((each) => each && each.at > loadedAt),
  };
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
export function lastLoadBefore(
  { table, days }: Shown,
  loads: Loads[],
  startedAt: Instant,
): KnownTable['beforeRestore'] {
  const earlier = table.beforeRestore?.startedAt === startedAt ? table.beforeRestore : undefined;
  const times = [
    earlier?.loadedAt,
    table.filledAt ?? table.filledFrom,
    ...loads.flatMap(({ firstAt, lastAt, rows }) => (rows > 0 ? [firstAt, lastAt] : [])),
  ];
  const loadedAt = latest(times.filter((at = Infinity) => at <= startedAt));
  if (loadedAt === undefined) return undefined;
  const itsDay = days.find((day) =>
    halfHoursOf([day]).loads.some(({ firstAt, lastAt }) => firstAt <= loadedAt && loadedAt <= lastAt),
  );
  return { startedAt, loadedAt, source: earlier?.source ?? itsDay?.source ?? table.source };
}

/** These stay until its own next load, though later looks no longer read their day. */
function ambiguousOf({ table, ambiguous }: Shown, loadedAt: Instant, look: TableLook): KnownTable['ambiguous'] {
  const lastAfter = (after: Instant, field: 'completedAt' | 'abortedAt') =>
    latest([table.ambiguous?.[field], ambiguous?.[field]].filter((at = 0) => at > after));
  const left = {
    completedAt: lastAfter(loadedAt, 'completedAt'),
    abortedAt: lastAfter(Math.max(loadedAt, look.acceptedThrough), 'abortedAt'),
    runningSince: stillRunning(ambiguous?.runningSince, look),
  };
  return Object.values(left).some(Boolean) ? left : undefined;
}

/** One that a restore cut off may read as running for good. */
function stillRunning(since: Instant | undefined, { asOf, restoreStartedAt = 0 }: TableLook): Instant | undefined {
  return (since ?? 0) > Math.max(restoreStartedAt, asOf - DAY_MS) ? since : undefined;
}

function doubtOf({ knownAs }: KnownTable, ambiguous: KnownTable['ambiguous']): string | undefined {
  if (knownAs) return `Its name has no schema. Name it as ${knownAs.join(' or ')}.`;
  return ambiguous?.completedAt ? NO_SCHEMA_SHOWN : undefined;
}

function recordFromOf(table: KnownTable, lastLoadAt: Instant | undefined, look: TableLook): Instant | undefined {
  const keptFrom = look.asOf - HISTORY_KEPT_MS;
  const from = isRemembered(table) && look.readAt > keptFrom ? table.recordFrom : keptFrom;
  return (from ?? 0) > (lastLoadAt ?? 0) ? from : undefined;
}

export function withLoads(shown: Shown, halfHours: HalfHours, look: TableLook): KnownTable {
  const { table } = shown;
  const { asOf, acceptedThrough, restoreStartedAt, isWiped } = look;
  const days = shown.days.toSorted((a, b) => a.startsAt - b.startsAt);
  const endedAt = latest([table, ...days].map(({ loadedAt }) => loadedAt));
  const skipped = halfHours.skipped.filter(({ at }) => asOf - at < DAY_MS && at > acceptedThrough);
  const skippedSince = earliest(skipped.map(({ at }) => at));
  const ambiguous = ambiguousOf(shown, endedAt ?? 0, look);
  const filledAt = halfHours.loads.findLast(({ rows }) => rows > 0)?.lastAt;
  const lastLoadAt = latest([table.lastLoadAt, ...halfHours.loads.map((each) => each.lastAt)]);
  return {
    ...table,
    recordFrom: recordFromOf(table, lastLoadAt, look),
    wipedAt: isWiped && !table.patterns?.expected?.silent ? restoreStartedAt : table.wipedAt,
    // What was counted is no longer among what Redshift shows.
    counted: isWiped && table.counted ? {} : table.counted,
    ambiguous,
    doubt: doubtOf(table, ambiguous),
    lastLoadAt,
    loadedAt: endedAt,
    filledFrom: latest([table, ...days].map(({ filledFrom }) => filledFrom)),
    filledAt: latest([table.filledAt, filledAt && Math.min(filledAt, endedAt ?? filledAt)]),
    source: days.findLast((day) => day.source)?.source ?? table.source,
    runningSince: stillRunning(latest(days.map((day) => day.runningSince)), look),
    failing: failingOf(shown, halfHours, endedAt ?? 0, look),
    skipped:
      skippedSince === undefined ? undefined : { rows: sum(skipped.map(({ rows }) => rows)), since: skippedSince },
    unretried: unretriedOf(shown, endedAt ?? 0),
  };
}
