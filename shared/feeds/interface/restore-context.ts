import { withDoctorFor } from '../../core/command-line.ts';
import type { Subject } from '../../core/finding.ts';
import { GRANT_CURE, grantStatement } from '../../core/grant.ts';
import { type ReadFailure, type ReadStatus, readFailureOf } from '../../core/reading.ts';
import type { Restore } from '../../restore/restore.ts';
import { noEvidence, type RestoreResult } from '../../restore/result.ts';
import type { RuleContext } from './context.ts';
import type { CommonState } from './state.ts';

/** All that the rules are given about one restore, past or planned. */
export interface RestoreContext<State extends CommonState = CommonState> extends RuleContext<State> {
  /** One that is only planned starts now. */
  restore: Restore;
}

const NOT_READ: ReadFailure = {
  cause: 'Redshift has not been seen to answer for it since the restore.',
  cure: 'Look again once the warehouse is available.',
};

export function notSeen(
  context: RestoreContext,
  subject: Subject,
  ...reads: (ReadStatus | undefined)[]
): RestoreResult {
  const { cause, cure } = reads.map(readFailureOf).find(Boolean) ?? NOT_READ;
  const needsGrant = cure === GRANT_CURE;
  return noEvidence(subject, cause, withDoctorFor(context, cure), {
    awaits: 'sight',
    commands: needsGrant ? [grantStatement(context.databaseUser)] : undefined,
  });
}

export function snapshotUnknown({ restore }: RestoreContext, subject: Subject): RestoreResult {
  const { cause, cure } = restore.snapshotGap ?? {
    cause: "CloudTrail has not shown the restore's call, which names the snapshot.",
    cure: 'Allow cloudtrail:LookupEvents, and look again.',
  };
  return noEvidence(subject, `What the restore undid is not known. ${cause}`, cure);
}

export function vanished(subject: Subject): RestoreResult {
  return noEvidence(subject, 'It is gone, and nothing shows that the restore took it.', 'See what `check` says of it.');
}
