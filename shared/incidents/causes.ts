// The causes of one incident's failures come and go while it stays open. Each that is new pages again.
import type { Finding } from '../core/finding.ts';
import { SETTLE_MS } from '../core/limits.ts';
import type { Judgement } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { type Incident, isPaging, questionKey } from './incident.ts';

/** Files that came before an acknowledgement of their cause, and were not overdue yet, are no new failure. */
function causesOf({ toldOf }: Incident, { failures }: Finding): string[] {
  const { causes = [], lastArrivalAt = Infinity } = failures ?? {};
  const { at = 0, causes: accepted = [] } = toldOf?.acknowledged ?? {};
  return causes.filter((cause) => lastArrivalAt > at || !accepted.includes(cause));
}

export function hasUntoldCause(incident: Incident, finding: Finding): boolean {
  const { toldOf } = incident;
  return toldOf !== undefined && causesOf(incident, finding).some((cause) => !toldOf.causes.includes(cause));
}

export function withTold(incident: Incident): Incident['toldOf'] {
  const { toldOf, finding } = incident;
  const causes = [...new Set([...(toldOf?.causes ?? []), ...causesOf(incident, finding)])];
  return finding.failures && { ...toldOf, causes, newestAt: finding.failures.newestAt };
}

/** A cause that has been away for as long as a flapping problem must be is forgotten, so that its return is new. */
export function withoutOldCauses(incident: Incident, now: Instant): Incident {
  const { toldOf } = incident;
  const causes = toldOf?.causes.filter((cause) => now - (toldOf.awaySince?.[cause] ?? now) < SETTLE_MS) ?? [];
  return toldOf ? { ...incident, toldOf: { ...toldOf, causes } } : incident;
}

/** Notes which of the told causes its finding lacks. After an acknowledgement, every cause is new again. */
export function withCausesFollowed(incident: Incident, now: Instant, acknowledgedAt: Instant | undefined): Incident {
  const { toldOf, finding } = incident;
  if (!toldOf) return { ...incident, toldOf: withTold(incident) };
  if (acknowledgedAt !== undefined) {
    const acknowledged = { at: acknowledgedAt, causes: [...(toldOf.acknowledged?.causes ?? []), ...toldOf.causes] };
    return { ...incident, toldOf: { causes: [], newestAt: toldOf.newestAt, acknowledged } };
  }
  const { causes: found = toldOf.causes, mayHaveMore } = finding.failures ?? {};
  const away = toldOf.causes.filter((cause) => !found.includes(cause) && (!mayHaveMore || toldOf.awaySince?.[cause]));
  const awaySince = Object.fromEntries(away.map((cause) => [cause, toldOf.awaySince?.[cause] ?? now]));
  return { ...incident, toldOf: { ...toldOf, awaySince } };
}

/** A further cause of a problem that is paging would page at once, so it counts only when it has lasted its delay too. */
export function withCausesHeld(
  judgement: Judgement,
  before: Incident[],
  delayMsOf: (finding: Finding) => number,
): Judgement {
  const now = judgement.report.checkedAt;
  const paging = new Map(
    before.filter(isPaging).map((each) => [questionKey(each.finding), withoutOldCauses(each, now)]),
  );
  const assessments = judgement.assessments.map((each) => {
    const incident = paging.get(questionKey(each));
    if (each.state !== 'firing' || !incident || !each.finding.failures) return each;
    const { finding } = each;
    const { failures } = each.finding;
    const isHeld = (cause: string) =>
      !incident.toldOf?.causes.includes(cause) && now - (failures.since?.[cause] ?? 0) < delayMsOf(finding);
    const causes = failures.causes.filter((cause) => !isHeld(cause));
    return { ...each, finding: { ...finding, failures: { ...failures, causes } } };
  });
  return { ...judgement, assessments };
}
