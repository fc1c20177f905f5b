import { type Finding, sameSubject } from '../core/finding.ts';
import type { OperatorActions } from '../core/operator-actions.ts';
import type { Judgement, Report } from '../core/report.ts';
import { followIncidents } from './follow.ts';
import { settleForgotten } from './found-again.ts';
import { type Incident, type IncidentLog, isOpen } from './incident.ts';
import { withOpenIncidents } from './status.ts';
import { caveatsOf } from './wording.ts';

function asLastSeen(incident: Incident): Finding {
  return { ...incident.finding, summary: [incident.finding.summary, ...caveatsOf(incident)].join(' ') };
}

/**
 * The report of a look by hand, with each of the stack's incidents that this look neither finds nor shows to be over.
 * With `narrowed`, only those of the feeds and integrations in the report count.
 */
export function withIncidentsCarriedOver(
  judgement: Judgement,
  log: IncidentLog,
  operatorActions: OperatorActions,
  narrowed: boolean,
): Report {
  const { report } = judgement;
  const inReport = [
    ...report.feeds,
    ...report.integrations.map(({ name }) => ({ kind: 'integration', name }) as const),
  ];
  const unproven = settleForgotten(followIncidents(log, judgement, operatorActions).steps, report, operatorActions)
    .map(({ incident }) => incident)
    // Blindness is the stack's own, and says nothing of what the caller could see.
    .filter((each) => isOpen(each) && each.latest === 'unknown' && each.finding.code !== 'cannot-see')
    .filter(({ finding }) => !narrowed || inReport.some((subject) => sameSubject(subject, finding.subject)));
  return { ...withOpenIncidents(report, unproven), findings: [...report.findings, ...unproven.map(asLastSeen)] };
}
