// Tells the files that a job may yet load by itself, which a COPY by hand could therefore load twice.

import type { Instant } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import { currentRestore, NO_PROGRESS_MS } from '../../../restore/restore.ts';
import type { FileRules, TrackedFile } from '../files/file.ts';
import type { Ledger } from '../files/ledger.ts';
import type { JobFacts } from '../jobs/job.ts';
import type { AutoCopyState } from './state.ts';

/** AWS does not say which files a job looks at again after a restore, so for a while it may be any. */
function isCatchingUp(state: AutoCopyState, job: string, now: Instant): boolean {
  const { results = [], startedAt = -Infinity, endedAt = startedAt } = currentRestore(state) ?? {};
  const own = results.filter(({ subject }) => subject.name === job);
  if (own.some(({ reason }) => reason === 'catching-up')) return true;
  return now - endedAt < NO_PROGRESS_MS && !own.some(({ reason }) => reason.startsWith('integration'));
}

export function leftToJob(
  state: AutoCopyState,
  job: Dated<JobFacts>,
  ledger: Ledger,
  { stallMs, manual }: FileRules,
  now: Instant,
): (file: TrackedFile) => boolean {
  if (job.goneAt !== undefined || ledger.closedAt !== undefined) return () => false;
  if (isCatchingUp(state, job.name, now)) return () => true;
  const wasOff = state.jobs.versions.some(
    ({ name, auto, goneAt = now }) => name === job.name && auto === false && now - goneAt <= stallMs,
  );
  // A job skips a key that it has rejected itself.
  const skipsRejected = ledger.loaders.length <= 1 && !currentRestore(state);
  return ({ state, was, undoneAt, arrivedAt, writtenAt = arrivedAt }) => {
    if (state === 'rejected' && skipsRejected) return false;
    if (state === 'pending' || now - writtenAt <= stallMs) return true;
    // The row of a file in the queue has aged out, which says nothing of the queue.
    if (state === 'unverified') return Boolean(was?.includes('queued'));
    // Nobody is going to turn a manual job on, so what a restore undid would wait for good.
    if (manual && undoneAt !== undefined) return false;
    return wasOff && state === 'unseen' && arrivedAt >= (ledger.scopeFrom ?? 0);
  };
}
