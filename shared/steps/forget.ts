import { forgetOldFiles } from '../files/forget.ts';
import { newestVersions } from '../memory/dated.ts';
import type { Memory } from '../memory/memory.ts';
import { DAY_MS } from '../time.ts';
import { jobsToCheck, type Task, withLedgers } from './task.ts';

/** For all jobs together. A ledger is rewritten whenever a file arrives, and DynamoDB bills by the kilobyte. */
const SETTLED_FILES = 30_000;
const MAX_SETTLED_FILES_PER_JOB = 5000;
const KEEP_DROPPED_JOBS_MS = 35 * DAY_MS;

/** Keeps what is stored within bounds. */
export function forgetOld(task: Task, memory: Memory): Memory {
  const now = task.probe.runtime.now();
  const jobs = jobsToCheck(task, memory);
  const maxSettled = Math.min(MAX_SETTLED_FILES_PER_JOB, Math.floor(SETTLED_FILES / jobs.length));
  const trimmed = jobs.map((each) => {
    const listing = memory.listings.find(({ job }) => job === each.job.name);
    const swept = listing?.untracked === 0 ? (listing.sweptAsOf ?? 0) : 0;
    const listedThrough = each.ledger.location && !each.rules.manual ? swept : now;
    return { ...each, ledger: forgetOldFiles(each.ledger, each.rules, { now, maxSettled, listedThrough }) };
  });
  const recent = newestVersions(memory.jobs).filter((job) => now - (job.goneAt ?? now) < KEEP_DROPPED_JOBS_MS);
  const kept = new Set(recent.map((job) => job.name));
  return {
    ...memory,
    ledgers: withLedgers(memory, trimmed).ledgers.filter(({ job }) => kept.has(job)),
    listings: memory.listings.filter(({ job }) => kept.has(job)),
    recordAsOf: Object.fromEntries(Object.entries(memory.recordAsOf).filter(([job]) => kept.has(job))),
  };
}
