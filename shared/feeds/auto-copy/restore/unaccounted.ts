// Tracks the jobs of which a restore may have lost files that cannot be named. They are reported and acknowledged like
// unverified files.

import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import type { Instant } from '../../../core/time.ts';
import type { Restore, Unaccounted } from '../../../restore/restore.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import type { AutoCopyState } from '../state/state.ts';
import { restoreAnswersFor } from '../state/verdict.ts';

/** A job stays on the list until a verdict shows that it has caught up. */
function unaccountedAfter({ unaccounted = {}, results = [] }: Restore): Restore['unaccounted'] {
  const jobs = new Map(Object.entries(unaccounted));
  for (const { subject, reason, unaccounted: isUnaccounted } of results) {
    if (isUnaccounted) jobs.set(subject.name, jobs.get(subject.name) ?? 'held');
    else if (reason === 'caught-up') jobs.delete(subject.name);
  }
  return Object.fromEntries(jobs);
}

export function followUnaccounted(
  { operatorActions, policy }: CheckScope,
  state: AutoCopyState,
  now: Instant,
): AutoCopyState {
  function next(name: string, told: Unaccounted): Unaccounted {
    if (told === 'held') return restoreAnswersFor(state, name) ? told : now;
    const through = acknowledgedThrough(operatorActions, { kind: 'copy-job', name }) ?? 0;
    return told !== 'accepted' && told <= through ? 'accepted' : told;
  }
  const restores = state.restores?.map((restore) => {
    // Only a deployed stack stores acknowledgements, so only it adds jobs to the list.
    const unaccounted = policy.hasNextCheck ? unaccountedAfter(restore) : restore.unaccounted;
    const jobs = Object.entries(unaccounted ?? {}).map(([name, told]) => [name, next(name, told)]);
    return { ...restore, unaccounted: jobs.length > 0 ? Object.fromEntries(jobs) : undefined };
  });
  return { ...state, restores };
}
