// Scores the learned deadline on generated rhythms. Usage: npx tsx bench/rhythms.ts [SEED...]

import { DAY_MS, describeSpan, type Instant, MINUTE_MS } from '../shared/core/time.ts';
import { replay } from '../shared/patterns/replay.ts';
import { sum } from '../shared/patterns/sorted.ts';
import { generateRhythms } from './rhythms-generated.ts';

const WARM_UP_MS = 21 * DAY_MS;
const ONE_CHECK_MS = 5 * MINUTE_MS;

/** The rule to beat: 1.5 times the longest gap of the last 28 days. */
function baselineDeadlines(times: Instant[]): Instant[] {
  return times.map((time, index) => {
    let longestMs = 0;
    for (let each = index; (times[each - 1] ?? -Infinity) >= time - 28 * DAY_MS; each--) {
      longestMs = Math.max(longestMs, (times[each] ?? 0) - (times[each - 1] ?? 0));
    }
    return time + 1.5 * longestMs;
  });
}

/** Takes each arrival as the last: the delay runs from the next one, now missed, to the deadline. */
function score(times: Instant[], deadlines: Instant[]): { delayMs: number; alertsPerMonth: number } {
  const from = times.findIndex((time) => time >= (times[0] ?? 0) + WARM_UP_MS);
  const delays = times.slice(from + 1).map((next, index) => (deadlines[from + index] ?? Infinity) - next);
  const months = ((times.at(-1) ?? 0) - (times[from] ?? 0)) / (30 * DAY_MS);
  return {
    delayMs: Math.max(delays.sort((a, b) => a - b)[delays.length >> 1] ?? 0, ONE_CHECK_MS),
    alertsPerMonth: delays.filter((delay) => delay < 0).length / months,
  };
}

const seeds = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [11, 12, 13];
const feeds = seeds.flatMap(generateRhythms).map(([name, times]) => {
  const { deadlines, latest } = replay(times);
  const ours = score(
    times,
    deadlines.map(({ due }) => due ?? Infinity),
  );
  const baseline = score(times, baselineDeadlines(times));
  const delays = `${describeSpan(ours.delayMs).padStart(12)} against ${describeSpan(baseline.delayMs).padEnd(12)}`;
  console.log(`${name.padEnd(36)}${delays}${ours.alertsPerMonth.toFixed(2)} a month  ${latest?.words}  ${latest?.pin}`);
  return { logRatio: Math.log(baseline.delayMs / ours.delayMs), ours, baseline };
});

const mean = (values: number[]) => sum(values) / values.length;
const timesSooner = Math.exp(mean(feeds.map((feed) => feed.logRatio))).toFixed(1);
const alerts = (side: 'ours' | 'baseline') => mean(feeds.map((feed) => feed[side].alertsPerMonth)).toFixed(2);
console.log(`${timesSooner} times sooner, with ${alerts('ours')} alerts per feed-month against ${alerts('baseline')}`);
