import { jobSettings, replicaSettings, type Settings } from '../config/settings.ts';
import type { Code } from '../core/catalogue.ts';
import { type Assessment, type Subject, subjectKey } from '../core/finding.ts';

/** Within one subject: each cause, and the symptoms that it explains. */
const EXPLAINS: Partial<Record<Code, Code[]>> = {
  'job-orphaned': ['job-stalled', 'source-silent', 'job-paused'],
  'job-paused': ['job-stalled', 'source-silent'],
  'replication-error': ['replication-lag', 'table-failed', 'table-resync-stuck'],
  'integration-failed': ['integration-stuck'],
  'integration-needs-attention': ['integration-stuck'],
};

/** An integration in one of these states explains everything about its feeds. */
const STOPS_FEEDS: Code[] = ['integration-failed', 'integration-missing'];

type Firing = Extract<Assessment, { state: 'firing' }>;

/** `integrationOf` gives the name of a feed's integration, by the feed's `subjectKey`. */
export function muteSymptoms(
  assessments: Assessment[],
  integrationOf: Map<string, string>,
  inMaintenance: boolean,
): Assessment[] {
  const causes = assessments.filter((each) => each.state === 'firing');
  const severities = new Map(
    causes.map(({ code, subject, finding }) => [`${code} ${subjectKey(subject)}`, finding.severity]),
  );
  const isDown = causes.some((each) => each.code === 'warehouse-unavailable');

  function causeOf({ code, subject, finding }: Firing): Firing['mutedBy'] {
    if (inMaintenance) return 'maintenance';
    if (isDown && code !== 'warehouse-unavailable') return 'warehouse-unavailable';
    // Nobody is told of an `info`, so it cannot stand in for a page.
    function has(cause: Code, of: Subject): boolean {
      const severity = severities.get(`${cause} ${subjectKey(of)}`);
      return severity !== undefined && !(severity === 'info' && finding.severity === 'critical');
    }
    const integration: Subject = { kind: 'integration', name: integrationOf.get(subjectKey(subject)) ?? '' };
    const ofIntegration = (cause: Code) => has(cause, integration);
    // An S3 integration that needs attention takes its channel down with it.
    const stopping: Code[] = code === 'job-orphaned' ? [...STOPS_FEEDS, 'integration-needs-attention'] : STOPS_FEEDS;
    const explains = (cause: Code) => EXPLAINS[cause]?.includes(code) && has(cause, subject);
    return stopping.find(ofIntegration) ?? (Object.keys(EXPLAINS) as Code[]).find(explains);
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
  if (subject.kind !== 'copy-job' && subject.kind !== 'zero-etl') return assessment;
  const wanted = (subject.kind === 'copy-job' ? jobSettings : replicaSettings)(settings, subject.name).severity;
  const forAll = finding.severity === 'info' || code === 'cannot-see' ? undefined : wanted;
  const severity = typeof wanted === 'object' ? wanted[code] : forAll;
  return typeof severity === 'string' ? { ...assessment, finding: { ...finding, severity } } : assessment;
}
