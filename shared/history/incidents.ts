import type { Tallies } from '../core/tally.ts';
import type { Instant } from '../core/time.ts';
import { questionKey } from '../incidents/incident.ts';
import { describeAge, ENDING_LABELS } from '../incidents/wording.ts';
import { closedAt, type IncidentRecord } from './records.ts';
export interface PastIncident extends IncidentRecord {
  /** It was open when the stored state was lost, so nothing says how it went on. */
  isEndUnknown?: true;
}

export interface StoredHistory {
  tallies: Tallies;
  /** Oldest first, with the notices among them. */
  incidents: PastIncident[];
  damagedIncidents: number;
}

/** Those that were open at some time since then. `live` is from the check at `checkedAt`, and the others may be older or newer. */
export function incidentsSince(
  stored: IncidentRecord[],
  live: IncidentRecord[],
  since: Instant,
  checkedAt = Infinity,
): PastIncident[] {
  const byId = new Map<string, PastIncident>();
  const isLive = new Set(live.map(({ id }) => id));
  for (const record of [...stored, ...live]) {
    if (!record.end && byId.get(record.id)?.end) continue;
    const isLost = closedAt(record) === undefined && !isLive.has(record.id) && record.foundAt <= checkedAt;
    byId.set(record.id, isLost ? { ...record, isEndUnknown: true } : record);
  }
  // One that was opened again after the loss goes on under a new id.
  const trouble = (each: PastIncident) => `${questionKey(each)} ${each.since}`;
  const goneOn = new Set([...byId.values()].flatMap((each) => (each.isEndUnknown ? [] : trouble(each))));
  return [...byId.values()]
    .filter((each) => !(each.isEndUnknown && goneOn.has(trouble(each))))
    .filter((each) => (each.isEndUnknown ? each.foundAt : (closedAt(each) ?? Infinity)) >= since)
    .sort((a, b) => a.since - b.since || a.id.localeCompare(b.id, 'en'));
}

/** By Slack, or by its alarm where nobody in Slack was to hear of it. */
export function firstToldAt({ toldAt, pagedAt, isUnaddressed }: IncidentRecord): Instant | undefined {
  return isUnaddressed ? pagedAt : toldAt;
}

export function isOpenNow({ end, isEndUnknown }: PastIncident): boolean {
  return !end && !isEndUnknown;
}

/** `Resolved after at most 2 h`. */
export function describeEnd(
  incident: IncidentRecord,
  { how, until, atLatest }: NonNullable<IncidentRecord['end']>,
): string {
  return `${ENDING_LABELS[how]} after ${atLatest ? 'at most ' : ''}${describeAge(incident, until)}`;
}
