// CloudWatch bills a metric for each hour in which it has data, and an alarm keeps its state through a gap.
import { CATALOGUE, type Code } from '../../core/catalogue.ts';
import type { Finding } from '../../core/finding.ts';
import { DAY_MS, HOUR_MS, type Instant } from '../../core/time.ts';
import { type AlarmKey, BLIND_KEY, furtherKeysOf, keyOfIncident } from '../../incidents/alarm-keys.ts';
import { type Incident, type IncidentLog, isNotice, isPaging } from '../../incidents/incident.ts';
import type { Point } from './publish.ts';
import type { KnownAlarms } from './reconcile.ts';

/** The warehouse's metric that counts this finding, if one does. */
const metricOf = (code: Code) => (code === 'cannot-see' ? 'BlindSources' : CATALOGUE[code].metric?.name);

const subjectOf = ({ dimensions = [] }: Point) => dimensions.find(({ Name }) => Name === 'Subject')?.Value;

export const isShowingHour = (now: Instant): boolean => now % DAY_MS < HOUR_MS;

/**
 * Leaves out the zeros that tell nothing. One is kept until its alarm has been seen OK, while a problem is recent, and
 * in the first hour of each day, so that a healthy feed still shows on a graph.
 */
export function withoutIdleZeros(
  points: Point[],
  { existing }: KnownAlarms,
  incidents: Incident[],
  foundBefore: Finding[],
  now: Instant,
): Point[] {
  if (isShowingHour(now)) return points;
  const problems = incidents.filter((each) => !isNotice(each));
  const [keys, totals] = [
    new Set(problems.map(keyOfIncident)),
    // A finding that was too brief for an incident has been counted all the same.
    new Set([...problems.map(({ finding }) => finding), ...foundBefore].map(({ code }) => metricOf(code))),
  ];
  return points.filter((point) => {
    const { name, value } = point;
    const key = subjectOf(point);
    if (value !== 0 || name === 'IntegrationLagSeconds') return true;
    if (key !== undefined) return name !== 'CriticalProblems' || keys.has(key) || !existing[key]?.isOk;
    return totals.has(name) || (name === 'BlindSources' && !existing[BLIND_KEY]?.isOk);
  });
}

const alarmKeyOf = (point: Point) => (point.name === 'CriticalProblems' ? subjectOf(point) : undefined);

/**
 * An alarm that has no data goes by an earlier period, so one that holds both a problem and its end would make it fire
 * again. After a check that came late or between two ticks, the end is therefore dated a whole period after it.
 */
export function withEndsDated(
  points: Point[],
  before: { log: IncidentLog; publishedAt?: Instant } | undefined,
  periodMs: number,
  now: Instant,
): Point[] {
  const at = (before?.publishedAt ?? 0) + periodMs;
  if (!before || at <= now) return points;
  const paging = before.log.incidents.filter((each) => isPaging(each) && !each.silenced);
  const keys = new Set(paging.flatMap((each) => [keyOfIncident(each), ...furtherKeysOf(each)]));
  return points.map((point) => (point.value === 0 && keys.has(alarmKeyOf(point) ?? '') ? { ...point, at } : point));
}

/** For a look that a command asked for, which must not put off the end of a page. The next tick ends one just as soon. */
export function onlyNewPages(points: Point[], { existing }: KnownAlarms, newlyPaging: AlarmKey[]): Point[] {
  return points.filter((point) => {
    const key = alarmKeyOf(point);
    return key === undefined || (point.value > 0 && (existing[key]?.isOk !== false || newlyPaging.includes(key)));
  });
}
