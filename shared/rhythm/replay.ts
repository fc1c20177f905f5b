import type { Instant } from '../time.ts';
import { rememberArrivals } from './arrivals.ts';
import { type Deadline, learnDeadline, learnDueAt } from './learned.ts';

export interface Replay {
  /** For each arrival, the deadline that it and the earlier ones set; undefined while learning. */
  deadlines: { after: Instant; due: Instant | undefined }[];
  /** The deadlines that passed, each with the arrivals either side of it. */
  alerts: { after: Instant; due: Instant; endedAt: Instant }[];
  latest: Deadline | undefined;
}

/** Feeds distinct arrivals, in order, to the detector one at a time, as checks do. */
export function replay(arrivals: Instant[]): Replay {
  let remembered: Instant[] = [];
  const deadlines = arrivals.map((after) => {
    remembered = rememberArrivals(remembered, [after]);
    return { after, due: learnDueAt(remembered) };
  });
  const alerts = deadlines.flatMap(({ after, due }, index) => {
    const endedAt = arrivals[index + 1];
    return due !== undefined && endedAt !== undefined && endedAt > due ? [{ after, due, endedAt }] : [];
  });
  return { deadlines, alerts, latest: learnDeadline(remembered) };
}
