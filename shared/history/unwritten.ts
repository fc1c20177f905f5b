// A check saves what it has counted with its state, and only then writes it to the history. So a crash loses nothing,
// and a check that is overtaken adds nothing.

import { utcDate } from '../core/spans.ts';
import { sumTallies, type Tallies } from '../core/tally.ts';
import type { Instant } from '../core/time.ts';
import type { Loss } from '../incidents/forgotten.ts';
import type { IncidentRecord } from './records.ts';

export interface Batch {
  /** Rises from batch to batch. A day's item notes the last one that it has taken in. */
  stamp: number;
  tallies: Tallies;
  records: IncidentRecord[];
}

export interface Unwritten {
  /** What arrived before this is not counted, since the state that knew what had been is gone. */
  countsFrom: Instant;
  /** Spans in which nothing happened, and today's lags. They go with the next batch, so that a quiet check writes nothing. */
  waiting: Tallies;
  /** Oldest first. */
  batches: Batch[];
  lastStamp: number;
}

/** What a check goes on from. `writtenThrough` is the stamp of the last batch that is known to be in the history. */
export function unwrittenToContinue(
  { lastResult, loss }: { lastResult?: { history?: Unwritten }; loss?: Loss },
  writtenThrough: number,
  now: Instant,
): Unwritten {
  const history = lastResult?.history ?? { countsFrom: lastResult ? now : 0, waiting: {}, batches: [], lastStamp: 0 };
  const batches = history.batches.filter(({ stamp }) => stamp > writtenThrough);
  return { ...history, batches, countsFrom: loss ? now : history.countsFrom };
}

export function withCounted(before: Unwritten, counted: Tallies, records: IncidentRecord[], now: Instant): Unwritten {
  const tallies = sumTallies([before.waiting, counted]);
  const hasNews = Object.values(tallies).some(({ days }) =>
    Object.entries(days).some(([date, day]) => !day.lag || date < utcDate(now)),
  );
  if (!hasNews && records.length === 0) return { ...before, waiting: tallies };
  const stamp = Math.max(now, before.lastStamp + 1);
  return { ...before, waiting: {}, batches: [...before.batches, { stamp, tallies, records }], lastStamp: stamp };
}
