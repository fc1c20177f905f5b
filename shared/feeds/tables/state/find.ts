// Sorts a look's rows by table, and decides which tables to remember.

import { groupBy } from '../../../core/group-by.ts';
import { utcDate } from '../../../core/spans.ts';
import { DAY_MS, type Instant, latest } from '../../../core/time.ts';
import { halfHoursOf, type LoadDay } from './half-hours.ts';
import { filledThrough, isPassing, type Named, nameOf, nameResolver, withoutSchema } from './names.ts';
import { type Ambiguous, type CopyFailure, DAYS_TO_BE_FOUND, type KnownTable, MAX_TABLES } from './state.ts';

/** One that has not been loaded on three days within this time was a one-off. It is long enough for a monthly load. */
const CANDIDATE_KEPT_MS = 70 * DAY_MS;

/** An aborted COPY whose source no later one has loaded. */
export type FailureRow = Named & { failure: CopyFailure; source: string; tableId?: string; unretried: number };

export interface Shown {
  table: KnownTable;
  days: LoadDay[];
  /** Newest first. */
  failures: FailureRow[];
  /** The last COPYs that went into it or into a namesake in another schema. */
  ambiguous?: Ambiguous;
}

function withAmbiguous(before: Ambiguous | undefined, day: LoadDay): Ambiguous {
  const { loads, abortedAt } = halfHoursOf([day]);
  return {
    completedAt: latest([before?.completedAt, loads.at(-1)?.lastAt]),
    abortedAt: latest([before?.abortedAt, abortedAt.at(-1)]),
    runningSince: latest([before?.runningSince, day.runningSince]),
  };
}

function withDates(table: KnownTable, days: LoadDay[], now: Instant): KnownTable {
  if (table.isFound || isPassing(table.name)) return table;
  const completed = days.flatMap((day) => (/(^|,)\d/.test(day.halfHours) ? utcDate(day.startsAt) : []));
  const dates = [...new Set([...(table.dates ?? []), ...completed])].filter(
    (date) => date >= utcDate(now - CANDIDATE_KEPT_MS),
  );
  return dates.length >= DAYS_TO_BE_FOUND ? { ...table, dates: undefined, isFound: true } : { ...table, dates };
}

/** `leftOut` is the number of tables that would be feeds, but for the limit. One that is not watched takes only a spare place. */
export function sortByTable(
  before: KnownTable[],
  declared: string[],
  { days, failures }: { days: LoadDay[]; failures: FailureRow[] },
  now: Instant,
  isUnwatched: (table: KnownTable) => boolean = () => false,
): { shown: Shown[]; leftOut: number } {
  const tables = new Map<string, KnownTable>(declared.map((name) => [name, { name }]));
  for (const table of before) tables.set(table.name, table);
  const resolve = nameResolver(
    [...tables.keys()],
    days.map(nameOf).filter((name) => !isPassing(name)),
  );
  const all = new Map<string, Shown>();
  function shownOf(name: string): Shown {
    const shown = all.get(name) ?? { table: { ...tables.get(name), name }, days: [], failures: [] };
    all.set(name, shown);
    return shown;
  }
  for (const name of tables.keys()) shownOf(name);

  const idOf = new Map(
    days
      .toSorted((a, b) => a.startsAt - b.startsAt)
      .flatMap((day) => (day.path && day.tableId ? [[nameOf(day), day.tableId] as const] : [])),
  );
  function namesOf(row: LoadDay | FailureRow): string[] {
    const names = resolve(nameOf(row));
    const withId = names.filter((name) => row.tableId && (idOf.get(name) ?? tables.get(name)?.id) === row.tableId);
    return withId.length === 1 ? withId : names;
  }
  for (const row of failures.toSorted((a, b) => b.failure.at - a.failure.at)) {
    const [name, other] = namesOf(row);
    if (name && !other) shownOf(name).failures.push(row);
  }
  for (const day of days) {
    const names = namesOf(day);
    const only = names.length === 1 ? names[0] : undefined;
    if (only) shownOf(only).days.push(day);
    else for (const shown of names.map(shownOf)) shown.ambiguous = withAmbiguous(shown.ambiguous, day);
  }

  const withSchemas = groupBy(
    [...all.keys()].filter((name) => withoutSchema(name) !== name && !isPassing(name)),
    withoutSchema,
  );
  const staging = new Map(
    [...all.values()].flatMap(({ table: { name }, days }) =>
      days[0] && isPassing(name) ? [[filledThrough(name), name] as const] : [],
    ),
  );

  const isDeclared = new Set(declared);
  const judged = [...all.values()].map((shown): Shown => {
    const { name } = shown.table;
    const table = {
      ...withDates(shown.table, shown.days, now),
      id: idOf.get(name) ?? shown.table.id,
      isDeclared: isDeclared.has(name) || undefined,
      knownAs: withSchemas.get(name),
      stagedIn: isDeclared.has(name) ? (staging.get(withoutSchema(name)) ?? shown.table.stagedIn) : undefined,
    };
    return { ...shown, table };
  });
  const rank = ({ table }: Shown) => (table.isDeclared ? 2 : Number(Boolean(tables.get(table.name)?.isFound)));
  const listed = judged.filter(({ table }) => table.isFound || table.isDeclared);
  const feeds = listed.filter(({ table }) => !isUnwatched(table)).sort((a, b) => rank(b) - rank(a));
  const unwatched = listed.filter(({ table }) => isUnwatched(table));
  const candidates = judged
    .filter(
      ({ table }) => !table.isFound && !table.isDeclared && (table.dates?.length || tables.get(table.name)?.isDeclared),
    )
    .sort((a, b) => (b.table.dates?.length ?? 0) - (a.table.dates?.length ?? 0) || b.days.length - a.days.length);
  return {
    shown: [...[...feeds, ...unwatched].slice(0, MAX_TABLES), ...candidates.slice(0, MAX_TABLES)],
    leftOut: Math.max(0, feeds.length - MAX_TABLES),
  };
}
