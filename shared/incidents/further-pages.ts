// An alarm that is firing cannot page again. So a new failure of a feed that is paging already gets a further alarm.
import { CATALOGUE } from '../core/catalogue.ts';
import { sameSubject } from '../core/finding.ts';
import { HOUR_MS, type Instant } from '../core/time.ts';
import { type AlarmKey, furtherKey, furtherKeysOf, keyOfIncident } from './alarm-keys.ts';
import { hasUntoldCause } from './causes.ts';
import { type Incident, type IncidentChange, isPaging, questionKey } from './incident.ts';

/** A problem with ever new causes must not make alarms without end, nor use up those of its feed's other problems. */
const MOST_FURTHER_ALARMS = 5;

/** Tables that fail this shortly before their whole feed does are its first sign. */
const FIRST_SIGN_MS = HOUR_MS;

function mutes({ finding: cause }: Incident, { finding: symptom }: Incident): boolean {
  const { mutes = [], mutesOfFeeds = [] } = CATALOGUE[cause.code];
  const muted = sameSubject(cause.subject, symptom.subject) ? mutes : mutesOfFeeds;
  return muted === 'all' || muted.includes(symptom.code);
}

function isToldThrough({ finding }: Incident, other: Incident): boolean {
  return !finding.beyondTables && CATALOGUE[finding.code].toldThrough === other.finding.code;
}

function isSameTrouble(earlier: Incident, later: Incident): boolean {
  const [before, after] = [earlier.finding.code, later.finding.code];
  const isOldAndPartial = CATALOGUE[before].isPartial && later.openedAt - earlier.openedAt > FIRST_SIGN_MS;
  return (
    // Nothing is known of a problem whose proof was lost, so it may be this one.
    earlier.forgotten !== undefined ||
    mutes(earlier, later) ||
    (mutes(later, earlier) && !isOldAndPartial) ||
    isToldThrough(earlier, later) ||
    isToldThrough(later, earlier) ||
    (CATALOGUE[after].follows?.includes(before) === true && !later.finding.failures?.causes[0])
  );
}

/** Whether it is a failure of its own, beside those that were paging through the same alarm before this check. */
function isFurtherFailure({ incident, news }: IncidentChange, paging: Incident[]): boolean {
  const { finding } = incident;
  const others = paging.filter((each) => keyOfIncident(each) === keyOfIncident(incident));
  if (others.some((each) => questionKey(each.finding) === questionKey(finding))) {
    // An acknowledgement that a failure overtakes never lets the alarm reset.
    const hasFailedSince = finding.failures?.newestAt !== undefined || hasUntoldCause(incident, finding);
    return news === 'new-cause' || (news === 'renewed' && hasFailedSince);
  }
  if (incident.furtherAlarms) return false;
  // An integration that needs attention only for its failed tables is no more than those.
  const troubles = others.filter((each) => !others.some((other) => isToldThrough(each, other)));
  return others.length > 0 && !troubles.some((each) => isSameTrouble(each, incident));
}

/** Each further failure is news sooner or later, so it has been told since, or is still to be. */
function mayHaveFailedSince(
  { incident: { finding, toldOf, news }, news: fresh }: IncidentChange,
  time: Instant,
): boolean {
  const newestAt = finding.failures?.newestAt;
  return newestAt !== undefined && (fresh !== undefined || news.at > time || newestAt !== toldOf?.newestAt);
}

/** A wait also ends when its files are rejected, and a missing job that is made again leaves files behind. */
function carriesOn(ended: Incident, other: IncidentChange): boolean {
  if (other.incident.openedAt > ended.lastFiringAt && isSameTrouble(ended, other.incident)) return true;
  return ended.finding.failures?.newestAt === undefined && mayHaveFailedSince(other, ended.openedAt);
}

/** The data is still missing, so the further alarms of a problem that has ended pass to the one that carries on. */
function withAlarmsPassedOn(changes: IncidentChange[]): IncidentChange[] {
  const passed = changes.map((change) => ({ ...change }));
  for (const change of passed) {
    const { furtherAlarms, ...ended } = change.incident;
    if (!furtherAlarms || change.news !== 'ended' || ended.ending?.how !== 'recovered') continue;
    const heir = passed.find(
      (other) =>
        isPaging(other.incident) && keyOfIncident(other.incident) === keyOfIncident(ended) && carriesOn(ended, other),
    );
    if (!heir) continue;
    change.incident = ended;
    heir.incident = { ...heir.incident, furtherAlarms: [...(heir.incident.furtherAlarms ?? []), ...furtherAlarms] };
  }
  return passed;
}

/** One that has been silenced from its start has fired no alarm. */
function havePaged(incidents: Incident[]): Incident[] {
  return incidents.filter((each) => isPaging(each) && !(each.silenced && each.news.sequence === 0));
}

/** The feeds' own alarms that are now to page, and that no incident was paging through before. */
export function alarmsNewlyPaging(incidents: Incident[], before: Incident[]): AlarmKey[] {
  const known = new Set(havePaged(before).map(keyOfIncident));
  const paging = incidents.filter((each) => isPaging(each) && !each.silenced && !each.forgotten);
  return [...new Set(paging.map(keyOfIncident))].filter((key) => !known.has(key));
}

/** `firing` are the alarms that may be firing, though what they fired for has ended. */
export function withFurtherPages(
  changes: IncidentChange[],
  before: Incident[],
  firing: AlarmKey[] = [],
): IncidentChange[] {
  const paging = havePaged(before);
  const after = changes.map(({ incident }) => incident);
  const unreset = new Set(alarmsNewlyPaging(after, before).filter((key) => firing.includes(key)));
  const taken = new Set([...firing, ...before.flatMap(furtherKeysOf)]);
  const numbered = changes.map((change) => {
    const { incident } = change;
    const { furtherAlarms = [] } = incident;
    if (!isPaging(incident) || incident.forgotten || furtherAlarms.length >= MOST_FURTHER_ALARMS) return change;
    const key = keyOfIncident(incident);
    // Problems that open together page once.
    const isUnreset = !incident.silenced && unreset.delete(key);
    if (!isUnreset && !isFurtherFailure(change, paging)) return change;
    let number = 2;
    while (taken.has(furtherKey(key, number))) number++;
    taken.add(furtherKey(key, number));
    return { ...change, incident: { ...incident, furtherAlarms: [...furtherAlarms, number] } };
  });
  return withAlarmsPassedOn(numbered);
}
