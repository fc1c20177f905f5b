// How an incident that is no longer found is said to have ended, and when.
import { CATALOGUE } from '../core/catalogue.ts';
import { extentOf, type Finding, type Mending } from '../core/finding.ts';
import { LONGEST_GAP_IN_CHECKS_MS } from '../core/limits.ts';
import type { Report } from '../core/report.ts';
import { type Instant, MINUTE_MS } from '../core/time.ts';
import { type Ending, type Incident, isOpen, lastTrueAt, questionKey } from './incident.ts';

export function endingOfSuspicion({ finding }: Incident, before: Incident[], report: Report): Ending {
  const now = report.checkedAt;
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

/** SQL may look only every few hours, and the problem ended when it was mended, not when that was seen. */
export function recoveryOf(incident: Incident, at: Instant, mending: Mending = {}, isBySql = false): Ending {
  const { finding, sqlAsOf = at } = incident;
  const recovered = { how: 'recovered', at } as const;
  const cureAt = mending.cures?.find((each = 0) => each > lastTrueAt(incident)) ?? mending.cures?.at(-1) ?? 0;
  if (cureAt > finding.since) return { ...recovered, mendedAt: Math.min(at, cureAt) };
  // What SQL had already read when it last found the problem did not end it.
  const sinceFound = (time = 0) =>
    time > sqlAsOf - MINUTE_MS ? Math.max(finding.since, Math.min(at, time)) : undefined;
  const mendedAt = sinceFound(mending.at);
  if (mendedAt !== undefined) return { ...recovered, mendedAt };
  // Any problem goes unseen while no check runs, or none can read it.
  const wasLongUnseen =
    at - lastTrueAt(incident) > LONGEST_GAP_IN_CHECKS_MS ||
    ((isBySql || CATALOGUE[finding.code].endedBySql) && at - sqlAsOf > 15 * MINUTE_MS);
  return wasLongUnseen ? { ...recovered, mendedAt: sinceFound(mending.overBy), atLatest: true } : recovered;
}
