import { digest } from '../core/digest.ts';
import { type Assessment, extentOf, type Subject, sameSubject, subjectKey } from '../core/finding.ts';
import type { Report } from '../core/report.ts';
import { type IncidentLog, isOpen, questionKey } from './incident.ts';

/** A digest of what a report says that an incident or a status could turn on. `only` narrows it to those feeds. */
export function gistOf({ findings, feeds }: Report, only?: Subject[]): string {
  const isShown = (subject: Subject) => only?.some((feed) => sameSubject(feed, subject)) ?? true;
  const problems = findings
    .filter(({ severity, subject, code }) => severity !== 'info' && code !== 'cannot-see' && isShown(subject))
    // One file or table may be mended as another fails, which leaves the count as it was.
    .map((each) => [
      questionKey(each),
      extentOf(each),
      each.unconfirmed,
      each.suspicion,
      each.failures?.causes,
      each.failures?.newestAt,
      each.members?.toSorted(),
    ]);
  const statuses = feeds.flatMap((feed) => (isShown(feed) ? `${subjectKey(feed)} ${feed.status}` : []));
  return digest(JSON.stringify([problems.map((each) => JSON.stringify(each)).sort(), statuses.sort()]));
}

/** The open incidents that these answers would end. A cure under way and one that is done give the same report. */
export function endedBy(assessments: Assessment[], { incidents }: IncidentLog): string[] {
  const over = new Set(assessments.filter(({ state }) => ['clear', 'not-applicable'].includes(state)).map(questionKey));
  const waiting = incidents.filter((each) => isOpen(each) && each.latest !== 'clear' && !each.forgotten);
  return waiting.map(({ finding }) => questionKey(finding)).filter((key) => over.has(key));
}
