import { CATALOGUE } from '../core/catalogue.ts';
import { type Assessment, extentOf, type Finding, sameSubject, subjectKey } from '../core/finding.ts';
import { LONGEST_GAP_IN_CHECKS_MS } from '../core/limits.ts';
import type { Acknowledgement, OperatorActions } from '../core/operator-actions.ts';
import type { Judgement } from '../core/report.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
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
  SETTLE_MS,
} from './incident.ts';

interface CheckOutcome extends Judgement {
  operatorActions: OperatorActions;
  before: Incident[];
  now: Instant;
}

const LONGEST_GAP_IN_NEWS_MS = 6 * HOUR_MS;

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

function endingOfSuspicion({ finding }: Incident, { report, before, now }: CheckOutcome): Ending {
  const newestAt = ({ failures }: Finding) => failures?.newestAt ?? 0;
  const isOldNews = (found: Finding) =>
    before
      .filter((each) => isOpen(each) && questionKey(each.finding) === questionKey(found))
      .some((each) => extentOf(each.finding) >= extentOf(found) && newestAt(each.finding) >= newestAt(found));
  const confirmed = report.findings.filter(
    (each) => each.code === finding.code && !each.unconfirmed && each.severity !== 'info' && !isOldNews(each),
  );
  if (finding.subject.kind === 'warehouse' && confirmed.length > 0) {
    return { how: 'traced', at: now, to: confirmed.map((each) => each.subject.name) };
  }
  return { how: report.sql.looked ? 'refuted' : 'faded', at: now };
}

type Mending = Pick<Extract<Assessment, { state: 'clear' }>, 'mendedAt' | 'mendedBy'> & { isBySql?: boolean };

/** SQL may look only every few hours, and the problem ended when it was mended, not when that was seen. */
function recoveryOf(incident: Incident, at: Instant, { mendedAt, mendedBy, isBySql }: Mending): Ending {
  const { finding, sqlAsOf } = incident;
  const cureAt = mendedBy?.find((each) => each > lastTrueAt(incident)) ?? mendedBy?.at(-1) ?? 0;
  if (cureAt > finding.since) return { how: 'recovered', at, mendedAt: Math.min(at, cureAt) };
  // An earlier mending is that of some other file.
  if (mendedAt !== undefined && mendedAt > (sqlAsOf ?? at) - MINUTE_MS)
    return { how: 'recovered', at, mendedAt: Math.max(finding.since, Math.min(at, mendedAt)) };
  // Any problem goes unseen while no check runs, or none can read it.
  const wasLongUnseen =
    at - lastTrueAt(incident) > LONGEST_GAP_IN_CHECKS_MS ||
    ((isBySql || CATALOGUE[finding.code].endedBySql) && at - (sqlAsOf ?? at) > 15 * MINUTE_MS);
  return { how: 'recovered', at, atLatest: wasLongUnseen || undefined };
}

/** It was seen to be untrue or, with `harmless`, to be no more than `info`. */
function subside(
  incident: Incident,
  check: CheckOutcome,
  { harmless, ...mending }: Mending & { harmless?: Finding },
): IncidentChange {
  const { now } = check;
  const ack = freshAckOf(incident, check);
  if (ack) return end(incident, { how: 'acknowledged', at: now, by: ack });

  const clearSince = incident.clearSince ?? now;
  const suspicion = incident.suspected ? endingOfSuspicion(incident, check) : undefined;
  if (isFlapping(incident) && now - clearSince < SETTLE_MS && suspicion?.how !== 'traced') {
    return { incident: { ...incident, latest: 'clear', clearSince } };
  }
  if (harmless) return end(incident, { how: 'eased', at: clearSince, summary: harmless.summary });
  return end(incident, suspicion ?? recoveryOf(incident, clearSince, mending));
}

/** A cause that has not been told, or a failure after all the earlier ones were mended. */
function hasNewCause(incident: Incident, finding: Finding): boolean {
  const { toldOf } = incident;
  const isUntold = toldOf && finding.failures?.causes.some((each) => !toldOf.causes.includes(each));
  const mendedForMs = timeMendedUnseen(incident, finding);
  return isUntold || mendedForMs > (isFlapping(incident) ? SETTLE_MS : 0);
}

/** From the last failure that was known to the first that is open now, if all the earlier ones have been mended. */
function timeMendedUnseen({ toldOf, finding: before, silenced }: Incident, { failures, since }: Finding): number {
  // What failed during a silence is news when that ends.
  const { newestAt = Infinity } = (silenced ? toldOf : before.failures) ?? {};
  return failures && toldOf ? Math.max(0, since - newestAt) : 0;
}

/** A problem that was mended and came back between two looks flaps like one that was seen to. */
function returnsOf(incident: Incident, finding: Finding): number {
  const mendedForMs = timeMendedUnseen(incident, finding);
  if (mendedForMs === 0 || incident.silenced) return incident.returns;
  return mendedForMs < SETTLE_MS ? incident.returns + 1 : 0;
}

/** A suspicion is told once between two looks, and no more often than a further failure would be. */
function withSuspicion(
  incident: Incident,
  suspicion: string | undefined,
  { report, now }: CheckOutcome,
): IncidentChange {
  const { suspicionToldAt: toldAt = -Infinity } = incident;
  const isNews = suspicion !== undefined && toldAt < (report.sql.asOf ?? 0) && now - toldAt >= LONGEST_GAP_IN_NEWS_MS;
  const told = isNews && !incident.silenced && { suspicionToldAt: now };
  return { incident: { ...incident, suspicion, ...told }, news: isNews ? 'suspected' : undefined };
}

/** Every further failure is told, but ever less often, so that a feed which rejects every file does not report each one. */
function hasFailedAgain({ toldOf, news, openedAt }: Incident, { failures }: Finding, now: Instant): boolean {
  const gapMs = Math.min(LONGEST_GAP_IN_NEWS_MS, Math.max(HOUR_MS, news.at - openedAt));
  const isDue = now - news.at >= gapMs || news.kind === 'suspected';
  return (failures?.newestAt ?? 0) > (toldOf?.newestAt ?? Infinity) && isDue;
}

function hasGrown({ news }: Incident, finding: Finding, now: Instant): boolean {
  if (now - news.at < HOUR_MS) return false;
  const { retoldOn } = CATALOGUE[finding.code];
  return retoldOn === 'growth'
    ? extentOf(finding) > news.extent
    : retoldOn === 'doubling' && extentOf(finding) >= 2 * news.extent;
}

/** One may be mended as another fails, which leaves the count as it was. */
function hasNewMember({ news }: Incident, { members = [] }: Finding, now: Instant): boolean {
  const told = new Set(news.members ?? members);
  return now - news.at >= HOUR_MS && members.some((each) => !told.has(each));
}

/** After some are mended, what is new is measured from those that are left. */
function stillTold(news: Incident['news'], finding: Finding): Incident['news'] {
  const current = finding.members && new Set(finding.members);
  const members = current && news.members ? news.members.filter((each) => current.has(each)) : finding.members;
  return { ...news, extent: Math.min(news.extent, extentOf(finding)), members };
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
    toldOf: before.toldOf ?? finding.failures,
    sqlAsOf: check.report.sql.asOf,
    clearSince: undefined,
    lastFiringAt: now,
    lastCriticalAt: critical ? now : before.lastCriticalAt,
    suspected: before.suspected && finding.unconfirmed === true,
    returns: returnsOf(before, finding),
    outlivedAck: renewed ? ack.at : before.outlivedAck,
  };
  const change = withSuspicion(incident, finding.suspicion, check);
  return { ...change, news: reasons.find(([, holds]) => holds)?.[0] ?? change.news };
}

/** Nothing shows that it is over, so only a person's word can end it. */
function stayOpen(incident: Incident, check: CheckOutcome, whyOpen?: string, suspicion?: string): IncidentChange {
  const ack = freshAckOf(incident, check);
  if (ack && !incident.suspected && ack.through >= incident.lastFiringAt) {
    return end(incident, { how: 'acknowledged', at: check.now, by: ack });
  }
  return withSuspicion({ ...incident, latest: 'unknown', whyOpen }, suspicion, check);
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
      ? subside(incident, check, { ...assessment, isBySql: assessment.asOf === check.report.sql.asOf })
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
    : persist(incident, finding, check);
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
