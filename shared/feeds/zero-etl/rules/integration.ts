// What only SQL shows of a zero-ETL integration: the tables behind its errors, and a database that it never got.

import { namesIn } from '../../../aws-text/allow-list.ts';
import { causeOf } from '../../../aws-text/table-reasons.ts';
import { replicaSettings } from '../../../config/settings.ts';
import { SEVERITY_RANK, type Severity } from '../../../core/catalogue.ts';
import type { KnownIntegration } from '../../../core/facts.ts';
import { type Assessment, clear, type Subject, unknown } from '../../../core/finding.ts';
import { isWhole, known, type ReadStatus } from '../../../core/reading.ts';
import { quoteIdentifier, quoteLiteral } from '../../../core/text.ts';
import { MINUTE_MS } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import { tableCause } from '../../integrations/causes.ts';
import type { IntegrationError } from '../../integrations/errors.ts';
import { MAY_BE_LARGE, SET_UP_MS, stuckSince } from '../../integrations/integrations.ts';
import { isUnderWay, stateNumber } from '../../integrations/states.ts';
import type { FailedTables, ReplicaFacts } from '../state/replica.ts';
import type { ZeroEtlContext } from '../state/state.ts';
import { isFailed, totalOf } from '../state/table-groups.ts';

/** How long a status may outlast the failed tables that caused it. */
const STATUS_LAG_MS = 30 * MINUTE_MS;

/**
 * The failed tables of a database. Where none is seen now, those of an earlier look stand in while the status that they
 * caused may last, so that neither mending them nor one look without the view pages.
 */
function failedTablesOf({ state, now }: ZeroEtlContext, replica: ReplicaFacts, statusSince: number): FailedTables[] {
  const failed =
    known(state.replicaViews?.tables)?.filter((each) => each.database === replica.name && isFailed(each)) ?? [];
  if (failed.length > 0 || !replica.lastFailures) return failed;
  const { groups, endedAt = now } = replica.lastFailures;
  const stillCount = endedAt >= statusSince && now - endedAt < STATUS_LAG_MS && replica.failedTables <= totalOf(groups);
  return stillCount ? groups : [];
}

function explains(failed: FailedTables[], { code, message }: IntegrationError): boolean {
  const cause = causeOf(message, code);
  const named = namesIn(message ?? '', 'table');
  return failed.some((group) =>
    cause ? group.cause === cause : group.examples.some(({ schema, table }) => named.includes(`${schema}.${table}`)),
  );
}

/**
 * Where failed tables account for every error, the integration is as severe as they are: `ignored` if `ignoreTables`
 * has them all, else what is configured for `table-failed`.
 */
export function severityOfTables(
  context: ZeroEtlContext,
  { id, errors, statusSince }: KnownIntegration,
): Severity | 'ignored' | undefined {
  const { state, settings } = context;
  const replicas = present(state.replicas).filter((each) => each.integrationId === id);
  function worstOf(names: string[]): Severity | undefined {
    const severities = names.map((name) => {
      const { severity } = replicaSettings(settings, name);
      return (typeof severity === 'object' ? severity['table-failed'] : severity) ?? 'critical';
    });
    return severities.sort((a, b) => SEVERITY_RANK[b] - SEVERITY_RANK[a])[0];
  }

  const byDatabase = replicas.map((replica) => ({ replica, failed: failedTablesOf(context, replica, statusSince) }));
  const failed = byDatabase.flatMap((each) => each.failed);
  const isAll = byDatabase.every((each) => each.replica.failedTables <= totalOf(each.failed));
  if (
    (isWhole(state.replicaViews?.tables) || isAll) &&
    failed.length > 0 &&
    errors.every((error) => explains(failed, error))
  ) {
    return worstOf(failed.flatMap((group) => (group.ignored ? [] : group.database))) ?? 'ignored';
  }
  // The status may run ahead of the last look, or outlast the failure. Its errors still say that tables are the cause.
  const isOfTables = ({ code, message }: IntegrationError) => tableCause(causeOf(message, code) ?? '').ofTables;
  return errors.length > 0 && errors.every(isOfTables) ? worstOf(replicas.map((each) => each.name)) : undefined;
}

export function stuckInWarehouse(
  context: ZeroEtlContext,
  integration: KnownIntegration,
  lastRead: ReadStatus | undefined,
): Assessment {
  const { state, settings, resumedAt = 0 } = context;
  const { id, statusSince, createdAt = statusSince } = integration;
  const subject: Subject = { kind: 'integration', name: integration.name };
  if (!state.sql || state.replicas.lastRead?.state !== 'seen')
    return unknown('integration-stuck', subject, 'SQL has not shown whether it has a database.');
  const pending = present(state.replicas).filter(
    (each) => each.integrationId === id && each.state === 'PendingDbConnectState',
  );
  if (
    (state.replicaViews?.awaitingDatabase.includes(id) || pending.length > 0) &&
    state.sql.asOf - createdAt > SET_UP_MS
  ) {
    const create = `CREATE DATABASE ${quoteIdentifier('<name>')} FROM INTEGRATION ${quoteLiteral(id)};`;
    const nextStep =
      'Nothing replicates until it has one. For a PostgreSQL or Oracle source, add DATABASE and its name.';
    return stuckSince(context, integration, createdAt, 'without a destination database', {
      nextStep,
      commands: [create],
    });
  }
  // The status may read `active` all the while.
  for (const { integrationId, name, state: inSql, stateSince, lastSeenAt } of present(state.replicas)) {
    if (integrationId !== id || stateSince === undefined || !isUnderWay(stateNumber(inSql))) continue;
    if (lastSeenAt - stateSince <= settings.thresholds.resync) continue;
    return lastSeenAt - resumedAt > settings.thresholds.resync
      ? stuckSince(context, integration, stateSince, `creating the schema of ${name}`, { nextStep: MAY_BE_LARGE })
      : unknown(
          'integration-stuck',
          subject,
          'It is still creating its schema, and the warehouse has only just resumed.',
        );
  }
  const hasDatabase = present(state.replicas).some((each) => each.integrationId === id);
  return clear('integration-stuck', subject, lastRead, ...(hasDatabase ? [] : [state.replicas.lastRead]));
}
