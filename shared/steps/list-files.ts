import pMap from 'p-map';
import type { ListingProgress } from '../files/ledger.ts';
import { applyListing, chooseAnchors } from '../files/listing.ts';
import type { Memory } from '../memory/memory.ts';
import { listPrefix } from '../observe/listing.ts';
import { sightOf } from '../reading.ts';
import type { Instant } from '../time.ts';
import { type JobInHand, LIMITS, mergeByJob, type Task, withLedgers } from './task.ts';

const KEYS_PER_CALL = 1000;
/** Each listing under way holds up to 50,000 objects in memory. */
const JOBS_AT_ONCE = 3;

async function listJob(
  task: Task,
  { ledger, rules }: JobInHand,
  before: ListingProgress | undefined,
  share: number,
  now: Instant,
) {
  const { location, job } = ledger;
  if (!location) return { ledger, progress: [] };
  const limits = LIMITS[task.mode];
  const steady = task.mode === 'scheduled' && before !== undefined;
  const maxCalls = steady ? task.probe.runtime.config.listCalls : limits.firstListCalls;
  const small = Boolean(before?.whole) && (before?.objects ?? 0) < (maxCalls - 1) * KEYS_PER_CALL;
  const sweepAfter = (steady && before.sweepAfter) || '';
  const reading = await listPrefix(task.probe, {
    location,
    maxCalls,
    small,
    sweepAfter,
    anchors: () => chooseAnchors(ledger, Math.floor(maxCalls / 2), !steady),
  });
  if (reading.state === 'blind') {
    return { ledger, progress: [{ ...before, job, sight: reading, whole: false, objects: 0, untracked: 0 }] };
  }

  const listing = reading.value;
  const applied = applyListing(ledger, listing, rules, {
    now,
    previouslyListedAt: before?.sweptAsOf,
    maxUnsettled: Math.max(KEYS_PER_CALL, Math.floor(limits.unsettledFiles * share)),
    keepOutOfScope: task.mode === 'audit',
    rememberElders:
      task.mode === 'scheduled' && before?.sight.state !== 'seen' && ledger.forgottenThrough === undefined,
  });
  const sweepStartedAt = sweepAfter && !listing.whole ? before?.sweepStartedAt : reading.asOf;
  const progress: ListingProgress = {
    job,
    sight: sightOf(reading),
    whole: listing.whole,
    objects: listing.objects.length,
    untracked: applied.untracked,
    sweepAfter: listing.sweepAfter,
    sweepStartedAt,
    sweptAsOf: listing.sweepAfter === undefined ? sweepStartedAt : before?.sweptAsOf,
  };
  return { ledger: applied.ledger, progress: [progress] };
}

/** Lists the prefixes of the jobs that `isDue` picks, and gives all the jobs back with what was found. */
export async function listFiles(
  task: Task,
  memory: Memory,
  jobs: JobInHand[],
  now: Instant,
  isDue: (job: JobInHand) => boolean = () => true,
): Promise<{ memory: Memory; jobs: JobInHand[] }> {
  const before = new Map(memory.listings.map((each) => [each.job, each]));
  const progress: ListingProgress[] = [];
  async function list(each: JobInHand): Promise<JobInHand> {
    if (!isDue(each)) return each;
    const result = await listJob(task, each, before.get(each.job.name), 1 / jobs.length, now);
    progress.push(...result.progress);
    return { ...each, ledger: result.ledger };
  }
  const listed = await pMap(jobs, list, { concurrency: JOBS_AT_ONCE });
  return { memory: { ...withLedgers(memory, listed), listings: mergeByJob(memory.listings, progress) }, jobs: listed };
}
