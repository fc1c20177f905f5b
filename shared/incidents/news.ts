// What about an incident that goes on is worth another message.
import { CATALOGUE } from '../core/catalogue.ts';
import { extentOf, type Finding } from '../core/finding.ts';
import { SETTLE_MS } from '../core/limits.ts';
import type { Report } from '../core/report.ts';
import { HOUR_MS, type Instant } from '../core/time.ts';
import { hasUntoldCause } from './causes.ts';
import { type Incident, type IncidentChange, isFlapping } from './incident.ts';

const LONGEST_GAP_IN_NEWS_MS = 6 * HOUR_MS;

/** A cause that has not been told, or a failure after all the earlier ones were mended. */
export function hasNewCause(incident: Incident, finding: Finding): boolean {
  const mendedForMs = timeMendedUnseen(incident, finding);
  return hasUntoldCause(incident, finding) || mendedForMs > (isFlapping(incident) ? SETTLE_MS : 0);
}

/** From the last failure that was known to the first that is open now, if all the earlier ones have been mended. */
function timeMendedUnseen({ toldOf, finding: before, silenced }: Incident, { failures, since }: Finding): number {
  // What failed during a silence is news when that ends.
  const { newestAt = Infinity } = (silenced ? toldOf : before.failures) ?? {};
  return failures && toldOf ? Math.max(0, since - newestAt) : 0;
}

/** A problem that was mended and came back between two looks flaps like one that was seen to. */
export function returnsOf(incident: Incident, finding: Finding): number {
  const mendedForMs = timeMendedUnseen(incident, finding);
  if (mendedForMs === 0 || incident.silenced) return incident.returns;
  return mendedForMs < SETTLE_MS ? incident.returns + 1 : 0;
}

/** A suspicion is told once between two looks, and no more often than a further failure would be. */
export function withSuspicion(
  incident: Incident,
  suspicion: string | undefined,
  { checkedAt: now, sql }: Report,
): IncidentChange {
  const { suspicionToldAt: toldAt = -Infinity } = incident;
  const isNews = suspicion !== undefined && toldAt < (sql.asOf ?? 0) && now - toldAt >= LONGEST_GAP_IN_NEWS_MS;
  const told = isNews && !incident.silenced && { suspicionToldAt: now };
  return { incident: { ...incident, suspicion, ...told }, news: isNews ? 'suspected' : undefined };
}

/** Every further failure is told, but ever less often, so that a feed which rejects every file does not report each one. */
function mayTellAgain({ news, openedAt }: Incident, now: Instant): boolean {
  const gapMs = Math.min(LONGEST_GAP_IN_NEWS_MS, Math.max(HOUR_MS, news.at - openedAt));
  return now - news.at >= gapMs || news.kind === 'suspected';
}

export function hasFailedAgain(incident: Incident, { failures }: Finding, now: Instant): boolean {
  return (failures?.newestAt ?? 0) > (incident.toldOf?.newestAt ?? Infinity) && mayTellAgain(incident, now);
}

export function hasGrown({ news }: Incident, finding: Finding, now: Instant): boolean {
  if (now - news.at < HOUR_MS) return false;
  const { retoldOn } = CATALOGUE[finding.code];
  return retoldOn === 'growth'
    ? extentOf(finding) > news.extent
    : retoldOn === 'doubling' && extentOf(finding) >= 2 * news.extent;
}

/** One may be mended as another fails, which leaves the count as it was. */
export function hasNewMember(incident: Incident, { code, members = [] }: Finding, now: Instant): boolean {
  const { news } = incident;
  const told = new Set(news.members ?? members);
  const isDue = CATALOGUE[code].retoldOn === 'growth' ? now - news.at >= HOUR_MS : mayTellAgain(incident, now);
  return isDue && members.some((each) => !told.has(each));
}

/** After some are mended, what is new is measured from those that are left. */
export function stillTold(news: Incident['news'], finding: Finding): Incident['news'] {
  const current = finding.members && new Set(finding.members);
  const members = current && news.members ? news.members.filter((each) => current.has(each)) : finding.members;
  return { ...news, extent: Math.min(news.extent, extentOf(finding)), members };
}
