// Asks every question of each destination database. This folder has zero-ETL's findings and suspicions.

import { replicaSettings } from '../../../config/settings.ts';
import type { IntegrationFacts } from '../../../core/facts.ts';
import {
  type Assessment,
  clear,
  firing,
  inconclusive,
  type Subject,
  unknown,
  withMending,
} from '../../../core/finding.ts';
import { isWhole, known, type ReadFailure, seenAt } from '../../../core/reading.ts';
import type { FeedDetails } from '../../../core/report.ts';
import { describeSpan, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS } from '../../../core/time.ts';
import { type Dated, present } from '../../../core/versions.ts';
import { integrationGone } from '../../integrations/integrations.ts';
import { isReplicating, stateNumber } from '../../integrations/states.ts';
import { cannotSee } from '../../interface/cannot-see.ts';
import type { AssessedFeed } from '../../interface/feed-kind.ts';
import type { Gauges, ReplicaFacts, TableGroup } from '../state/replica.ts';
import { integrationOf, watchedReplicas, type ZeroEtlContext } from '../state/state.ts';
import { hasUnknownState, isFailed, nameTables, totalOf } from '../state/table-groups.ts';
import { errorByMetric, replicationError } from './replication-error.ts';
import { resyncStuck, tableFailed, tablesResyncing } from './tables.ts';

const MINIMUM_LATENCY_MS = { s3: 0, database: 0, dynamodb: 15 * MINUTE_MS, application: HOUR_MS };

const NOTABLE_LAG_MS = 2 * MINUTE_MS;

export function allowedLagMs(
  replica: ReplicaFacts,
  integration: IntegrationFacts | undefined,
  marginMs: number,
): number {
  return Math.max(replica.refreshIntervalMs, MINIMUM_LATENCY_MS[integration?.source ?? 'database']) + marginMs;
}

/** AWS's metrics are for the whole integration, so they can stand in for SQL only where there is one database. */
function ownGauges({ state }: Pick<ZeroEtlContext, 'state'>, { integrationId }: ReplicaFacts): Gauges | undefined {
  const alone = present(state.replicas).filter((each) => each.integrationId === integrationId).length === 1;
  return alone ? state.gauges?.find((each) => each.id === integrationId) : undefined;
}

export function lagOf(
  context: Pick<ZeroEtlContext, 'state'>,
  replica: Dated<ReplicaFacts>,
): { lagMs?: number; asOf: Instant } {
  const point = ownGauges(context, replica)?.lagSeconds;
  return point && point.at > replica.lastSeenAt
    ? { lagMs: point.value * SECOND_MS, asOf: point.at }
    : { lagMs: replica.lagMs, asOf: replica.lastSeenAt };
}

/** The tables of one database, or nothing if they could not be read. */
export function tablesOf({ state }: Pick<ZeroEtlContext, 'state'>, replica: ReplicaFacts): TableGroup[] | undefined {
  const groups = known(state.replicaViews?.tables)?.filter((group) => group.database === replica.name);
  return groups?.length === 0 && replica.replicatedTables + replica.failedTables > 0 ? undefined : groups;
}

function replicationLag(context: ZeroEtlContext, subject: Subject, replica: Dated<ReplicaFacts>): Assessment {
  const integration = integrationOf(context.state, replica);
  const allowedMs = allowedLagMs(replica, integration, replicaSettings(context.settings, replica.name).thresholds.lag);
  // An idle source may have no lag at all.
  const { lagMs = 0, asOf } = lagOf(context, replica);
  if (lagMs <= allowedMs) {
    // So may a database that has stopped.
    return isReplicating(replica)
      ? clear('replication-lag', subject, seenAt(asOf))
      : inconclusive('replication-lag', subject, 'It is not replicating.', seenAt(asOf));
  }
  if (asOf - (context.resumedAt ?? 0) <= allowedMs)
    return unknown('replication-lag', subject, 'It is behind, and the warehouse has only just resumed.');
  return firing('replication-lag', subject, {
    since: asOf - lagMs + allowedMs,
    summary: `The database is ${describeSpan(lagMs)} behind its source, where ${describeSpan(allowedMs)} is allowed.`,
    evidence: { lagSeconds: Math.round(lagMs / SECOND_MS), allowedSeconds: allowedMs / SECOND_MS },
    nextStep: 'Look for a bulk change or a long transaction at the source, and for a warehouse short of capacity.',
  });
}

function unknownStates(replica: ReplicaFacts, groups: TableGroup[] = []): ReadFailure[] {
  const cure = 'See in the console whether it is replicating.';
  const causes = groups
    .filter((group) => hasUnknownState(group) && !group.ignored)
    .map((group) => `${nameTables([group])} has the unknown state "${group.state}".`);
  if (stateNumber(replica.state) === undefined)
    causes.unshift(`The database has the unknown state "${replica.state}".`);
  return causes.map((cause) => ({ cause, cure }));
}

function assessReplica(context: ZeroEtlContext, replica: Dated<ReplicaFacts>): Assessment[] {
  const subject: Subject = { kind: 'zero-etl', name: replica.name };
  const { lastRead } = context.state.replicas;
  if (replica.goneAt !== undefined) return [integrationGone(subject, 'zero-ETL database', replica.goneAt)];
  const groups = tablesOf(context, replica);
  const settings = replicaSettings(context.settings, replica.name);
  const asOf = context.state.sql?.asOf ?? replica.lastSeenAt;
  const isCurrent = lastRead?.state === 'seen' && replica.lastSeenAt >= lastRead.asOf;
  const counts = isCurrent ? replica : { ...replica, failedTables: 0 };
  const ofTables = [
    withMending(tableFailed(subject, counts, groups, settings, asOf), { cures: [replica.mendedAt?.failures] }),
    withMending(resyncStuck(context, subject, groups, settings, asOf), { cures: [replica.mendedAt?.resyncs] }),
    ...tablesResyncing(subject, groups, asOf),
  ];
  if (!isCurrent) return [...errorByMetric(context, subject, replica), ...ofTables];
  return [
    clear('integration-missing', subject, seenAt(replica.lastSeenAt)),
    withMending(replicationError(context, subject, replica), { at: ownGauges(context, replica)?.repairedAt }),
    replicationLag(context, subject, replica),
    ...ofTables,
    cannotSee(context, subject, unknownStates(replica, groups)),
  ];
}

function replicaDetails(context: ZeroEtlContext, replica: Dated<ReplicaFacts>): FeedDetails {
  const { lagMs } = lagOf(context, replica);
  const integration = integrationOf(context.state, replica);
  const marginMs = Math.min(NOTABLE_LAG_MS, replicaSettings(context.settings, replica.name).thresholds.lag);
  const failed = tablesOf(context, replica)?.filter((group) => isFailed(group) && !group.ignored);
  return {
    verifiedAt: replica.lastSeenAt,
    lagSeconds: lagMs === undefined ? undefined : Math.max(0, Math.round(lagMs / SECOND_MS)),
    isFallingBehind: (lagMs ?? 0) > allowedLagMs(replica, integration, marginMs) || undefined,
    tables: { replicated: replica.replicatedTables, failed: failed ? totalOf(failed) : replica.failedTables },
  };
}

function neverFound({ state: { replicas }, now }: ZeroEtlContext, subject: Subject): Assessment {
  if (!isWhole(replicas.lastRead)) return unknown('integration-missing', subject, 'Not all of them were seen.');
  return firing('integration-missing', subject, {
    since: replicas.knownSince ?? now,
    summary: 'The configuration names this zero-ETL database, and it was not found.',
    evidence: {},
    nextStep: 'Create it, or correct its name under `replicas:`, which is that of the destination database.',
  });
}

export function assessReplicas(context: ZeroEtlContext): AssessedFeed[] {
  const [{ state }, kind] = [context, 'zero-etl' as const];
  const { feeds, expected } = watchedReplicas(state, context);
  const found = feeds.map((replica): AssessedFeed => {
    const integration = integrationOf(state, replica)?.name;
    const assessments = assessReplica(context, replica);
    return { kind, name: replica.name, integration, ...replicaDetails(context, replica), assessments };
  });
  return [
    ...found,
    ...expected.map((subject) => ({ kind, name: subject.name, assessments: [neverFound(context, subject)] })),
  ];
}
