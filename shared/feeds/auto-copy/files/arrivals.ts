import type { Instant } from '../../../core/time.ts';
import { rememberArrivals } from '../../../patterns/arrivals.ts';
import { learnDeadline } from '../../../patterns/learned.ts';
import { NO_SIZES, rememberSizes, type SizedArrival } from '../../../patterns/sizes.ts';
import type { TrackedFile } from './file.ts';
import { type Ledger, revise } from './ledger.ts';

export function withArrivals(ledger: Ledger, fresh: Instant[]): Ledger {
  const arrivals = fresh.length > 0 ? rememberArrivals(ledger.arrivals, fresh) : ledger.arrivals;
  return arrivals === ledger.arrivals ? ledger : revise(ledger, { arrivals, learned: learnDeadline(arrivals) });
}

export function withSizes(ledger: Ledger, fresh: SizedArrival[]): Ledger {
  // Keys that were forgotten look new, and have been counted already.
  const { forgottenThrough = 0, sizes, watchedFrom } = ledger;
  const uncounted = watchedFrom < forgottenThrough ? fresh.filter(({ at }) => at > forgottenThrough) : fresh;
  return uncounted.length > 0 ? revise(ledger, { sizes: rememberSizes(sizes ?? NO_SIZES, uncounted) }) : ledger;
}

/** An empty object has no entry in the ledger and is met again by each listing, but it adds no bytes. */
export function withEmptyObjects(ledger: Ledger, empty: { key: string; at: Instant }[]): Ledger {
  const lastEmpty = empty.reduce((newest, each) => (newest && newest.at >= each.at ? newest : each), ledger.lastEmpty);
  return withSizes(
    revise(ledger, { lastEmpty }),
    empty.map(({ at }) => ({ at, bytes: 0 })),
  );
}

/** Other content is a new delivery, unless it mends a file that did not load. */
export function isDeliveredAgain({ state, acknowledged }: TrackedFile): boolean {
  return acknowledged || (state !== 'rejected' && state !== 'lost');
}

/** What changes for the history when a key gets other content. */
export function countingAfresh(file: TrackedFile): Partial<TrackedFile> {
  if (file.etagCrc === undefined) return {};
  return isDeliveredAgain(file)
    ? { counted: undefined, wasRejected: undefined, firstArrivedAt: undefined, rowShare: undefined }
    : { firstArrivedAt: file.firstArrivedAt ?? file.arrivedAt };
}
