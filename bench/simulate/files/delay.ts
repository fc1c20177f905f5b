import { DAY_MS, type Instant } from '../../../shared/core/time.ts';
import type { Story } from './story.ts';
import { type Gap, isOpenAt, isRetired } from './truth.ts';
import { type Feed, LIST_CALLS, STALL_MS, TICK_MS } from './world.ts';

const KEYS_PER_LIST_CALL = 1000;
/** `status` calls a view overdue after three ticks. */
const STALE_MS = 4 * TICK_MS;
/** However little SQL a workgroup is allowed, it gets a look each day. */
const LONGEST_WAIT_FOR_LOOK_MS = DAY_MS + TICK_MS;

/** The checks that one sweep takes, beyond the first. Half of a check's calls may go to the newest keys instead. */
function checksToSweep({ limits }: Story, { job }: Feed): number {
  const keysPerCall = limits?.keysPerListCall ?? KEYS_PER_LIST_CALL;
  const calls = Math.ceil(job.bucket.list('').length / keysPerCall);
  return calls < LIST_CALLS ? 0 : Math.ceil(calls / (LIST_CALLS / 2));
}

/** Whether the stated delay has run out: the stall threshold, one sweep of a big prefix, and the next look. */
function isOverdue({ witness, truth }: Story, { from, file }: Gap, sweep: number, now: Instant): boolean {
  const ripeAt = Math.max(from, truth.stateLostAt, file.feed.inheritedAt ?? 0) + STALL_MS;
  const lastCheckAt = witness.checks.findLast(({ finishedAt }) => finishedAt)?.from ?? 0;
  if (now - lastCheckAt > STALE_MS) return now - ripeAt > STALE_MS;
  const since = witness.sound.filter((check) => check.from > ripeAt && (check.finishedAt ?? now) <= now).slice(sweep);
  // A monitor that runs and never reads anything does not stop the clock.
  const hours = new Set(
    witness.checks.flatMap((check) => (check.from > ripeAt ? Math.floor(check.from / TICK_MS) : [])),
  );
  return since.some(({ looked }) => looked) || (hours.size - sweep) * TICK_MS > LONGEST_WAIT_FOR_LOOK_MS;
}

/** The missing files that the monitor answers for: not acknowledged, retired or exempt. */
export function owedGaps({ truth, exemptions, sandbox }: Story, feed?: Feed): Gap[] {
  return truth
    .missing(feed)
    .filter((gap) => isOpenAt(gap, sandbox.now()) && !isRetired(gap.file) && !exemptions.reasonFor(gap));
}

/** Those of them that it must have noticed by now. */
export function overdueGaps(story: Story, feeds = story.feeds): Gap[] {
  return feeds.flatMap((feed) => {
    const sweep = checksToSweep(story, feed);
    return owedGaps(story, feed).filter((gap) => isOverdue(story, gap, sweep, story.sandbox.now()));
  });
}
