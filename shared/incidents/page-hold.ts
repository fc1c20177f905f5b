import type { Finding } from '../core/finding.ts';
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
