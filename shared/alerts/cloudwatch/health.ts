// Decides what each alarm should read after a check. This folder also publishes the metrics and keeps the alarms in place.
import { type Assessment, type Subject, subjectKey } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Judgement, Status } from '../../core/report.ts';
import type { Instant } from '../../core/time.ts';
import {
  type AlarmKey,
  codeOfKey,
  furtherKeysOf,
  keyOfFeed,
  keyOfIncident,
  keyOfSubject,
  UNAVAILABLE_KEY,
} from '../../incidents/alarm-keys.ts';
import { type Incident, isCritical, isPaging } from '../../incidents/incident.ts';

/** For each alarm that should exist, its open problems that page, or nothing where the alarm is to keep its state. */
export type Health = Map<AlarmKey, number | undefined>;

type AlarmSubject = Subject & { status: Status; key: AlarmKey };

const isMuted = (each: Assessment) => each.state === 'firing' && each.mutedBy !== undefined;
const isAnswered = (each: Assessment) =>
  each.state === 'clear' ||
  each.state === 'not-applicable' ||
  (each.state === 'firing' && !each.mutedBy && each.code !== 'cannot-see');
/** A retired feed's alarm is deleted. */
const takesAlarmAlong = (each: Incident) =>
  each.ending?.how === 'retired' && keyOfIncident(each) === keyOfIncident({ ...each, alarm: undefined });

/**
 * The alarm must reset even if other questions are open, or it could not page for the next problem. That takes a whole
 * period of zeros, since CloudWatch fills a gap from the last period with data, and would page again.
 */
function hasJustSubsided(incident: Incident, now: Instant, scheduleMs: number): boolean {
  if (incident.lastCriticalAt === undefined) return false;
  return incident.ending ? now - incident.news.at < 2 * scheduleMs : incident.latest === 'firing';
}

export function healthOf({ report, assessments }: Judgement, incidents: Incident[], scheduleMs: number): Health {
  const watched: AlarmSubject[] = [
    ...report.feeds
      .filter((feed) => !feed.isUndeclared)
      .map((feed) => ({ ...feed, key: keyOfFeed(feed, feed.integration) })),
    ...report.integrations.map(({ name, status }) => {
      const subject = { kind: 'integration', name } as const;
      return { ...subject, status, key: keyOfSubject(subject) };
    }),
  ];
  const watchedByKey = groupBy(watched, (each) => each.key);
  const answersBySubject = groupBy(assessments, (each) => subjectKey(each.subject));
  const aboutWarehouse = assessments.filter((each) => each.subject.kind === 'warehouse');
  const warehouseInDoubt = aboutWarehouse.some((each) => each.state === 'firing' && each.finding.severity !== 'info');
  const incidentsByKey = groupBy(
    incidents.filter((each) => each.lastCriticalAt !== undefined && !takesAlarmAlong(each)),
    keyOfIncident,
  );
  const troubled = new Set(incidents.filter(isCritical).map((each) => subjectKey(each.finding.subject)));
  const afterRetirement = new Set(
    incidents
      .filter((each) => each.ending?.how === 'retired' && hasJustSubsided(each, report.checkedAt, scheduleMs))
      .map(keyOfIncident),
  );

  function isSeenWell({ status, ...subject }: AlarmSubject): boolean {
    // Its problem may page through another alarm.
    if (troubled.has(subjectKey(subject))) return false;
    const answers = answersBySubject.get(subjectKey(subject)) ?? [];
    if (status === 'healthy') return !answers.some(isMuted);
    // Unhealthy by a warning of its own, which is no reason to page.
    return status === 'unhealthy' && !warehouseInDoubt && answers.length > 0 && answers.every(isAnswered);
  }

  function problemsOf(key: AlarmKey): number | undefined {
    const own = incidentsByKey.get(key) ?? [];
    const critical = own.filter(isCritical);
    const paging = critical.filter(isPaging);
    // A silence publishes nothing: the alarm neither pages nor claims a recovery, and pages when it ends.
    if (paging.length > 0) return paging.filter((each) => !each.silenced).length || undefined;
    // An alarm left firing by an earlier problem could not page when this one has lasted.
    if (critical.length > 0) return 0;
    const seenWell =
      watchedByKey.get(key)?.every(isSeenWell) ??
      aboutWarehouse.some((each) => each.code === codeOfKey(key) && each.state !== 'firing' && isAnswered(each));
    const subsided =
      afterRetirement.has(key) || own.some((each) => hasJustSubsided(each, report.checkedAt, scheduleMs));
    return seenWell || subsided ? 0 : undefined;
  }

  const keys = new Set([UNAVAILABLE_KEY, ...watchedByKey.keys(), ...incidentsByKey.keys()]);
  const further = incidents.flatMap((each) =>
    furtherKeysOf(each).map((key) => [key, isPaging(each) ? (each.silenced ? undefined : 1) : 0] as const),
  );
  return new Map([...[...keys].map((key) => [key, problemsOf(key)] as const), ...further]);
}
