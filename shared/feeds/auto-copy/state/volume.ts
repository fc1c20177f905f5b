// Follows the size of each job's deliveries.

import type { JobSettings } from '../../../config/settings.ts';
import { type Instant, latest } from '../../../core/time.ts';
import { type Delivered, deliveriesOf, NO_SIZES } from '../../../patterns/sizes.ts';
import { sum } from '../../../patterns/sorted.ts';
import { judgeVolume } from '../../../patterns/volume.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import type { Coverage } from '../files/coverage.ts';
import type { JobLedger } from './job-files.ts';
import type { AutoCopyState } from './state.ts';
import { type WatchedLedger, watchedLedgers, withLedgers } from './watched-ledgers.ts';

/** The time up to which every file's size is known: that of the last whole sweep of S3, or of a whole reading of the record. */
export function sizesKnownAsOf({ listing, record }: Coverage): Instant | undefined {
  return latest([listing?.sweptAsOf, record?.unread ? undefined : record?.readAt]);
}

export function deliveriesIn({ ledger, coverage }: Pick<JobLedger, 'ledger' | 'coverage'>): Delivered {
  return deliveriesOf(ledger.sizes ?? NO_SIZES, sizesKnownAsOf(coverage) ?? 0);
}

/** The archive keeps no rows, so with `minRows` the files of the latest deliveries stay out of it. */
export function rowsNeededFrom(each: WatchedLedger): Instant {
  return each.rules.countsRows ? (deliveriesIn(each).whole.at(-1)?.firstAt ?? 0) : Infinity;
}

function withVerdict(each: WatchedLedger): WatchedLedger {
  const { ledger, coverage } = each;
  const [{ sizes }, asOf, before] = [ledger, sizesKnownAsOf(coverage), coverage.volume];
  if (!sizes || asOf === undefined) return each;
  const lastAt = sizes.lastAt.at(-1) ?? 0;
  const basis = `${Math.min(lastAt, asOf)} ${sum(sizes.bytes)}`;
  if (before?.basis === basis && asOf < (before.wholeAt ?? Infinity)) return each;
  const deliveries = deliveriesIn(each);
  const volume = { ...judgeVolume(deliveries, before), basis, wholeAt: deliveries.arriving?.wholeAt };
  return { ...each, coverage: { ...coverage, volume } };
}

export function withVolumesJudged(scope: CheckScope, state: AutoCopyState): AutoCopyState {
  return withLedgers(state, watchedLedgers(scope, state).map(withVerdict));
}

/** When an empty file came in place of a delivery, if `volume-drop` answers for it. It is then no silence too. */
export function emptyDeliveryAt(
  { ledger, coverage }: Pick<JobLedger, 'ledger' | 'coverage'>,
  { volume }: JobSettings,
): Instant | undefined {
  const at = ledger.lastEmpty?.at;
  if (at === undefined || at <= (ledger.arrivals.at(-1) ?? 0) || volume === 'none') return undefined;
  const { latest, drop } = coverage.volume ?? {};
  return volume || drop || (latest && !latest.isSpan && latest.low > 0) ? at : undefined;
}
