import { cannotSee } from '../../check/blind-spots.ts';
import type { KnownIntegration } from '../../check/state.ts';
import {
  type Assessment,
  clear,
  type FindingText,
  firing,
  inconclusive,
  type Subject,
  unknown,
} from '../../core/finding.ts';
import { isWhole } from '../../core/reading.ts';
import { quoteIdentifier, quoteLiteral } from '../../core/text.ts';
import { describeSpan, HOUR_MS } from '../../core/time.ts';
import { type Dated, present, sightOfOne } from '../../core/versions.ts';
import type { Scene } from '../interface/context.ts';
import { describeError, fixOf, hasWiderCause, severityOfTables, showErrors } from './errors.ts';
import { isUnderWay, stateNumber } from './states.ts';

/** How long an integration may take to be created and to get its database. */
export const SET_UP_MS = HOUR_MS;

const MAY_BE_LARGE = 'A large source can take this long. If the count of tables is not moving, ask AWS Support.';
const KNOWN_STATUSES = ['creating', 'active', 'modifying', 'failed', 'deleting', 'syncing', 'needs_attention'];

function reported(
  integration: KnownIntegration,
  verb: string,
): Pick<FindingText, 'since' | 'summary' | 'evidence' | 'commands'> {
  const { errors, arn, sourceArn, status, statusSince } = integration;
  const told = errors.slice(0, 3).map(describeError);
  return {
    since: statusSince,
    summary: `AWS reports that the integration ${verb}${told.length > 0 ? `: ${told.join('; ')}.` : ', and gives no error.'}`,
    evidence: { status, arn, sourceArn, errors: errors.slice(0, 10) },
    commands: showErrors(integration),
  };
}

function needsAttention(scene: Scene, subject: Subject, integration: Dated<KnownIntegration>): Assessment {
  const sight = sightOfOne(scene.memory.integrations, integration);
  if (integration.status === 'active') return clear('integration-needs-attention', subject, sight);
  if (integration.status !== 'needs_attention')
    return inconclusive('integration-needs-attention', subject, 'It is not active yet.', sight);
  const text = reported(integration, 'needs attention');
  const severity = severityOfTables(scene, integration);
  if (severity === 'ignored') {
    const nextStep = 'Nothing: the tables in `ignoreTables` account for it.';
    return firing('integration-needs-attention', subject, { ...text, severity: 'info', nextStep });
  }
  const nextStep =
    fixOf(integration) ??
    "Read AWS's message in the console, and mend what it describes. After a restore of a snapshot older than the " +
      'integration, restore a later one, or delete the integration and create it again.';
  const beyondTables = (severity === undefined && hasWiderCause(integration)) || undefined;
  return firing('integration-needs-attention', subject, { ...text, severity, nextStep, beyondTables });
}

function failed(scene: Scene, subject: Subject, integration: Dated<KnownIntegration>): Assessment {
  const sight = sightOfOne(scene.memory.integrations, integration);
  if (integration.status !== 'failed') return clear('integration-failed', subject, sight);
  const after =
    integration.source === 's3'
      ? 'Then create its jobs again, and load the files that arrived meanwhile with `recover`.'
      : 'What was replicated stays readable meanwhile.';
  return firing('integration-failed', subject, {
    ...reported(integration, 'has failed'),
    nextStep: `A failed integration does not recover: mend the cause, delete it and create it again. ${after}`,
  });
}

function stuck(scene: Scene, subject: Subject, integration: Dated<KnownIntegration>): Assessment {
  const sight = sightOfOne(scene.memory.integrations, integration);
  const { now, memory, settings, resumedAt = 0 } = scene;
  const { id, arn, status, statusSince, createdAt = statusSince } = integration;
  const fire = (since: number, doing: string, nextStep: string, commands?: string[]) =>
    firing('integration-stuck', subject, {
      since,
      summary: `The integration has been ${doing} for ${describeSpan(now - since)}.`,
      evidence: { status, arn },
      nextStep,
      commands,
    });

  if (status === 'creating' && now - createdAt > SET_UP_MS) {
    return fire(createdAt, 'being created', "Check the source's settings, and the warehouse's resource policy.");
  }
  if (status === 'syncing' || status === 'modifying' || status === 'deleting') {
    if (now - Math.max(statusSince, resumedAt) > settings.thresholds.resync) {
      return fire(statusSince, status, MAY_BE_LARGE);
    }
    if (now - statusSince > settings.thresholds.resync)
      return unknown('integration-stuck', subject, `It is still ${status}, and the warehouse has only just resumed.`);
  }
  if (integration.source === 's3') return clear('integration-stuck', subject, sight);
  if (!memory.sql || memory.replicas.sight?.state !== 'seen')
    return unknown('integration-stuck', subject, 'SQL has not shown whether it has a database.');
  const pending = present(memory.replicas).filter(
    (each) => each.integrationId === id && each.state === 'PendingDbConnectState',
  );
  if ((memory.sql.awaitingDatabase.includes(id) || pending.length > 0) && memory.sql.asOf - createdAt > SET_UP_MS) {
    const create = `CREATE DATABASE ${quoteIdentifier('<name>')} FROM INTEGRATION ${quoteLiteral(id)};`;
    const nextStep =
      'Nothing replicates until it has one. For a PostgreSQL or Oracle source, add DATABASE and its name.';
    return fire(createdAt, 'without a destination database', nextStep, [create]);
  }
  // The status may read `active` all the while.
  for (const { integrationId, name, state, stateSince, lastSeenAt } of present(memory.replicas)) {
    if (integrationId !== id || stateSince === undefined || !isUnderWay(stateNumber(state))) continue;
    if (lastSeenAt - stateSince <= settings.thresholds.resync) continue;
    return lastSeenAt - resumedAt > settings.thresholds.resync
      ? fire(stateSince, `creating the schema of ${name}`, MAY_BE_LARGE)
      : unknown(
          'integration-stuck',
          subject,
          'It is still creating its schema, and the warehouse has only just resumed.',
        );
  }
  const hasDatabase = present(memory.replicas).some((each) => each.integrationId === id);
  return clear('integration-stuck', subject, sight, ...(hasDatabase ? [] : [memory.replicas.sight]));
}

export function integrationMissing(scene: Scene, subject: Subject, goneAt?: number): Assessment {
  const sight = subject.kind === 'integration' ? scene.memory.integrations.sight : scene.memory.replicas.sight;
  if (goneAt === undefined && !isWhole(sight))
    return unknown('integration-missing', subject, 'Not all of them were seen.');
  const what = subject.kind === 'integration' ? 'integration' : 'zero-ETL database';
  return firing('integration-missing', subject, {
    since: goneAt ?? scene.memory.replicas.knownSince ?? scene.now,
    summary: goneAt ? `The ${what} is gone.` : `The configuration names this ${what}, and it was not found.`,
    evidence: {},
    nextStep: goneAt
      ? 'Create it again; CloudTrail shows who deleted it. If it was meant to go, `retire` it.'
      : 'Create it, or correct its name under `replicas:`, which is that of the destination database.',
  });
}

export function assessIntegration(scene: Scene, integration: Dated<KnownIntegration>): Assessment[] {
  const subject: Subject = { kind: 'integration', name: integration.name };
  const { sight } = scene.memory.integrations;
  if (integration.goneAt !== undefined) return [integrationMissing(scene, subject, integration.goneAt)];
  // Its status is a memory, which is no ground to open or to end anything.
  if (sight?.state !== 'seen' || integration.lastSeenAt < sight.asOf) return [];

  const listed = sightOfOne(scene.memory.integrations, integration);
  if (!KNOWN_STATUSES.includes(integration.status)) {
    const cause = reported(integration, `has the unknown status "${integration.status}"`).summary;
    const cure = 'See in the console whether it is delivering.';
    return [clear('integration-missing', subject, listed), cannotSee(scene, subject, [{ cause, cure }])];
  }
  const always = [clear('integration-missing', subject, listed), clear('cannot-see', subject, listed)];
  // Being deleted is no recovery.
  if (integration.status === 'deleting') {
    const overdue = stuck(scene, subject, integration);
    return overdue.state === 'firing' ? [...always, overdue] : always;
  }
  return [
    ...always,
    failed(scene, subject, integration),
    needsAttention(scene, subject, integration),
    stuck(scene, subject, integration),
  ];
}
