// How many calls a listing gets, and how far its sweep has come afterwards.

import { readStatusOf, type Seen } from '../../../core/reading.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import { type Coverage, isSweepOwed, type ListingProgress } from '../files/coverage.ts';
import type { Listing } from '../files/listing.ts';

/** The usual few calls, one more for each page of keys that only Redshift has shown, and the maximum while a sweep is due. */
export function callsFor({ policy, limits }: CheckScope, usualCalls: number, coverage: Coverage): number {
  const [{ mostListCalls }, { keysPerListCall }] = [policy, limits];
  if (!policy.hasNextCheck || isSweepOwed(coverage)) return mostListCalls;
  const behind = Math.floor((coverage.unlistedKeys ?? 0) / keysPerListCall);
  return Math.min(mostListCalls, usualCalls + behind);
}

export function afterListing(
  before: ListingProgress | undefined,
  listing: Listing,
  lastRead: Seen,
  isResumed: boolean,
  deferredNow: number,
): Omit<ListingProgress, 'reachedRecord'> {
  const goesOn = isResumed && !listing.whole;
  const sweepStartedAt = goesOn ? before?.sweepStartedAt : lastRead.asOf;
  const deferred = deferredNow + (goesOn ? (before?.deferred ?? 0) : 0);
  const { whole, sweepAfter } = listing;
  const sweptAsOf = sweepAfter === undefined && deferred === 0 ? sweepStartedAt : before?.sweptAsOf;
  return {
    lastRead: readStatusOf(lastRead),
    whole,
    objects: listing.objects.length + (listing.siftedOut ?? 0),
    deferred,
    sweepAfter,
    sweepStartedAt,
    sweptAsOf,
  };
}
