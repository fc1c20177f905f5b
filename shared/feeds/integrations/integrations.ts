// The findings about an integration itself. This folder has what auto-copy and zero-ETL share.
import type { KnownIntegration } from '../../core/facts.ts';
import {
  type Assessment,
  clear,
  type FindingText,
  firing,
  inconclusive,
  type Subject,
  unknown,
} from '../../core/finding.ts';
import { describeSpan, HOUR_MS, type Instant } from '../../core/time.ts';
import { type Dated, readStatusOfOne } from '../../core/versions.ts';
import { cannotSee } from '../interface/cannot-see.ts';
import type { RuleContext } from '../interface/context.ts';
import type { IntegrationRules } from '../interface/feed-kind.ts';
import type { CommonState } from '../interface/state.ts';
import { describeError, fixOf, hasWiderCause, showErrors } from './errors.ts';

/** How long an integration may take to be created and to get its database. */
export const SET_UP_MS = HOUR_MS;

export const MAY_BE_LARGE = 'A large source can take this long. If the count of tables is not moving, ask AWS Support.';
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

function needsAttention<State extends CommonState>(
  context: RuleContext<State>,
  subject: Subject,
  integration: Dated<KnownIntegration>,
  rules?: IntegrationRules<State>,
): Assessment {
  const lastRead = readStatusOfOne(context.state.integrations, integration);
  if (integration.status === 'active') return clear('integration-needs-attention', subject, lastRead);
  if (integration.status !== 'needs_attention')
    return inconclusive('integration-needs-attention', subject, 'It is not active yet.', lastRead);
  const text = reported(integration, 'needs attention');
  const severity = rules?.severityOfErrors?.(context, integration);
  if (severity === 'ignored') {
    const nextStep = 'Nothing: the tables in `ignoreTables` account for it.';
    return firing('integration-needs-attention', subject, { ...text, severity: 'info', nextStep });
  }
  const nextStep =
    fixOf(integration) ??
    "Read AWS's message in the console, and mend what it describes. After a restore of a snapshot older than the " +
      'integration, restore a later one, or delete the integration and create it again.';
  const beyondTables = (severity === undefined && hasWiderCause(integration)) || undefined;
  // A wider cause is news only where tables were known to be the cause before.
  const failures = beyondTables ? { causes: ['beyond tables'] } : severity && { causes: [] };
  return firing('integration-needs-attention', subject, { ...text, severity, nextStep, beyondTables, failures });
}

function failed(context: RuleContext, subject: Subject, integration: Dated<KnownIntegration>, after = ''): Assessment {
  const lastRead = readStatusOfOne(context.state.integrations, integration);
  if (integration.status !== 'failed') return clear('integration-failed', subject, lastRead);

  return firing('integration-failed', subject, {
    ...reported(integration, 'has failed'),
    nextStep: `A failed integration does not recover: mend the cause, delete it and create it again. ${after}`,
  });
}

export function stuckSince(
  { now }: RuleContext,
  { name, status, arn }: KnownIntegration,
  since: Instant,
  doing: string,
  advice: Pick<FindingText, 'nextStep' | 'commands'>,
): Assessment {
  const summary = `The integration has been ${doing} for ${describeSpan(now - since)}.`;
  return firing(
    'integration-stuck',
    { kind: 'integration', name },
    { since, summary, evidence: { status, arn }, ...advice },
  );
}

function stuck<State extends CommonState>(
  context: RuleContext<State>,
  subject: Subject,
  integration: Dated<KnownIntegration>,
  rules?: IntegrationRules<State>,
): Assessment {
  const lastRead = readStatusOfOne(context.state.integrations, integration);
  const { now, settings, resumedAt = 0 } = context;
  const { status, statusSince, createdAt = statusSince } = integration;

  if (status === 'creating' && now - createdAt > SET_UP_MS) {
    const nextStep = "Check the source's settings, and the warehouse's resource policy.";
    return stuckSince(context, integration, createdAt, 'being created', { nextStep });
  }
  if (status === 'syncing' || status === 'modifying' || status === 'deleting') {
    if (now - Math.max(statusSince, resumedAt) > settings.thresholds.resync) {
      return stuckSince(context, integration, statusSince, status, { nextStep: MAY_BE_LARGE });
    }
    if (now - statusSince > settings.thresholds.resync)
      return unknown('integration-stuck', subject, `It is still ${status}, and the warehouse has only just resumed.`);
  }
  return rules?.stuckInWarehouse?.(context, integration, lastRead) ?? clear('integration-stuck', subject, lastRead);
}

/** `what` is the integration, or something that is a part of it. */
export function integrationGone(subject: Subject, what: string, goneAt: Instant): Assessment {
  const nextStep = 'Create it again; CloudTrail shows who deleted it. If it was meant to go, `retire` it.';
  return firing('integration-missing', subject, {
    since: goneAt,
    summary: `The ${what} is gone.`,
    evidence: {},
    nextStep,
  });
}

/** `rules` are those of the kind of feed that it carries. */
export function assessIntegration<State extends CommonState>(
  context: RuleContext<State>,
  integration: Dated<KnownIntegration>,
  rules?: IntegrationRules<State>,
): Assessment[] {
  const subject: Subject = { kind: 'integration', name: integration.name };
  const { lastRead } = context.state.integrations;
  if (integration.goneAt !== undefined) return [integrationGone(subject, 'integration', integration.goneAt)];
  // A status from an earlier check is no ground to open or to end anything.
  if (lastRead?.state !== 'seen' || integration.lastSeenAt < lastRead.asOf) return [];

  const listed = readStatusOfOne(context.state.integrations, integration);
  if (!KNOWN_STATUSES.includes(integration.status)) {
    const cause = reported(integration, `has the unknown status "${integration.status}"`).summary;
    const cure = 'See in the console whether it is delivering.';
    return [clear('integration-missing', subject, listed), cannotSee(context, subject, [{ cause, cure }])];
  }
  const always = [clear('integration-missing', subject, listed), clear('cannot-see', subject, listed)];
  // Being deleted is no recovery.
  if (integration.status === 'deleting') {
    const overdue = stuck(context, subject, integration, rules);
    return overdue.state === 'firing' ? [...always, overdue] : always;
  }
  return [
    ...always,
    failed(context, subject, integration, rules?.afterRecreating),
    needsAttention(context, subject, integration, rules),
    stuck(context, subject, integration, rules),
  ];
}
