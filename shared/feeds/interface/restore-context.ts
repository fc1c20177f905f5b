import { withDoctorFor } from '../../core/command-line.ts';
import type { Subject } from '../../core/finding.ts';
import { GRANT_CURE, grantStatement } from '../../core/grant.ts';
import { type Blindness, blindnessOf, type Sight } from '../../core/reading.ts';
import { MINUTE_MS } from '../../core/time.ts';
import type { Restore } from '../../restore/restore.ts';
import { noEvidence, type Result } from '../../restore/result.ts';
import type { Scene } from './context.ts';

/** All that the rules are given about one restore, past or planned. */
export interface Inquiry extends Scene {
  restore: Restore;
  /** It has not happened: its start is now. */
  planned: boolean;
}

/** CloudTrail's history shows a call after about five minutes, and the schedule reads it five more after that. */
export const CALL_DELAY_MS = 20 * MINUTE_MS;

const NOT_READ: Blindness = {
  cause: 'Redshift has not been seen to answer for it since the restore.',
  cure: 'Look again once the warehouse is available.',
};

/** A restore can take the monitor's own grant back with it. */
export function outOfSight(inquiry: Inquiry, subject: Subject, ...sights: (Sight | undefined)[]): Result {
  const { cause, cure } = sights.map(blindnessOf).find(Boolean) ?? NOT_READ;
  const needsGrant = cure === GRANT_CURE;
  const hint = needsGrant && !inquiry.planned ? 'The restore may have rolled back the grant. ' : '';
  return noEvidence(subject, cause, hint + withDoctorFor(inquiry, cure), {
    awaits: 'sight',
    commands: needsGrant ? [grantStatement(inquiry.databaseUser)] : undefined,
  });
}

export function snapshotUnknown({ restore }: Inquiry, subject: Subject): Result {
  const { cause, cure } = restore.snapshotGap ?? {
    cause: "CloudTrail has not shown the restore's call, which names the snapshot.",
    cure: 'Allow cloudtrail:LookupEvents, and look again.',
  };
  return noEvidence(subject, `What the restore undid is not known. ${cause}`, cure);
}
