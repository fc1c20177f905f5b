// What is remembered of zero-ETL, and how a reading changes it. Nothing in this folder reads anything.

import type { Settings } from '../../../config/settings.ts';
import type { IntegrationFacts, KnownIntegration } from '../../../core/facts.ts';
import type { Subject } from '../../../core/finding.ts';
import { isWhole, type Reading } from '../../../core/reading.ts';
import type { Instant } from '../../../core/time.ts';
import { type Dated, newestVersions, present, track, type Versions } from '../../../core/versions.ts';
import type { RuleContext } from '../../interface/context.ts';
import type { RestoreContext } from '../../interface/restore-context.ts';
import type { CommonState } from '../../interface/state.ts';
import { sortWatched, type Watched, type WatchRules, watchedIntegrations } from '../../interface/watched.ts';
import type { Gauges, ReplicaFacts, TableGroup } from './replica.ts';

export interface ZeroEtlState extends CommonState {
  /** For each database, the time of the last reading of its lag that the history has. */
  lagCountedAt?: [name: string, at: Instant][];
  replicas: Versions<ReplicaFacts>;
  /** What the latest look found, beyond the list of databases. */
  replicaViews?: {
    /** Integrations that SVV_INTEGRATION lists with no destination database. */
    awaitingDatabase: string[];
    tables: Reading<TableGroup[]>;
  };
  /** The tables as the latest look for a restore found them. Those last `Synced` before it have a state of their own. */
  tablesAfterRestore?: Reading<TableGroup[]>;
  gauges?: Gauges[];
  /** By integration id: where its metrics and SQL disagreed at the last look, and still do. */
  disagreements?: Record<string, string>;
}

export type ZeroEtlContext = RuleContext<ZeroEtlState>;
export type ZeroEtlRestoreContext = RestoreContext<ZeroEtlState>;

export const isZeroEtl = ({ source }: IntegrationFacts): boolean => source !== 's3';

export function integrationOf(state: ZeroEtlState, replica: ReplicaFacts): Dated<KnownIntegration> | undefined {
  return state.integrations.versions.findLast(({ id }) => id === replica.integrationId);
}

/** A database is retired with its integration. */
export function watchedReplicas(
  state: ZeroEtlState,
  { settings, operatorActions }: WatchRules,
): Watched<Dated<ReplicaFacts>> {
  const seen = newestVersions(state.replicas);
  const unseen = Object.keys(settings.replicas).filter((name) => !seen.some((each) => each.name === name));
  const { feeds, expected, retired } = sortWatched('zero-etl', operatorActions, {
    seen,
    unseen,
    bornAt: (each) => each.firstSeenAt,
  });
  const kept = watchedIntegrations(state, operatorActions).feeds;
  const retiredIds = newestVersions(state.integrations).flatMap((each) => (kept.includes(each) ? [] : each.id));
  const alongWith = feeds.filter((each) => retiredIds.includes(each.integrationId));
  return {
    feeds: feeds.filter((each) => !alongWith.includes(each)),
    expected,
    retired: [...retired, ...alongWith.map(({ name }): Subject => ({ kind: 'zero-etl', name }))],
  };
}

export function rememberReplicas(state: ZeroEtlState, reading: Reading<ReplicaFacts[]>): ZeroEtlState {
  return { ...state, replicas: track(state.replicas, reading, (each) => `${each.integrationId} ${each.name}`) };
}

/** Whether AWS's own listing shows that there is no zero-ETL, and nothing else says that there is. */
export function hasNoZeroEtl({ integrations, replicas }: ZeroEtlState, settings: Settings): boolean {
  const onlyS3 = isWhole(integrations.lastRead) && !present(integrations).some(isZeroEtl);
  return onlyS3 && present(replicas).length + Object.keys(settings.replicas).length === 0;
}
