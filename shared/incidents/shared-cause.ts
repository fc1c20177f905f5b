// Feeds that fail for one cause keep an incident and an alarm each, and are told as one problem.
import { SUBJECT_KINDS } from '../core/subject-kinds.ts';
import { HOUR_MS, type Instant } from '../core/time.ts';
import type { Incident } from './incident.ts';

export function haveOneCause({ finding: a }: Incident, { finding: b }: Incident): boolean {
  return (
    a.sharedCause !== undefined && a.sharedCause === b.sharedCause && a.code === b.code && a.severity === b.severity
  );
}

export function toldApartUpTo({ finding }: Incident): number {
  return SUBJECT_KINDS[finding.subject.kind].toldApartUpTo ?? 1;
}

/**
 * A further feed waits while the destination has had news of the cause within the hour, as a growing problem does.
 * Reminders can keep that so for ever, so it waits an hour at most.
 */
export function waitsToBeTold(incident: Incident, destination: string, others: Incident[], now: Instant): boolean {
  if (now - incident.openedAt >= HOUR_MS) return false;
  const toldAt = ({ audience, news, joinedAt = 0 }: Incident) =>
    destination in audience ? Math.max(news.at, joinedAt) : 0;
  const isFresh = (other: Incident) => other.latest === 'firing' && now - toldAt(other) < HOUR_MS;
  if (incident.finding.sharedCause === undefined || destination in incident.audience) return false;
  const told = others.filter((other) => haveOneCause(incident, other) && destination in other.audience);
  return told.length >= toldApartUpTo(incident) && told.some(isFresh);
}
