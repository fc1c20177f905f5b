import { CATALOGUE } from '../core/catalogue.ts';
import { type Assessment, extentOf, type Finding, type Mending, sameSubject, subjectKey } from '../core/finding.ts';
import { SETTLE_MS } from '../core/limits.ts';
import type { Acknowledgement, OperatorActions } from '../core/operator-actions.ts';
import type { Judgement } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { withCausesFollowed, withoutOldCauses } from './causes.ts';
import { endingOfSuspicion, recoveryOf } from './endings.ts';
import {
  type Ending,
  type Incident,
  type IncidentChange,
  type IncidentLog,
  isFlapping,
  isNotice,
  isOpen,
  lastTrueAt,
  type News,
  questionKey,
} from './incident.ts';
import { hasFailedAgain, hasGrown, hasNewCause, hasNewMember, returnsOf, stillTold, withSuspicion } from './news.ts';

interface CheckOutcome extends Judgement {
  operatorActions: OperatorActions;
  before: Incident[];
  now: Instant;
}

function ackOf({ code, subject }: Finding, { operatorActions }: CheckOutcome): Acknowledgement | undefined {
  if (!CATALOGUE[code].acknowledgeable) return undefined;
  return operatorActions.acknowledgements.find((each) => sameSubject(each.subject, subject));
}

function freshAckOf(incident: Incident, check: CheckOutcome): Acknowledgement | undefined {
  const ack = ackOf(incident.finding, check);
  return ack?.at === incident.outlivedAck ? undefined : ack;
}

function end(incident: Incident, ending: Ending): IncidentChange {
  return { incident: { ...incident, ending }, news: 'ended' };
}

/** It was seen to be untrue or, with `harmless`, to be no more than `info`. */
function subside(
  incident: Incident,
  check: CheckOutcome,
  { harmless, mending, isBySql }: { harmless?: Finding; mending?: Mending; isBySql?: boolean },
): IncidentChange {
  const { now } = check;
  const ack = freshAckOf(incident, check);
  if (ack) return end(incident, { how: 'acknowledged', at: now, by: ack });

  const clearSince = incident.clearSince ?? now;
  const suspicion = incident.suspected ? endingOfSuspicion(incident, check.before, check.report) : undefined;
  if (isFlapping(incident) && now - clearSince < SETTLE_MS && suspicion?.how !== 'traced') {
    return { incident: { ...incident, latest: 'clear', clearSince } };
  }
  if (harmless) return end(incident, { how: 'eased', at: clearSince, summary: harmless.summary });
  return end(incident, suspicion ?? recoveryOf(incident, clearSince, mending, isBySql));
}

function persist(before: Incident, finding: Finding, check: CheckOutcome): IncidentChange {
  const { now } = check;
  const critical = finding.severity === 'critical';
  const ack = freshAckOf(before, check);
  const renewed = ack && JSON.stringify(finding.evidence) !== JSON.stringify(before.finding.evidence);
  const wasCritical = before.finding.severity === 'critical' || now - (before.lastCriticalAt ?? 0) < SETTLE_MS;
  const reasons: [News, boolean | undefined][] = [
    ['confirmed', before.suspected && !finding.unconfirmed],
    ['escalated', critical && !wasCritical],
    ['renewed', renewed],
    ['new-cause', hasNewCause(before, finding)],
    ['grown', hasGrown(before, finding, now) || hasFailedAgain(before, finding, now)],
    [extentOf(finding) > before.news.extent ? 'grown' : 'changed', hasNewMember(before, finding, now)],
  ];
  const incident: Incident = {
    ...before,
    // A suspicion is dated by counts that may be of another failure.
    finding:
      renewed || (before.suspected && !finding.unconfirmed)
        ? finding
        : { ...finding, since: Math.min(finding.since, before.finding.since) },
    latest: 'firing',
    whyOpen: undefined,
    news: stillTold(before.news, finding),
    sqlAsOf: check.report.sql.asOf,
    clearSince: undefined,
    lastFiringAt: now,
    lastCriticalAt: critical ? now : before.lastCriticalAt,
    suspected: before.suspected && finding.unconfirmed === true,
    returns: returnsOf(before, finding),
    outlivedAck: renewed ? ack.at : before.outlivedAck,
  };
  const followed = withCausesFollowed(incident, now, renewed ? ack.at : undefined);
  const change = withSuspicion(followed, finding.suspicion, check.report);
  return { ...change, news: reasons.find(([, holds]) => holds)?.[0] ?? change.news };
}

/** Nothing shows that it is over, so only a person's word can end it. */
function stayOpen(incident: Incident, check: CheckOutcome, whyOpen?: string, suspicion?: string): IncidentChange {
  const ack = freshAckOf(incident, check);
  if (ack && !incident.suspected && ack.through >= incident.lastFiringAt) {
    return end(incident, { how: 'acknowledged', at: check.now, by: ack });
  }
  return withSuspicion({ ...incident, latest: 'unknown', whyOpen }, suspicion, check.report);
}

function follow(incident: Incident, assessment: Assessment | undefined, check: CheckOutcome): IncidentChange {
  const { subject } = incident.finding;
  if (check.retired.some((each) => sameSubject(each, subject))) {
    const { retirements } = check.operatorActions;
    const by = retirements.find((each) => sameSubject(each.subject, subject));
    const whole = retirements.find((each) => each.subject.kind === 'warehouse');
    return end(incident, { how: 'retired', at: check.now, by: by ?? whole });
  }
  const isTrue = assessment?.state === 'firing' && assessment.finding.severity !== 'info';
  if (incident.forgotten && !isTrue) {
    const whyOpen = 'The stored state that proved it was lost. If it is mended, `ack` it.';
    return { incident: { ...incident, latest: 'unknown', whyOpen } };
  }
  if (assessment?.state === 'not-applicable') {
    return end(incident, { how: 'withdrawn', at: check.now, why: assessment.why });
  }
  if (assessment?.state === 'clear') {
    const isProven = assessment.asOf > lastTrueAt(incident) || freshAckOf(incident, check);
    return isProven
      ? subside(incident, check, { mending: assessment.mending, isBySql: assessment.asOf === check.report.sql.asOf })
      : stayOpen(incident, check, 'No newer reading shows that it is over.');
  }
  // A cure that a look has seen under way ended later than that, whatever else dates it.
  const sqlAsOf = assessment?.state === 'inconclusive' ? check.report.sql.asOf : incident.sqlAsOf;
  if (assessment?.state !== 'firing') return stayOpen({ ...incident, sqlAsOf }, check, assessment?.why);
  if (assessment.mutedBy) {
    return { incident: { ...incident, latest: 'muted', lastMutedAt: check.now, clearSince: undefined } };
  }
  const { finding } = assessment;
  // A mere warning must not take the place of what SQL has proven, and so end its page.
  if (finding.unconfirmed && !incident.suspected) return stayOpen(incident, check, undefined, finding.summary);
  return finding.severity === 'info'
    ? subside(incident, check, { harmless: finding })
    : persist(withoutOldCauses(incident, check.now), finding, check);
}

function open(finding: Finding, previous: Incident | undefined, check: CheckOutcome): IncidentChange {
  const { now, report } = check;
  const { subject } = finding;
  const ending = previous?.ending;
  const endedByHand = ending?.how === 'acknowledged' || ending?.how === 'retired';
  const cameBack = previous && ending && !endedByHand && now - ending.at < SETTLE_MS;
  const incident: Incident = {
    finding,
    integration: report.feeds.find((feed) => sameSubject(feed, subject))?.integration,
    openedAt: now,
    sqlAsOf: report.sql.asOf,
    lastFiringAt: now,
    lastCriticalAt: finding.severity === 'critical' ? now : undefined,
    latest: 'firing',
    returns: cameBack ? previous.returns + 1 : 0,
    suspected: finding.unconfirmed === true,
    outlivedAck: ackOf(finding, check)?.at,
    news: { kind: 'opened', sequence: 0, at: now, extent: extentOf(finding) },
    audience: {},
  };
  return { incident, news: 'opened' };
}

/** A feed's notice covers all its files so far, and so is not news again when the oldest of them drops out. */
function isNewNotice({ since, subject }: Finding, previous: Incident | undefined): boolean {
  if (!previous) return true;
  return since !== previous.finding.since && (subject.kind === 'warehouse' || since > previous.openedAt);
}

/** Moves each incident on by one check, and opens those that are new. Who hears of it is decided afterwards. */
export function followIncidents(
  log: IncidentLog,
  judgement: Judgement,
  operatorActions: OperatorActions,
): { steps: IncidentChange[]; pending: IncidentLog['pending'] } {
  const check = { ...judgement, operatorActions, before: log.incidents, now: judgement.report.checkedAt };
  const answers = new Map(check.assessments.map((each) => [questionKey(each), each]));
  const newest = new Map(log.incidents.map((each) => [questionKey(each.finding), each]));
  const retired = new Set(check.retired.map(subjectKey));

  const steps = log.incidents.map((incident): IncidentChange => {
    const assessment = answers.get(questionKey(incident.finding));
    if (isOpen(incident)) return follow(incident, assessment, check);
    const stillShown = assessment?.state === 'firing' && newest.get(questionKey(assessment)) === incident;
    return { incident: isNotice(incident) && stillShown ? { ...incident, lastFiringAt: check.now } : incident };
  });

  const pending = Object.fromEntries(
    Object.entries(log.pending).filter(([key]) => ['unknown', 'inconclusive'].includes(answers.get(key)?.state ?? '')),
  );
  for (const [key, assessment] of answers) {
    if (assessment.state !== 'firing' || assessment.mutedBy || retired.has(subjectKey(assessment.subject))) continue;
    const { finding } = assessment;
    const { notice, holdMs = 0 } = CATALOGUE[finding.code];
    const previous = newest.get(key);
    const isNew = notice
      ? isNewNotice(finding, previous)
      : finding.severity !== 'info' && !(previous && isOpen(previous));
    if (!isNew) continue;

    const since = log.pending[key] ?? check.now;
    // The first check holds nothing back, so that a new deployment says all that is wrong in one message.
    if (check.now - since < holdMs && log.sequence > 0) pending[key] = since;
    else steps.push(open(notice ? finding : { ...finding, since: Math.min(finding.since, since) }, previous, check));
  }
  return { steps, pending };
}
