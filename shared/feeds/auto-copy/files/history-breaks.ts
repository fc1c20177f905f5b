// Notices where the load history has lost rows that were never read: by age, or wiped, as a restore may do.

import { HISTORY_KEPT_MS } from '../../../core/limits.ts';
import { earliest, type Instant } from '../../../core/time.ts';
import { addBreak, type Break, type Coverage, withAgedOut } from './coverage.ts';

/** How much load history there is. */
export interface HistoryExtent {
  earliestAt?: Instant;
  newestAt?: Instant;
  /** Whether it still has the load that was newest at the last look, and the start of the first load after that. */
  hasMark: boolean;
  firstAfterMarkAt?: Instant;
}

/** The start of the newest load at the last look. If that load goes before its time, the history was wiped. */
export interface HistoryMark {
  at?: Instant;
  /** The latest wipe happened before this. */
  wipedBy?: Instant;
}

export interface HistoryState extends HistoryExtent {
  asOf: Instant;
  mark: HistoryMark;
  /** Whether the last look's newest load cannot have aged out yet, so that its absence would mean a wipe. */
  canDetectWipe: boolean;
  /** The starts of all known restores, whether or not their snapshots are known. */
  restoreStarts: Instant[];
}

export function compareWithMark(
  extent: HistoryExtent,
  before: HistoryMark = {},
  restoreStarts: Instant[],
  asOf: Instant,
): HistoryState {
  const canDetectWipe = before.at !== undefined && asOf - before.at < HISTORY_KEPT_MS;
  const wipedBy = canDetectWipe && !extent.hasMark ? (extent.firstAfterMarkAt ?? asOf) : before.wipedBy;
  return { ...extent, asOf, canDetectWipe, restoreStarts, mark: { at: extent.newestAt, wipedBy } };
}

/** Loads since this time cannot have aged out. */
export function keptFrom({ asOf, earliestAt = asOf }: Pick<HistoryState, 'asOf' | 'earliestAt'>): Instant {
  return Math.min(earliestAt, asOf - HISTORY_KEPT_MS);
}

/** The breaks of a ledger whose load history is being read on. `firstQueuedAt` is the oldest row of its job's record. */
export function breaksAfter(
  { breaks, history: cursor }: Coverage,
  history: HistoryState,
  firstQueuedAt?: Instant,
): Break[] {
  const { asOf, earliestAt = asOf, mark, canDetectWipe, restoreStarts } = history;
  const aged = withAgedOut(breaks, cursor, keptFrom(history));
  if (!cursor) return addBreak(aged, { from: 0, until: earliest([earliestAt, firstQueuedAt]) ?? asOf, cause: 'empty' });

  const mayBeWiped = !canDetectWipe && restoreStarts.some((at) => cursor.readAt < at && at <= earliestAt);
  const until = mayBeWiped ? earliestAt : (mark.wipedBy ?? 0);
  return until > cursor.readAt
    ? addBreak(aged, { from: cursor.unread?.at(-1)?.from ?? cursor.readAt, until, cause: 'wiped' })
    : aged;
}
