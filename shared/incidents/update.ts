import { CATALOGUE, SEVERITY_RANK } from '../core/catalogue.ts';
import { extentOf, type Finding, sameSubject } from '../core/finding.ts';
import { SETTLE_MS } from '../core/limits.ts';
import type { OperatorActions } from '../core/operator-actions.ts';
import type { Judgement, Report } from '../core/report.ts';
import { SUBJECT_KINDS } from '../core/subject-kinds.ts';
import { DAY_MS, type Instant } from '../core/time.ts';
import { withCausesHeld, withTold } from './causes.ts';
import { followIncidents } from './follow.ts';
import { settleForgotten } from './found-again.ts';
import { withFurtherPages } from './further-pages.ts';
import {
  type Incident,
  type IncidentChange,
  type IncidentLog,
  isCritical,
  isNotice,
  isOpen,
  isOwed,
  type Receipts,
  type Silence,
} from './incident.ts';
import { withPageHolds } from './page-hold.ts';
import { waitsToBeTold } from './shared-cause.ts';

/** Bounds the backlog of a webhook that stays dead. A message names only the first few anyway. */
const MAX_ENDED_KEPT = 1000;
/** A notice is remembered, so as not to be told again, for longer than Redshift remembers its cause. */
const NOTICE_KEPT_MS = 8 * DAY_MS;

export interface IncidentRules {
  /** Everyone who may be told, and those of them who are to hear of an incident. */
  destinations: string[];
  destinationsOf(incident: Incident): string[];
  remindEveryMs: number;
  /** How long a critical problem must last before it pages. */
  pageAfterMs(finding: Finding): number;
  operatorActions: OperatorActions;
  silences: Silence[];
  receipts: Receipts;
  /** Alarms that may be firing, also for incidents that have ended or been forgotten. */
  firingAlarms?: string[];
}

/** A silence on the database of a zero-ETL integration that has no other also covers the integration. */
function silenceOf(incident: Incident, report: Report, silences: Silence[]): Silence | undefined {
  const { subject } = incident.finding;
  const fed = subject.kind === 'integration' ? report.feeds.filter((feed) => feed.integration === subject.name) : [];
  const soleDatabase = fed.find(({ kind }) => fed.length === 1 && SUBJECT_KINDS[kind].isOneWithIntegration);
  return silences.find(
    ({ subject: silenced, until }) =>
      until > report.checkedAt &&
      (silenced.kind === 'warehouse' ||
        sameSubject(silenced, subject) ||
        (silenced.kind === 'integration' && silenced.name === incident.integration) ||
        (soleDatabase !== undefined && sameSubject(silenced, soleDatabase))),
  );
}

function applySilence({ incident, news }: IncidentChange, report: Report, silences: Silence[]): IncidentChange {
  if (incident.ending) return { incident, news };
  const silenced = silenceOf(incident, report, silences) !== undefined;
  const lifted = incident.silenced && isOpen(incident) && incident.latest !== 'muted' ? 'unsilenced' : undefined;
  // A page that has waited all this time must not rest on files that a look can no longer show to be missing.
  const isUnproven =
    lifted &&
    incident.news.sequence === 0 &&
    incident.latest === 'unknown' &&
    isCritical(incident) &&
    CATALOGUE[incident.finding.code].acknowledgeable &&
    !incident.forgotten &&
    !report.findings.some(({ code }) => code === 'cannot-see');
  const hold = isUnproven && { pageHold: { ...incident.pageHold, until: report.checkedAt, isUnproven } };
  return { incident: { ...incident, ...hold, silenced }, news: silenced ? undefined : (news ?? lifted) };
}

/** Tables that SQL has not seen failed since the integration began to need attention may have been mended long ago. */
function explains(tables: Incident, attention: Incident, { sql }: Report): boolean {
  const seenAt = Math.min(tables.lastFiringAt, sql.asOf ?? tables.lastFiringAt);
  return (
    !tables.suspected &&
    !attention.finding.beyondTables &&
    seenAt >= attention.finding.since &&
    CATALOGUE[attention.finding.code].toldThrough === tables.finding.code &&
    tables.integration === attention.finding.subject.name &&
    SEVERITY_RANK[tables.finding.severity] >= SEVERITY_RANK[attention.finding.severity]
  );
}

/** When one reminder is due, those that soon would be go with it, so that a warehouse has one message a period. */
function withReminders(steps: IncidentChange[], everyMs: number, now: Instant): IncidentChange[] {
  const quietFor = ({ incident, news }: IncidentChange) => {
    const speaks = isCritical(incident) && !incident.silenced && incident.latest !== 'muted';
    return speaks && !news ? now - incident.news.at : 0;
  };
  if (!steps.some((step) => quietFor(step) >= everyMs)) return steps;
  return steps.map((step) => (quietFor(step) >= everyMs / 2 ? { ...step, news: 'reminder' } : step));
}

function forget(incidents: Incident[], { destinations, receipts }: IncidentRules, now: Instant): Incident[] {
  const surplus = new Set(incidents.filter((each) => each.ending).slice(0, -MAX_ENDED_KEPT));
  return incidents.filter((incident) => {
    if (isOpen(incident)) return true;
    if (surplus.has(incident)) return false;
    const recent = incident.ending
      ? now - incident.ending.at < SETTLE_MS || now === incident.news.at
      : now - incident.lastFiringAt < NOTICE_KEPT_MS;
    return recent || destinations.some((each) => isOwed(incident, each, receipts[each] ?? 0));
  });
}

/** The incidents of a warehouse after a check, with all news numbered and addressed. */
export function updateIncidents(log: IncidentLog, judgement: Judgement, rules: IncidentRules): IncidentLog {
  const { report } = judgement;
  const { destinationsOf, remindEveryMs, pageAfterMs, operatorActions, silences } = rules;
  const now = report.checkedAt;
  const sequence = log.sequence + 1;
  const followed = followIncidents(log, withCausesHeld(judgement, log.incidents, pageAfterMs), operatorActions);
  const moved = settleForgotten(followed.steps, report, operatorActions);
  const steps = withFurtherPages(
    withPageHolds(moved, log.incidents, pageAfterMs, now).map((step) => applySilence(step, report, silences)),
    log.incidents,
    rules.firingAlarms,
  );
  const audible = steps.map((step) => step.incident).filter((each) => isOpen(each) && !each.silenced);

  const incidents = withReminders(steps, remindEveryMs, now).map(({ incident, news }): Incident => {
    // A notice goes to whoever is there when it happens.
    if (!news && (incident.ending || isNotice(incident))) return incident;
    const explained = audible.some((other) => explains(other, incident, report));
    const addressed =
      !incident.ending && !incident.silenced && incident.latest !== 'muted' && !explained && !incident.finding.inDigest;
    const joining = addressed
      ? destinationsOf(incident).filter((each) => !waitsToBeTold(incident, each, audible, now))
      : [];
    return {
      ...incident,
      explainsIntegration: audible.some((other) => explains(incident, other, report)),
      joinedAt: joining.some((each) => !(each in incident.audience)) ? now : incident.joinedAt,
      // A new cause pages only at a check that finds it.
      toldOf: news && incident.latest === 'firing' ? withTold(incident) : incident.toldOf,
      news: news
        ? { kind: news, sequence, at: now, extent: extentOf(incident.finding), members: incident.finding.members }
        : incident.news,
      audience: { ...Object.fromEntries(joining.map((each) => [each, sequence])), ...incident.audience },
    };
  });
  return { sequence, pending: followed.pending, incidents: forget(incidents, rules, now) };
}

export function destinationsOwed({ incidents }: IncidentLog, destinations: string[], receipts: Receipts): string[] {
  return destinations.filter((each) => incidents.some((incident) => isOwed(incident, each, receipts[each] ?? 0)));
}
