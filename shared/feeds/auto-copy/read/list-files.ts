// Lists each ledger's prefix, as far as this check's calls reach.
import pMap from 'p-map';
import type { Memory } from '../../../check/state.ts';
import { type Seen, sightOf } from '../../../core/reading.ts';
import type { Instant } from '../../../core/time.ts';
import {
  fileContext,
  type LedgerInHand,
  ledgersInHand,
  limitsOf,
  type Task,
  withLedgers,
} from '../../interface/read-policy.ts';
import { chooseAnchors } from '../files/anchors.ts';
import { type Coverage, isSweepOwed, type ListingProgress } from '../files/coverage.ts';
import { applyListing, type Listing, reachesRecord } from '../files/listing.ts';
import { isDormant } from '../state/job-files.ts';
import { Room } from '../state/room.ts';
import { archive, findArchived } from './archive.ts';
import { listPrefix } from './s3.ts';

/** Each listing under way holds up to 50,000 objects in memory. */
const JOBS_AT_ONCE = 3;
const KEEP = { scheduled: 'data', 'on-demand': 'none', audit: 'all' } as const;
const NOTHING_LISTED = { whole: false, objects: 0, deferred: 0, reachedRecord: false };

/** The usual few calls, one more for each page of keys that Redshift has seen first, and all while a sweep is owed. */
function callsFor(task: Task, coverage: Coverage): number {
  const { mostListCalls, keysPerListCall } = limitsOf(task);
  if (task.mode !== 'scheduled' || isSweepOwed(coverage)) return mostListCalls;
  const behind = Math.floor((coverage.unlistedKeys ?? 0) / keysPerListCall);
  return Math.min(mostListCalls, task.probe.runtime.config.listCalls + behind);
}

function afterListing(
  before: ListingProgress | undefined,
  listing: Listing,
  sight: Seen,
  isResumed: boolean,
  deferredNow: number,
) {
  const goesOn = isResumed && !listing.whole;
  const sweepStartedAt = goesOn ? before?.sweepStartedAt : sight.asOf;
  const deferred = deferredNow + (goesOn ? (before?.deferred ?? 0) : 0);
  const { whole, sweepAfter } = listing;
  const sweptAsOf = sweepAfter === undefined && deferred === 0 ? sweepStartedAt : before?.sweptAsOf;
  return {
    sight: sightOf(sight),
    whole,
    objects: listing.objects.length,
    deferred,
    sweepAfter,
    sweepStartedAt,
    sweptAsOf,
  };
}

async function listLedger(
  task: Task,
  memory: Memory,
  each: LedgerInHand,
  room: Room,
  now: Instant,
): Promise<LedgerInHand> {
  const { ledger, coverage } = each;
  const { location } = ledger;
  if (!location || (task.mode === 'scheduled' && isDormant(ledger, coverage))) return each;
  const before = coverage.listing;
  const [maxCalls, keysPerCall] = [callsFor(task, coverage), limitsOf(task).keysPerListCall];
  const steady = task.mode === 'scheduled' && before !== undefined;
  const sweepAfter = (steady && before.sweepAfter) || '';
  // Around each series it meets old keys, out of the sweep's order, so a first sweep allows no more series than usual.
  const isFirstSweep = steady && before.sweptAsOf === undefined;
  const maxSeries = Math.floor((isFirstSweep ? task.probe.runtime.config.listCalls : maxCalls) / 2);
  const reading = await listPrefix(task.probe, {
    location,
    maxCalls,
    sweepCalls: steady && isSweepOwed(coverage) ? Math.floor(maxCalls / 2) : 1,
    keysPerCall,
    small: Boolean(before?.whole) && (before?.objects ?? 0) < (maxCalls - 1) * keysPerCall,
    sweepAfter,
    anchors: () => chooseAnchors(ledger, maxSeries, !steady),
  });
  if (reading.state === 'blind') {
    const listing = { ...NOTHING_LISTED, ...before, sight: reading, whole: false };
    return { ...each, coverage: { ...coverage, listing } };
  }

  const context = fileContext(memory, each, now);
  const inHand = new Set(ledger.shards.length > 0 ? ledger.files.flatMap((file) => (file.listed ? file.key : [])) : []);
  const keys = reading.value.objects.flatMap(({ key }) => (inHand.has(key) ? [] : key));
  const archived = await findArchived(task, each, keys, context);
  if ('damaged' in archived) return archived.damaged;
  const intake = {
    ...context,
    archived,
    sweptAsOf: before?.sweptAsOf,
    room: room.leftFor(each),
    keep: KEEP[task.mode],
  };
  const applied = applyListing(ledger, reading.value, intake);
  const listing = {
    ...afterListing(before, reading.value, reading, sweepAfter !== '', applied.deferred.length),
    reachedRecord: reading.value.whole || reachesRecord(applied.ledger),
  };
  const sweepOwedSince = applied.deferred.length > 0 ? reading.asOf + 1 : coverage.sweepOwedSince;
  const listed = {
    ...each,
    ledger: applied.ledger,
    coverage: { ...coverage, listing, sweepOwedSince, unlistedKeys: undefined },
  };
  // A file that must wait is noted in the archive, or it could leave S3 without a trace.
  const waiting = applied.deferred.filter((file) => archived.get(file.key)?.state !== file.state);
  // A first sweep brings in far more old objects than all ledgers together could hold.
  return archive(task, room.note(listed), context, (file) => file.state === 'out-of-scope', waiting);
}

/** Lists the prefixes of the ledgers that `isDue` picks. */
export async function listFiles(
  task: Task,
  memory: Memory,
  now: Instant,
  isDue: (each: LedgerInHand) => boolean = () => true,
): Promise<Memory> {
  const inHand = ledgersInHand(task, memory);
  const room = new Room(inHand, limitsOf(task).openFiles);
  const list = (each: LedgerInHand) => listLedger(task, memory, each, room, now);
  return withLedgers(memory, await pMap(inHand.filter(isDue), list, { concurrency: JOBS_AT_ONCE }));
}
