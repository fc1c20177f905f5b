import { feedSettings, type Settings } from '../config/settings.ts';
import { CATALOGUE, type Code } from '../core/catalogue.ts';
import { type Assessment, type Subject, subjectKey } from '../core/finding.ts';
import { groupBy } from '../core/group-by.ts';

type Firing = Extract<Assessment, { state: 'firing' }>;

/** `integrationOf` gives the name of a feed's integration, by the feed's `subjectKey`. */
export function muteSymptoms(
  assessments: Assessment[],
  integrationOf: Map<string, string>,
  inMaintenance: boolean,
): Assessment[] {
  const causes = assessments.filter((each) => each.state === 'firing');
  const bySubject = groupBy(causes, (each) => subjectKey(each.subject));
  const ofWarehouse = causes.find((each) => CATALOGUE[each.code].mutesWarehouse)?.code;

  function causeOf({ code, subject, finding }: Firing): Firing['mutedBy'] {
    if (inMaintenance) return 'maintenance';
    if (ofWarehouse && code !== ofWarehouse) return ofWarehouse;
    // Nobody is told of an `info`, so it cannot stand in for a page.
    const causesIn = (of: Subject) =>
      (bySubject.get(subjectKey(of)) ?? [])
        .filter((cause) => !(cause.finding.severity === 'info' && finding.severity === 'critical'))
        .map((cause) => cause.code);
    const integration: Subject = { kind: 'integration', name: integrationOf.get(subjectKey(subject)) ?? '' };
    const explains = (codes: Code[] | 'all' = []) => codes === 'all' || codes.includes(code);
    return (
      causesIn(integration).find((cause) => explains(CATALOGUE[cause].mutesOfFeeds)) ??
      causesIn(subject).find((cause) => explains(CATALOGUE[cause].mutes))
    );
  }

  return assessments.map((each) => {
    const mutedBy = each.state === 'firing' ? (each.mutedBy ?? causeOf(each)) : undefined;
    return mutedBy ? { ...each, mutedBy } : each;
  });
}

/** Applies a feed's `severity:`. One severity for all its findings leaves notes and blindness as they are. */
export function withConfiguredSeverity(assessment: Assessment, settings: Settings): Assessment {
  if (assessment.state !== 'firing') return assessment;
  const { code, subject, finding } = assessment;
  const wanted = feedSettings(settings, subject)?.severity;
  const forAll = finding.severity === 'info' || code === 'cannot-see' ? undefined : wanted;
  const severity = typeof wanted === 'object' ? wanted[code] : forAll;
  if (finding.unconfirmed && severity !== 'info') return assessment;
  return typeof severity === 'string' ? { ...assessment, finding: { ...finding, severity } } : assessment;
}
