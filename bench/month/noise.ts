// What goes on in any warehouse, and is nobody's fault.
import type { Random } from '../../sandbox/random.ts';
import { DAY_MS, type Instant, MINUTE_MS } from '../../shared/core/time.ts';
import type { Estate } from './feeds.ts';

export const NOISY_TABLE = 'staging.exports';
const PLAIN_COPIES_PER_DAY = 12;
const SHARE_THAT_FAIL = 0.1;
const SHARE_OF_SLOW_LOADS = 0.05;
const SLOWEST_LOAD_MS = 10 * MINUTE_MS;

/** Some loads of the jobs take minutes, and plain COPYs into another table come at random and sometimes fail. */
export function addNoise({ warehouse, feeds, vendor }: Estate, random: Random, end: Instant): void {
  const { clock } = warehouse;
  for (const { job, arrivals } of [vendor, ...feeds]) {
    const usualMs = job.loadMs;
    for (const at of arrivals) {
      const loadMs = random.next() < SHARE_OF_SLOW_LOADS ? Math.round(random.next() * SLOWEST_LOAD_MS) : usualMs;
      clock.at(at - 1, () => (job.loadMs = loadMs));
    }
  }
  const { bucket } = vendor.job;
  const gapMs = () => Math.ceil((-Math.log(1 - random.next()) * DAY_MS) / PLAIN_COPIES_PER_DAY);
  for (let at = clock.now() + gapMs(); at < end; at += gapMs()) {
    const bad = random.next() < SHARE_THAT_FAIL || undefined;
    clock.at(at, () => vendor.job.copyByHand([bucket.put(`exports/${at}.csv`, { bad }).key], { table: NOISY_TABLE }));
  }
}
