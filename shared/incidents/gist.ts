import { digest } from '../core/digest.ts';
import { extentOf, type Subject, sameSubject, subjectKey } from '../core/finding.ts';
import type { Report } from '../core/report.ts';
import { questionKey } from './incident.ts';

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
