import type { Instant } from '../../../core/time.ts';
import { rememberArrivals } from '../../../patterns/arrivals.ts';
import { learnDeadline } from '../../../patterns/learned.ts';
import { type Ledger, revise } from './ledger.ts';

export function withArrivals(ledger: Ledger, fresh: Instant[]): Ledger {
  const arrivals = fresh.length > 0 ? rememberArrivals(ledger.arrivals, fresh) : ledger.arrivals;
  return arrivals === ledger.arrivals ? ledger : revise(ledger, { arrivals, learned: learnDeadline(arrivals) });
}
