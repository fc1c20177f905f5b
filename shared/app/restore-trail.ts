import pMap from 'p-map';
import { withAwsCall } from '../aws/call.ts';
import type { Runtime } from '../aws/runtime.ts';
import { groupBy } from '../core/group-by.ts';
import { HISTORY_KEPT_MS } from '../core/limits.ts';
import { known, readFailureOf } from '../core/reading.ts';
import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { readRestoreCalls } from '../restore/read/cloudtrail.ts';
import type { RestoreNews, RestoreState } from '../restore/restore.ts';
import { isAbout, RESTORE_CALLS } from '../restore/signals.ts';
import type { TrailMarks } from '../store/fleet.ts';

/** A call shows up late, and a check that is told of it may fail. Checks take a repeat for what it is. */
const OVERLAP_MS = HOUR_MS;
/** All that CloudTrail keeps: what a restore undid stays missing, however long the monitor was down. */
const LONGEST_LOOK_BACK_MS = 90 * DAY_MS;
/** A table restore is only noted, so it is asked for less often. */
const TABLES_EVERY_MS = 30 * MINUTE_MS;
/** The checks wait for this. */
const TIME_LIMIT_MS = 20 * SECOND_MS;
const TOLERATED_FAILURE_MS = 30 * MINUTE_MS;
const PLACES_AT_ONCE = 8;

async function readPlace(
  runtime: Runtime,
  warehouses: [Warehouse, ...Warehouse[]],
  mark: TrailMarks[string],
  deadline: Instant,
) {
  const now = runtime.now();
  const { readAt = mark.failingSince ?? now } = mark;
  const withTables = Math.floor(now / TABLES_EVERY_MS) > Math.floor(readAt / TABLES_EVERY_MS);
  const kinds = [...new Set(warehouses.map((each) => each.kind))];
  const names = kinds.flatMap((kind) => [
    ...RESTORE_CALLS[kind].whole,
    ...(withTables ? RESTORE_CALLS[kind].table : []),
  ]);
  const since = Math.max(Math.min(readAt - OVERLAP_MS, now - HISTORY_KEPT_MS), now - LONGEST_LOOK_BACK_MS);
  const reading = await withAwsCall(runtime, warehouses[0], deadline, (aws) => readRestoreCalls(aws, names, since));

  const readFailure = readFailureOf(reading);
  if (readFailure) runtime.log.warn("CloudTrail's history was not read whole", { cause: readFailure.cause });
  const failingSince = readFailure && (mark.failingSince ?? now);
  // An account that is out of reach is reported as such by its checks.
  const lasts = failingSince !== undefined && now - failingSince >= TOLERATED_FAILURE_MS && !readFailure?.unreachable;
  const gap: RestoreState['trailGap'] = lasts && readFailure ? { ...readFailure, since: failingSince } : undefined;
  const news = warehouses.map((warehouse): [string, RestoreNews] => {
    const signals = (known(reading) ?? [])
      .flatMap((each) => (isAbout(each, warehouse) ? each.signal : []))
      .filter((each) => !(each.kind === 'call' && each.table) || each.at >= readAt - OVERLAP_MS);
    return [warehouseId(warehouse), { signals, trail: { gap } }];
  });
  return { news, mark: { readAt: reading.state === 'seen' ? now : mark.readAt, failingSince, failure: readFailure } };
}

/**
 * Reads CloudTrail's history once for each account and Region, and gives what it says by warehouse id. It always goes
 * back as far as Redshift's history, since a warehouse may be new to the stack or have lost its state.
 */
export async function readTrails(
  runtime: Runtime,
  warehouses: Warehouse[],
  before: TrailMarks = {},
): Promise<{ news: Map<string, RestoreNews>; marks: TrailMarks }> {
  const deadline = runtime.now() + TIME_LIMIT_MS;
  const places = await pMap(
    groupBy(warehouses, ({ account, region }) => `${account}/${region}`),
    async ([place, here]) => ({ place, ...(await readPlace(runtime, here, before[place] ?? {}, deadline)) }),
    { concurrency: PLACES_AT_ONCE },
  );
  return {
    news: new Map(places.flatMap((each) => each.news)),
    marks: Object.fromEntries(places.map(({ place, mark }) => [place, mark])),
  };
}
