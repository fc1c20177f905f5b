import { extentOf, sameSubject } from '../core/finding.ts';
import type { OperatorActions } from '../core/operator-actions.ts';
import type { Report } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { keyOfIncident } from './alarm-keys.ts';
import { type Ending, type Incident, type IncidentChange, isCritical, isOpen, questionKey } from './incident.ts';

type Forgotten = NonNullable<Incident['forgotten']>;

/** A problem that began after the first look since the loss is another one, and so is one of fewer files. */
function isFound(incident: Incident, forgotten: Forgotten, steps: IncidentChange[], report: Report): boolean {
  const isOldEnough = (since: Instant) => since <= (forgotten.lookedAt ?? report.checkedAt);
  if (incident.alarm) {
    // The alarm may also have been firing for files whose fate can no longer be known.
    const isInDoubt = report.findings.some(
      ({ code, subject }) => code === 'files-unverified' && sameSubject(subject, incident.finding.subject),
    );
    return (
      !isInDoubt &&
      steps.some(
        ({ incident: other }) =>
          isCritical(other) &&
          !other.alarm &&
          !other.suspected &&
          keyOfIncident(other) === incident.alarm &&
          isOldEnough(other.finding.since),
      )
    );
  }
  const found = report.findings.find((each) => questionKey(each) === questionKey(incident.finding));
  return (
    incident.latest === 'firing' &&
    found !== undefined &&
    !found.unconfirmed &&
    isOldEnough(found.since) &&
    extentOf(found) >= forgotten.extent
  );
}

function wordOn(
  { finding }: Incident,
  { at }: Forgotten,
  operatorActions: OperatorActions,
  now: Instant,
): Ending | undefined {
  const ack = operatorActions.acknowledgements.find(
    (each) => sameSubject(each.subject, finding.subject) && each.through >= at,
  );
  if (ack) return { how: 'acknowledged', at: now, by: ack };
  const retirement = operatorActions.retirements.find(
    (each) => sameSubject(each.subject, finding.subject) && each.at >= at,
  );
  return retirement && { how: 'retired', at: now, by: retirement };
}

/** An incident whose proof was lost becomes an ordinary one when it is found again. Until then only a person ends it. */
export function settleForgotten(
  steps: IncidentChange[],
  report: Report,
  operatorActions: OperatorActions,
): IncidentChange[] {
  const now = report.checkedAt;
  return steps.map((step): IncidentChange => {
    const { forgotten, ...incident } = step.incident;
    if (!forgotten || !isOpen(incident)) return step;
    const word = wordOn(incident, forgotten, operatorActions, now);
    const found = isFound(incident, forgotten, steps, report);
    if (incident.latest === 'unknown' && (word || found)) {
      return { incident: { ...incident, ending: word ?? { how: 'found', at: now } }, news: 'ended' };
    }
    if (word || found) return { ...step, incident };
    const hasLooked = (report.sql.asOf ?? 0) >= forgotten.at;
    return {
      ...step,
      incident: {
        ...incident,
        forgotten: { ...forgotten, lookedAt: forgotten.lookedAt ?? (hasLooked ? now : undefined) },
      },
    };
  });
}
