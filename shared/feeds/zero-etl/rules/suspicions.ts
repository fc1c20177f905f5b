import type { KnownIntegration, Memory } from '../../../check/state.ts';
import { replicaSettings, type Settings } from '../../../config/settings.ts';
import type { FreeMetrics, MetricPoint, ReplicaFacts } from '../../../core/facts.ts';
import { known } from '../../../core/reading.ts';
import { type Instant, MINUTE_MS, SECOND_MS } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { Cadence, Suspicion } from '../../../sql-budget/sql-budget.ts';
import { SET_UP_MS } from '../../integrations/integrations.ts';
import { describeState, IN_ERROR, isUnderWay, REPLICATING, STOPPED, stateNumber } from '../../integrations/states.ts';
import { isResyncing, totalOf } from '../state/table-groups.ts';
import { allowedLagMs } from './replicas.ts';

type Gauges = FreeMetrics['integrations'][number];

export interface StatusSignals {
  suspicions: Suspicion[];
  signatures: Cadence['signatures'];
  /** Whether some database is beyond what AWS's metrics can vouch for. */
  unwatched: boolean;
}

const isBroken = (state: number | undefined) => state === IN_ERROR || state === STOPPED;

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
  gauges: Gauges | undefined,
  memory: Memory,
  settings: Settings,
): Pick<Suspicion, 'why' | 'feared'> | undefined {
  const { name } = integration;
  const [only, other] = replicas;
  const subject = only && !other ? ({ kind: 'zero-etl', name: only.name } as const) : undefined;
  const { failedTables, duplicatesFound = [], lagSeconds } = gauges ?? {};
  const state = gauges?.state?.value;

  const failedBySql = replicas.reduce((sum, each) => sum + each.failedTables, 0);
  if (failedTables !== undefined && failedTables !== failedBySql) {
    const feared = failedTables > failedBySql ? ({ code: 'table-failed', subject } as const) : undefined;
    return { why: `the failed tables of ${name} went from ${failedBySql} to ${failedTables}`, feared };
  }
  const change = state === undefined ? undefined : changeOfState(state, replicas);
  if (change) {
    return { why: `${name} ${change}`, feared: isBroken(state) ? { code: 'replication-error', subject } : undefined };
  }
  const groups = known(memory.sql?.tables)?.filter((group) => replicas.some((each) => each.name === group.database));
  const duplicatesBySql = totalOf(groups?.filter((group) => group.cause === 'duplicates') ?? []);
  const isNews = ({ at, value }: MetricPoint) => at + MINUTE_MS > (memory.answeredAt ?? 0) && value > duplicatesBySql;
  if (duplicatesFound.some(isNews)) {
    return { why: `tables of ${name} were found to hold duplicates`, feared: { code: 'table-failed', subject } };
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
function ripening(memory: Memory, settings: Settings, answeredAt: Instant, now: Instant): Suspicion[] {
  const crossed = (at: Instant) => answeredAt <= at && at < now;
  const resyncs = (known(memory.sql?.tables) ?? []).filter((group) => {
    const limitMs = replicaSettings(settings, group.database).thresholds.resync;
    return (
      isResyncing(group) && !group.ignored && crossed((group.resync?.since ?? group.oldestUpdateAt ?? 0) + limitMs)
    );
  });
  const idle = present(memory.integrations).filter(
    (each) => memory.sql?.awaitingDatabase.includes(each.id) && crossed((each.createdAt ?? 0) + SET_UP_MS),
  );
  return [
    ...resyncs.map((group) => `tables of ${group.database} may be resyncing still`),
    ...idle.map((each) => `${each.name} may still have no database`),
  ].map((why) => ({ topic: why, since: now, why }));
}

/** What has changed in the control plane and in AWS's zero-ETL metrics since SQL last answered. */
export function statusSignals(
  memory: Memory,
  integrations: KnownIntegration[],
  metrics: FreeMetrics | undefined,
  settings: Settings,
  now: Instant,
): StatusSignals {
  const answeredAt = memory.answeredAt ?? now;
  const signals: StatusSignals = {
    suspicions: ripening(memory, settings, answeredAt, now),
    signatures: [],
    unwatched: false,
  };
  const suspect = (topic: string, rest: Omit<Suspicion, 'topic' | 'since'>) =>
    signals.suspicions.push({ topic, since: now, ...rest });
  const before = new Map(memory.cadence.signatures.map((each) => [each.id, each]));

  for (const integration of integrations) {
    const { id, name, status, errors } = integration;
    const replicas = present(memory.replicas).filter((each) => each.integrationId === id);
    const gauges = metrics?.integrations.find((each) => each.id === id);
    const differs = disagreement(integration, replicas, gauges, memory, settings);
    const listed = [status, ...errors.map((error) => error.code).sort()].join();
    signals.signatures.push({ id, listed, disagreement: differs?.why });
    // One healthy database hides a broken one in `IntegrationState`.
    signals.unwatched ||= replicas.length > 1 || (replicas.length === 1 && gauges?.state === undefined);

    // The control plane ends its own findings, so good news needs SQL only for what SQL found.
    const minor = before.has(id) && /^(active|syncing)$/.test(listed) && memory.cadence.troubles.length === 0;
    // A disagreement that a look has already failed to resolve is no reason for another.
    if (differs && differs.why !== before.get(id)?.disagreement) suspect(`metrics of ${name}`, differs);
    else if (listed !== before.get(id)?.listed)
      suspect(`status of ${name}`, { why: `${name} is now ${status}`, minor });
    // The count is of each interval, so it may be of another table than those that SQL has shown.
    if (!differs && gauges?.duplicatesFound?.some(({ at, value }) => at + MINUTE_MS > answeredAt && value > 0)) {
      suspect(`duplicates in ${name}`, { why: `more tables of ${name} may hold duplicates`, minor: true });
    }
    before.delete(id);
  }
  if (before.size > 0) suspect('integrations', { why: 'an integration is gone' });
  if ((memory.resumedAt ?? 0) > answeredAt) suspect('warehouse', { why: 'the warehouse is back' });
  return signals;
}

/** Between looks: once the metrics have caught up with SQL, the same disagreement is news again. */
export function dropEndedDisagreements(
  before: Cadence['signatures'],
  now: Cadence['signatures'],
): Cadence['signatures'] {
  return before.map(({ id, listed, disagreement }) => {
    const lasts = now.find((each) => each.id === id)?.disagreement === disagreement;
    return lasts ? { id, listed, disagreement } : { id, listed };
  });
}
