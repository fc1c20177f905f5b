import type { Finding } from '../core/finding.ts';
import type { Judgement } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { keyOfIncident } from './alarm-keys.ts';
import { type Incident, type IncidentChange, isCritical, isPaging, questionKey } from './incident.ts';

/**
 * Holds back the page of each critical incident until it has been critical for its delay. A page that has begun is never
 * taken back, since the alarm would then claim a recovery.
 */
export function withPageHolds(
  steps: IncidentChange[],
  before: Incident[],
  delayMsOf: (finding: Finding) => number,
  now: Instant,
): IncidentChange[] {
  const paging = before.filter(isPaging);
  const wasPaging = new Set(paging.map(({ finding }) => questionKey(finding)));
  const foundFiring = new Set(paging.map(({ alarm }) => alarm));

  return steps.map((step): IncidentChange => {
    if (step.incident.ending) return step;
    const { pageHold, ...incident } = step.incident;
    if (pageHold?.isUnproven && incident.latest !== 'firing') return step;
    const hasPaged = wasPaging.has(questionKey(incident.finding)) || foundFiring.has(keyOfIncident(incident));
    const delayMs = isCritical(incident) && !hasPaged ? delayMsOf(incident.finding) : 0;
    if (delayMs === 0) return { ...step, incident };

    // One that flaps stays open while it is clear, and its time starts when it is back.
    const since = incident.latest === 'clear' ? undefined : (pageHold?.since ?? now);
    const until = (since ?? now) + delayMs;
    const isDue = now >= until && incident.latest !== 'muted';
    return { ...step, incident: isDue ? incident : { ...incident, pageHold: { since, until } } };
  });
}

/** A further cause of a problem that is paging would page at once, so it counts only when it has lasted its delay too. */
export function withCausesHeld(
  judgement: Judgement,
  before: Incident[],
  delayMsOf: (finding: Finding) => number,
): Judgement {
  const paging = new Set(before.filter(isPaging).map(({ finding }) => questionKey(finding)));
  const now = judgement.report.checkedAt;
  const assessments = judgement.assessments.map((each) => {
    if (each.state !== 'firing' || !paging.has(questionKey(each))) return each;
    const { failures, causesSince } = each.finding;
    if (!failures || !causesSince) return each;
    const causes = failures.causes.filter((cause) => now - (causesSince[cause] ?? 0) >= delayMsOf(each.finding));
    return { ...each, finding: { ...each.finding, failures: { ...failures, causes } } };
  });
  return { ...judgement, assessments };
}
