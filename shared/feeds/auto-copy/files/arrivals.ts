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
function isDeliveredAgain({ state, acknowledged }: TrackedFile): boolean {
  return acknowledged || (state !== 'rejected' && state !== 'lost');
}

export function deliveryTimeOf({ deliveredAt, arrivedAt }: TrackedFile): Instant {
  return deliveredAt ?? arrivedAt;
}

/** The `deliveredAt` of content that replaces this file's. */
function repairedDeliveryAt(file: TrackedFile): Instant | undefined {
  return file.etagCrc === undefined || isDeliveredAgain(file) ? undefined : deliveryTimeOf(file);
}

/** What other content for a known key adds to the sizes. A repair takes the place of what it mends. */
export function sizeOfNewContent(file: TrackedFile, { at, bytes }: SizedArrival): SizedArrival {
  const repairedAt = repairedDeliveryAt(file);
  return repairedAt === undefined ? { at, bytes } : { at: repairedAt, bytes: bytes - (file.size ?? bytes) };
}

/** What other content changes in a file. A repair is part of the delivery that it mends, and the history counts them as one. */
export function asRedelivered(file: TrackedFile): Partial<TrackedFile> {
  const deliveredAt = repairedDeliveryAt(file);
  const isNew = file.etagCrc !== undefined && deliveredAt === undefined;
  return { deliveredAt, ...(isNew && { counted: undefined, wasRejected: undefined, rowShare: undefined }) };
}
