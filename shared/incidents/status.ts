import { CATALOGUE } from '../core/catalogue.ts';
import { type Subject, sameSubject } from '../core/finding.ts';
import { type Report, type Status, worstStatus } from '../core/report.ts';
import { type Incident, isOpen } from './incident.ts';

/** A problem is known until it is known to have ended. Blindness, a muted symptom and what is unproven are not. */
function statusOf({ finding, latest, suspected, forgotten }: Incident): Status {
  const isKnown =
    finding.code !== 'cannot-see' && latest !== 'muted' && !suspected && !(forgotten && latest !== 'firing');
  return isKnown ? 'unhealthy' : 'unknown';
}

/** The report with the open incidents counted in, so that nothing reads healthy above one. */
export function withOpenIncidents(report: Report, incidents: Incident[]): Report {
  const open = incidents.filter(isOpen);
  function counted(status: Status, ...subjects: Subject[]): Status {
    const own = open.filter(
      ({ finding }) =>
        CATALOGUE[finding.code].mutesWarehouse || subjects.some((each) => sameSubject(each, finding.subject)),
    );
    return worstStatus([status, ...own.map(statusOf)]);
  }
  const integration = (name = ''): Subject => ({ kind: 'integration', name });
  return {
    ...report,
    status: worstStatus([report.status, ...open.map(statusOf)]),
    feeds: report.feeds.map((feed) => ({ ...feed, status: counted(feed.status, feed, integration(feed.integration)) })),
    integrations: report.integrations.map((each) => ({
      ...each,
      status: counted(each.status, integration(each.name)),
    })),
  };
}
