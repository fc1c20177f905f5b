// Follows the jobs that a restore may have lost files of without trace. Each is told, and accepted, as unverified files are.

import type { Memory } from '../../../check/state.ts';
import { acknowledgedThrough, type Decisions } from '../../../core/operator-actions.ts';
import type { Instant } from '../../../core/time.ts';
import type { Restore } from '../../../restore/restore.ts';
import { restoreAnswersFor } from '../../../restore/result.ts';

/** `held` while the verdict has more to say of the job, then the time of the check that first told of it. */
export type Unaccounted = 'held' | Instant | 'accepted';

/** It stands until a verdict on the job has evidence. */
export function unaccountedAfter({ unaccounted = {}, results = [] }: Restore): Restore['unaccounted'] {
  const jobs = new Map(Object.entries(unaccounted));
  for (const { subject, reason, unaccounted: isUnaccounted } of results) {
    if (isUnaccounted) jobs.set(subject.name, jobs.get(subject.name) ?? 'held');
    else if (reason === 'caught-up') jobs.delete(subject.name);
  }
  return jobs.size > 0 ? Object.fromEntries(jobs) : undefined;
}

export function followUnaccounted(memory: Memory, decisions: Decisions, now: Instant): Memory {
  function next(name: string, state: Unaccounted): Unaccounted {
    if (state === 'held') return restoreAnswersFor(memory, name) ? state : now;
    const through = acknowledgedThrough(decisions, { kind: 'copy-job', name }) ?? 0;
    return state !== 'accepted' && state <= through ? 'accepted' : state;
  }
  const restores = memory.restores?.map((restore) => {
    const jobs = Object.entries(restore.unaccounted ?? {}).map(([name, state]) => [name, next(name, state)]);
    return jobs.length > 0 ? { ...restore, unaccounted: Object.fromEntries(jobs) } : restore;
  });
  return { ...memory, restores };
}
