import { withDoctorFor } from '../../core/command-line.ts';
import type { Subject } from '../../core/finding.ts';
import { GRANT_CURE, grantStatement } from '../../core/grant.ts';
import { type Blindness, blindnessOf, type Sight } from '../../core/reading.ts';
import type { Restore } from '../../restore/restore.ts';
import { noEvidence, type Result } from '../../restore/result.ts';
import type { RuleContext } from './context.ts';
import type { CommonState } from './state.ts';

/** All that the rules are given about one restore, past or planned. */
export interface RestoreContext<State extends CommonState = CommonState> extends RuleContext<State> {
  /** One that is only planned starts now. */
  restore: Restore;
}

const NOT_READ: Blindness = {
  cause: 'Redshift has not been seen to answer for it since the restore.',
  cure: 'Look again once the warehouse is available.',
};

export function outOfSight(inquiry: RestoreContext, subject: Subject, ...sights: (Sight | undefined)[]): Result {
  const { cause, cure } = sights.map(blindnessOf).find(Boolean) ?? NOT_READ;
  const needsGrant = cure === GRANT_CURE;
  return noEvidence(subject, cause, withDoctorFor(inquiry, cure), {
    awaits: 'sight',
    commands: needsGrant ? [grantStatement(inquiry.databaseUser)] : undefined,
  });
}

export function snapshotUnknown({ restore }: RestoreContext, subject: Subject): Result {
  const { cause, cure } = restore.snapshotGap ?? {
    cause: "CloudTrail has not shown the restore's call, which names the snapshot.",
    cure: 'Allow cloudtrail:LookupEvents, and look again.',
  };
  return noEvidence(subject, `What the restore undid is not known. ${cause}`, cure);
}

export function vanished(subject: Subject): Result {
  return noEvidence(subject, 'It is gone, and nothing shows that the restore took it.', 'See what `check` says of it.');
}
