// The causes of one incident's failures come and go while it stays open. Each that is new pages again.
import type { Finding } from '../core/finding.ts';
import type { Judgement } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { type Incident, isPaging, questionKey, SETTLE_MS } from './incident.ts';

export function untoldCauses({ toldOf }: Incident, { failures }: Finding): string[] {
  return failures?.causes.filter((cause) => toldOf && !toldOf.causes.includes(cause)) ?? [];
}

export function withTold({ toldOf, finding: { failures } }: Incident): Incident['toldOf'] {
  if (!failures) return undefined;
  const causes = [...new Set([...(toldOf?.causes ?? []), ...failures.causes])];
  return { ...toldOf, causes, newestAt: failures.newestAt };
}

/** A cause that has been over for as long as a flapping problem must be is forgotten, so that its return is new. */
export function withoutEndedCauses(incident: Incident, now: Instant): Incident {
  const { toldOf, finding, furtherAlarms } = incident;
  if (!toldOf) return { ...incident, toldOf: withTold(incident) };
  const { causes: found = toldOf.causes, isWhole } = finding.failures ?? {};
  const overSince = toldOf.causes.flatMap((cause) => {
    const since = found.includes(cause) ? undefined : (toldOf.overSince?.[cause] ?? (isWhole && now));
    return since ? [[cause, since] as const] : [];
  });
  const isKept = (cause: string) => !overSince.some(([over, since]) => over === cause && now - since >= SETTLE_MS);
  return {
    ...incident,
    toldOf: {
      ...toldOf,
      causes: toldOf.causes.filter(isKept),
      overSince: Object.fromEntries(overSince.filter(([cause]) => isKept(cause))),
    },
    furtherAlarms: furtherAlarms?.map(({ number, causes }) => ({ number, causes: causes?.filter(isKept) })),
  };
}

/** A further cause of a problem that is paging would page at once, so it counts only when it has lasted its delay too. */
export function withCausesHeld(
  judgement: Judgement,
  before: Incident[],
  delayMsOf: (finding: Finding) => number,
): Judgement {
  const paging = new Map(before.filter(isPaging).map((each) => [questionKey(each.finding), each]));
  const now = judgement.report.checkedAt;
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
