import { rememberArrivals } from '../rhythm/arrivals.ts';
import { learnDeadline } from '../rhythm/learned.ts';
import type { Instant } from '../time.ts';
import { type Ledger, revise } from './ledger.ts';

export function withArrivals(ledger: Ledger, fresh: Instant[]): Ledger {
  const arrivals = fresh.length > 0 ? rememberArrivals(ledger.arrivals, fresh) : ledger.arrivals;
  return arrivals === ledger.arrivals ? ledger : revise(ledger, { arrivals, learned: learnDeadline(arrivals) });
}
