import { replicaSettings, type Settings } from '../../../config/settings.ts';
import type { FreeMetrics, KnownIntegration, MetricPoint } from '../../../core/facts.ts';
import { known } from '../../../core/reading.ts';
import { type Instant, MINUTE_MS, SECOND_MS } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { Suspicion } from '../../../sql-budget/sql-budget.ts';
import { SET_UP_MS } from '../../integrations/integrations.ts';
import { describeState, isBroken, isUnderWay, REPLICATING, stateNumber } from '../../integrations/states.ts';
import { presentIntegrations } from '../../integrations/suspicions.ts';
import type { FreeSignals } from '../../interface/feed-kind.ts';
import type { ReplicaFacts } from '../state/replica.ts';
import type { ZeroEtlContext, ZeroEtlState } from '../state/state.ts';
import { isResyncing, totalOf } from '../state/table-groups.ts';
import { allowedLagMs } from './replicas.ts';

/** The metric gives the best state among the databases. One that is under way has no outcome to look at yet. */
function changeOfState(state: number, replicas: ReplicaFacts[]): string | undefined {
  const bySql = replicas.map((each) => stateNumber(each.state));
  if (isBroken(state)) return bySql.length > 0 && bySql.every(isBroken) ? undefined : 'stopped replicating';
  if (bySql.length === 0 || bySql.includes(state) || isUnderWay(state)) return undefined;
  return state === REPLICATING ? 'resumed replicating' : `is ${describeState(state)}`;
}

/** Where AWS's metrics and the last SQL disagree about an integration, as a suspicion. */
function disagreement(
  integration: KnownIntegration,
  replicas: ReplicaFacts[],
  gauges: FreeMetrics['integrations'][number] | undefined,
  state: ZeroEtlState,
  settings: Settings,
): Pick<Suspicion, 'why' | 'suspected'> | undefined {
  const { name } = integration;
  const [only, other] = replicas;
  const subject = only && !other ? ({ kind: 'zero-etl', name: only.name } as const) : undefined;
  const { failedTables, duplicatesFound = [], lagSeconds } = gauges ?? {};
  const byMetric = gauges?.state?.value;

  const failedBySql = replicas.reduce((sum, each) => sum + each.failedTables, 0);
  if (failedTables !== undefined && failedTables !== failedBySql) {
    const suspected = failedTables > failedBySql ? ({ code: 'table-failed', subject } as const) : undefined;
    return { why: `the failed tables of ${name} went from ${failedBySql} to ${failedTables}`, suspected };
  }
  const { fewerFailedAt = 0 } = state.gauges?.find(({ id }) => id === integration.id) ?? {};
  if (failedTables && fewerFailedAt > (state.answeredAt ?? Infinity)) {
    return {
      why: `the failed tables of ${name} changed, and are ${failedTables} again`,
      suspected: { code: 'table-failed', subject },
    };
  }
  const change = byMetric === undefined ? undefined : changeOfState(byMetric, replicas);
  if (change) {
    return {
      why: `${name} ${change}`,
      suspected: isBroken(byMetric) ? { code: 'replication-error', subject } : undefined,
    };
  }
  const groups = known(state.replicaViews?.tables)?.filter((group) =>
    replicas.some((each) => each.name === group.database),
  );
  const duplicatesBySql = totalOf(groups?.filter((group) => group.cause === 'duplicates') ?? []);
  const isNews = ({ at, value }: MetricPoint) => at + MINUTE_MS > (state.answeredAt ?? 0) && value > duplicatesBySql;
  if (duplicatesFound.some(isNews)) {
    return { why: `tables of ${name} were found to hold duplicates`, suspected: { code: 'table-failed', subject } };
  }
  // The lag of a lone database is judged from the metric itself.
  const exceeds = (each: ReplicaFacts, lagMs = 0) =>
    lagMs > allowedLagMs(each, integration, replicaSettings(settings, each.name).thresholds.lag);
  const lagging = replicas.some((each) => exceeds(each, (lagSeconds?.value ?? 0) * SECOND_MS));
  if (other && lagSeconds && lagging !== replicas.some((each) => exceeds(each, each.lagMs))) {
    return { why: `the lag of ${name} crossed its limit` };
  }
  return undefined;
}

/** Conditions seen at the last look that will by now have lasted long enough to be findings, if they still hold. */
function ripening(state: ZeroEtlState, settings: Settings, answeredAt: Instant, now: Instant): Suspicion[] {
  const crossed = (at: Instant) => answeredAt <= at && at < now;
  const resyncs = (known(state.replicaViews?.tables) ?? []).filter((group) => {
    const limitMs = replicaSettings(settings, group.database).thresholds.resync;
    return (
      isResyncing(group) && !group.ignored && crossed((group.resync?.since ?? group.oldestUpdateAt ?? 0) + limitMs)
    );
  });
  const idle = present(state.integrations).filter(
    (each) => state.replicaViews?.awaitingDatabase.includes(each.id) && crossed((each.createdAt ?? 0) + SET_UP_MS),
  );
  return [
    ...resyncs.map((group) => `tables of ${group.database} may be resyncing still`),
    ...idle.map((each) => `${each.name} may still have no database`),
  ].map((why) => ({ topic: why, since: now, why }));
}

function compare(context: ZeroEtlContext, integration: KnownIntegration) {
  const { state, settings, metrics } = context;
  const replicas = present(state.replicas).filter((each) => each.integrationId === integration.id);
  const gauges = known(metrics)?.integrations.find((each) => each.id === integration.id);
  return { ...integration, replicas, gauges, differs: disagreement(integration, replicas, gauges, state, settings) };
}

const compareAll = (context: ZeroEtlContext) => presentIntegrations(context).map((each) => compare(context, each));

/** By integration id. */
export function disagreementsIn(context: ZeroEtlContext): Record<string, string> {
  return Object.fromEntries(compareAll(context).flatMap(({ id, differs }) => (differs ? [[id, differs.why]] : [])));
}

/** Between looks: once the metrics have caught up with SQL, the same disagreement is news again. */
export function lastingDisagreements(context: ZeroEtlContext): Record<string, string> {
  const now = disagreementsIn(context);
  return Object.fromEntries(Object.entries(context.state.disagreements ?? {}).filter(([id, why]) => now[id] === why));
}

/** What AWS's zero-ETL metrics, and the passing of time, say since SQL last answered. */
export function suspectReplicas(context: ZeroEtlContext): FreeSignals {
  const { state, settings, now } = context;
  const answeredAt = state.answeredAt ?? now;
  const compared = compareAll(context);
  const suspicions = compared.flatMap(({ id, name, gauges, differs }): Suspicion[] => {
    // A disagreement that a look has already failed to resolve is no reason for another.
    if (differs)
      return differs.why === state.disagreements?.[id] ? [] : [{ topic: `metrics of ${name}`, since: now, ...differs }];
    // The count is of each interval, so it may be of another table than those that SQL has shown.
    const hasMore = gauges?.duplicatesFound?.some(({ at, value }) => at + MINUTE_MS > answeredAt && value > 0);
    const why = `more tables of ${name} may hold duplicates`;
    return hasMore ? [{ topic: `duplicates in ${name}`, since: now, why, minor: true }] : [];
  });
  // One healthy database hides a broken one in `IntegrationState`.
  const isBeyondMetrics = compared.some(
    ({ replicas, gauges }) => replicas.length > 1 || (replicas.length === 1 && gauges?.state === undefined),
  );
  return {
    suspicions: [...ripening(state, settings, answeredAt, now), ...suspicions],
    isUnwatched: isBeyondMetrics,
  };
}
