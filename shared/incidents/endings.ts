// How an incident that is no longer found is said to have ended, and when.
import { CATALOGUE } from '../core/catalogue.ts';
import { type Assessment, extentOf, type Finding } from '../core/finding.ts';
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

export type Mending = Pick<Extract<Assessment, { state: 'clear' }>, 'mendedAt' | 'mendedBy'> & { isBySql?: boolean };

/** SQL may look only every few hours, and the problem ended when it was mended, not when that was seen. */
export function recoveryOf(incident: Incident, at: Instant, { mendedAt, mendedBy, isBySql }: Mending): Ending {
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
