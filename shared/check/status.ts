// Derives every status in a report from the assessments.

import { CATALOGUE, SEVERITY_RANK } from '../core/catalogue.ts';
import { type Assessment, type Subject, subjectKey } from '../core/finding.ts';
import { groupBy } from '../core/group-by.ts';
import {
  type FeedReport,
  type IntegrationReport,
  type Report,
  type Status,
  statusOfAssessment,
  worstStatus,
} from '../core/report.ts';
import { doubtsOf, NOTHING_TO_WATCH } from './doubts.ts';

export interface Judged extends Pick<Report, 'warehouse' | 'checkedAt' | 'sql'> {
  feeds: Omit<FeedReport, 'status'>[];
  integrations: Omit<IntegrationReport, 'status'>[];
  assessments: Assessment[];
  /** Whether something that it depends on could not be read. */
  isHidden(subject: Subject): boolean;
  afterRestore(subject: Subject): Status;
  /** Only some feeds were asked about, so there being none says nothing. */
  isNarrowed?: boolean;
}

export function reportOf({ assessments, isHidden, afterRestore, isNarrowed, ...rest }: Judged): Report {
  const { feeds, integrations } = rest;
  const bySubject = groupBy(assessments, (each) => subjectKey(each.subject));
  const ofWarehouse = assessments.filter((each) => CATALOGUE[each.code].mutesWarehouse);
  function statusOf(subject: Subject, ...causes: Subject[]): Status {
    const own = [subject, ...causes].flatMap((each) => bySubject.get(subjectKey(each)) ?? []);
    const seen = isHidden(subject) ? 'unknown' : 'healthy';
    return worstStatus([seen, afterRestore(subject), ...[...ofWarehouse, ...own].map(statusOfAssessment)]);
  }

  const findings = assessments.flatMap((each) => (each.state === 'firing' && !each.mutedBy ? each.finding : []));
  const status = worstStatus([...assessments.map(statusOfAssessment), ...feeds.map(afterRestore)]);
  const isEmpty = !isNarrowed && status === 'healthy' && feeds.length + integrations.length === 0;
  const warehouse: Subject = { kind: 'warehouse', name: rest.warehouse.name };
  return {
    ...rest,
    status: isEmpty ? 'unknown' : status,
    feeds: feeds.map((feed) => ({
      ...feed,
      status: statusOf(feed, { kind: 'integration', name: feed.integration ?? '' }),
    })),
    integrations: integrations.map((each) => ({ ...each, status: statusOf({ kind: 'integration', name: each.name }) })),
    findings: findings.sort((a, b) => SEVERITY_RANK[b.severity] - SEVERITY_RANK[a.severity] || a.since - b.since),
    doubts: isEmpty ? [{ subject: warehouse, why: NOTHING_TO_WATCH }] : doubtsOf(assessments),
  };
}
