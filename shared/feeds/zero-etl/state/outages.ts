// Looks may be hours apart, so Redshift's log of changes dates the end of a database's trouble with its tables.
import { replicaSettings, type Settings } from '../../../config/settings.ts';
import { groupBy } from '../../../core/group-by.ts';
import { known, type Reading } from '../../../core/reading.ts';
import { type Instant, latest } from '../../../core/time.ts';
import type { ReplicaFacts, TableGroup } from './replica.ts';
import type { ZeroEtlState } from './state.ts';
import { isAtRest, isFailed, totalOf } from './table-groups.ts';

export interface TableOutage {
  database: string;
  beganAt: Instant;
  endedAt: Instant;
  /** It was more than a resync. */
  failed: boolean;
}

const isOut = (group: TableGroup) => !group.ignored && (isFailed(group) || !isAtRest(group));

/** For each database that has no failed or resyncing table left, how many it had before. */
export function tablesMended(
  before: Reading<TableGroup[]> | undefined,
  now: Reading<TableGroup[]> | undefined,
): Map<string, number> {
  const groupsNow = groupBy(known(now) ?? [], ({ database }) => database);
  const wereOut = groupBy(known(before)?.filter(isOut) ?? [], ({ database }) => database);
  const mended = [...wereOut].filter(([database]) => groupsNow.get(database)?.some(isOut) === false);
  return new Map(mended.map(([database, groups]) => [database, totalOf(groups)]));
}

/** The log may lack a table that was dropped at the source or held duplicates, and then its last mending proves nothing. */
function dateMending(
  { lastFailures }: ReplicaFacts,
  outages: TableOutage[],
  seen: { tables: number; at: Instant },
  resyncThresholdMs: number,
): ReplicaFacts['mendedAt'] {
  if (outages.filter(({ beganAt }) => beganAt <= seen.at).length < seen.tables) return undefined;
  const lastEndOf = (own: TableOutage[]) => latest(own.map(({ endedAt }) => endedAt));
  const failures = outages.filter(({ failed }) => failed);
  const wereFailed = totalOf(lastFailures?.groups.filter(({ ignored }) => !ignored) ?? []);
  return {
    failures: failures.length < wereFailed ? undefined : lastEndOf(failures),
    resyncs: lastEndOf(outages.filter(({ beganAt, endedAt }) => endedAt - beganAt > resyncThresholdMs)),
  };
}

export function withMendings(
  state: ZeroEtlState,
  { outages, mended, lastLookAt }: { outages: TableOutage[]; mended: Map<string, number>; lastLookAt: Instant },
  settings: Settings,
): ZeroEtlState {
  const versions = state.replicas.versions.map((replica) => {
    const tables = mended.get(replica.name);
    if (tables === undefined || replica.goneAt !== undefined) return replica;
    const own = outages.filter(({ database }) => database === replica.name);
    const { resync } = replicaSettings(settings, replica.name).thresholds;
    return { ...replica, mendedAt: dateMending(replica, own, { tables, at: lastLookAt }, resync) };
  });
  return { ...state, replicas: { ...state.replicas, versions } };
}
