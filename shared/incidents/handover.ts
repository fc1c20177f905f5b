import { type Incident, type IncidentChange, isCritical, isOpen } from './incident.ts';

/** An alarm that is already firing could not page for this one. */
function firstFreeAlarm({ finding }: Incident, before: Incident[]): number {
  const alike = before.filter((each) => isOpen(each) && each.finding.code === finding.code);
  const taken = new Set(alike.map((each) => each.suspicionAlarm));
  let number = 1;
  while (taken.has(number)) number++;
  return number;
}

/** The first new problem that a suspicion has just been traced to, provided that the suspicion was paging. */
function heirOf({ incident, news }: IncidentChange, opened: Incident[]): Incident | undefined {
  const { ending, finding, silenced, pageHold } = incident;
  if (news !== 'ended' || ending?.how !== 'traced' || silenced || pageHold || finding.severity !== 'critical')
    return undefined;
  return opened.find(
    (each) => isCritical(each) && each.finding.code === finding.code && ending.to.includes(each.finding.subject.name),
  );
}

/** Gives each new suspicion about the warehouse an alarm, and leaves a traced one's page open for its feed. */
export function withSuspicionAlarms(steps: IncidentChange[], before: Incident[]): IncidentChange[] {
  const opened = steps.filter((step) => step.news === 'opened').map((step) => step.incident);
  const alarms = new Map<Incident, number | undefined>();
  for (const each of opened) {
    if (each.suspected && each.finding.subject.kind === 'warehouse') alarms.set(each, firstFreeAlarm(each, before));
  }
  for (const step of steps) {
    const heir = heirOf(step, opened);
    if (heir) alarms.set(heir, step.incident.suspicionAlarm);
  }
  return steps.map((step) => {
    const suspicionAlarm = alarms.get(step.incident);
    return suspicionAlarm ? { ...step, incident: { ...step.incident, suspicionAlarm } } : step;
  });
}
