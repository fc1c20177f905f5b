import { CATALOGUE } from '../core/catalogue.ts';
import { type Assessment, subjectKey } from '../core/finding.ts';
import type { Doubt } from '../core/report.ts';

export const NOTHING_TO_WATCH = 'There is no COPY JOB and no integration here to be healthy.';

const HELD_BACK = { maintenance: 'a maintenance window', restore: 'a restore' };

function reasonFor(assessment: Assessment): string | undefined {
  if (assessment.state === 'unknown') return assessment.why;
  if (assessment.state !== 'firing' || assessment.finding.severity === 'info') return undefined;
  const { mutedBy, code, finding } = assessment;
  if (mutedBy !== 'maintenance' && mutedBy !== 'restore') return undefined;
  return `${CATALOGUE[code].title}, which ${HELD_BACK[mutedBy]} may explain: ${finding.summary}`;
}

/** The reasons for an unknown status that no finding gives, each once for its subject. */
export function doubtsOf(assessments: Assessment[]): Doubt[] {
  const doubts = assessments.flatMap((each) => {
    const why = reasonFor(each);
    return why ? { subject: each.subject, why } : [];
  });
  return [...new Map(doubts.map((each) => [`${subjectKey(each.subject)} ${each.why}`, each])).values()];
}
