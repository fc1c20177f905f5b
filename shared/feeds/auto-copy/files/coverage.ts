// How much of S3, SYS_COPY_JOB_DETAIL (the record) and the load history has been read for one ledger. A file's absence from
// them proves something only within that.

import type { ReadStatus } from '../../../core/reading.ts';
import { HOUR_MS, type Instant, MINUTE_MS, SECOND_MS, wholeSecond } from '../../../core/time.ts';
import type { DeliveryCursor } from '../../../patterns/punctuality.ts';
import type { VolumeVerdict } from '../../../patterns/volume.ts';
import { lastSurviving, type Rewind } from '../../../restore/rewinds.ts';
import type { FileState } from './file.ts';

/** A row may become visible well after its time, so this much is read again where the limit allows. */
const OVERLAP_MS = HOUR_MS;
const LEAST_OVERLAP_MS = MINUTE_MS;
const BREAKS_KEPT = 20;
const UNREAD_SPANS_KEPT = 8;

/** A place in a log, which is read newest first. `sortKey` orders the rows of one second. */
export interface LogPosition {
  at: Instant;
  sortKey: string;
}

/** Above every row. A sort key begins with a year. */
export const END_OF_LOG: LogPosition = { at: Number.MAX_SAFE_INTEGER, sortKey: '9' };

/** The rows from a time up to a place, or up to the present. */
export interface LogSpan {
  from: Instant;
  through?: LogPosition;
}

export interface LogCursor {
  /** All rows up to this time have been read, apart from `unread` and those that a break hides. */
  readAt: Instant;
  /** The spans that the row limit has left for later looks, the newest first. Never empty. */
  unread?: Required<LogSpan>[];
  /** Since this look, `unread` has never been empty. */
  behindSince?: Instant;
}

/** A span whose loads will never be known. */
export interface Break {
  from: Instant;
  until: Instant;
  /** `empty`: the history had nothing from before `until` when it was first read, so it was wiped or the warehouse is new. */
  cause: 'aged' | 'wiped' | 'empty';
}

export interface ListingProgress {
  lastRead: ReadStatus;
  /** Whether the latest listing took in the whole prefix. */
  whole: boolean;
  objects: number;
  /** Objects that the sweep under way left out, at the limit on open files. With any, the sweep is not complete. */
  deferred: number;
  /** Whether the latest listing reached every key that Redshift's record holds. */
  reachedRecord: boolean;
  sweepAfter?: string;
  /** A sweep lists the whole prefix, perhaps over several checks. When this one began, and the last complete one. */
  sweepStartedAt?: Instant;
  sweptAsOf?: Instant;
}

/** Kept apart from its ledger, since it changes on every check. */
export interface Coverage {
  listing?: ListingProgress;
  /** There may be more missed files until a sweep has begun after this and ended. */
  sweepOwedSince?: Instant;
  /** How many keys the latest look learned of that no listing had shown. */
  unlistedKeys?: number;
  /** SYS_COPY_JOB_DETAIL, and the completed loads in the load history. */
  record?: LogCursor;
  history?: LogCursor;
  breaks: Break[];
  /** For each open state, the end of the latest load that took a file out of it. */
  mendedAt?: Partial<Record<FileState, Instant>>;
  /** What was last made of the ledger's sizes. It stands while they are as in `basis`, until a delivery is whole. */
  volume?: VolumeVerdict & {
    basis: string;
    wholeAt?: Instant;
    /** The time of the sizes that first showed the drop. */
    foundAt?: Instant;
  };
  /** Up to when the history has been given its files, and its deliveries. */
  countedThrough?: Instant;
  deliveries?: DeliveryCursor;
  /** When another ledger of the job had its prefix, and so counted the files. The last has no end while that lasts. */
  countedElsewhere?: { start: Instant; end?: Instant }[];
  /** The start of the latest COPY that may have loaded files into the table without saying which. */
  opaqueCopyAt?: Instant;
}

export const NO_COVERAGE: Coverage = { breaks: [] };

export interface LogRequest {
  spans: LogSpan[];
  /** The other rows are read again only in case they have changed, so a limit that cuts them defers nothing. */
  needed: LogSpan[];
  behindSince?: Instant;
}

/** What to ask of a log next. `mayHaveChangedFrom` is the oldest row that is waited on. */
export function nextRequest(cursor: LogCursor | undefined, mayHaveChangedFrom = Infinity): LogRequest {
  if (!cursor) return { spans: [{ from: 0 }], needed: [{ from: 0 }] };
  const { readAt, unread, behindSince } = cursor;
  // What was deferred comes first, or reading the same rows again could use up the limit each time.
  const from = Math.min(readAt - LEAST_OVERLAP_MS, unread ? Infinity : mayHaveChangedFrom);
  const needed = [{ from }, ...(unread ?? [])];
  return { spans: unread ? needed : [{ from: Math.min(from, readAt - OVERLAP_MS) }], needed, behindSince };
}

/** The cursor after an answer. `cutAt` is the oldest row that was taken in, if there were more. */
export function advance(
  request: LogRequest,
  cutAt: LogPosition | undefined,
  asOf: Instant,
  keptFrom: Instant,
): LogCursor {
  if (!cutAt) return { readAt: asOf };
  const unread: Required<LogSpan>[] = [];
  for (const span of request.needed) {
    const from = Math.max(span.from, keptFrom);
    const through = span.through && wholeSecond(span.through.at) < wholeSecond(cutAt.at) ? span.through : cutAt;
    if (through.at < from - SECOND_MS) continue;
    const newer = unread.at(-1);
    const joins = newer && (through.at >= newer.from || unread.length === UNREAD_SPANS_KEPT);
    if (joins) newer.from = Math.min(newer.from, from);
    else unread.push({ from, through });
  }
  return unread.length > 0 ? { readAt: asOf, unread, behindSince: request.behindSince ?? asOf } : { readAt: asOf };
}

/** The time before which a log has rows that are still to be read. */
export function unreadUntil(cursor: LogCursor | undefined): Instant {
  return cursor ? (cursor.unread?.[0]?.through.at ?? -Infinity) : Infinity;
}

export function addBreak(breaks: Break[], added: Break): Break[] {
  if (added.until <= added.from) return breaks;
  const joins = (each: Break) => each.cause === added.cause && each.until >= added.from;
  const joined = [added, ...breaks.filter(joins)];
  const from = Math.min(...joined.map((each) => each.from));
  const until = Math.max(...joined.map((each) => each.until));
  const [oldest, second, ...rest] = [...breaks.filter((each) => !joins(each)), { ...added, from, until }];
  if (!oldest || !second) return oldest ? [oldest] : [];
  if (rest.length + 2 <= BREAKS_KEPT) return [oldest, second, ...rest];
  return [{ from: 0, until: Math.max(oldest.until, second.until), cause: 'aged' }, ...rest];
}

/** Adds the span that has aged out of Redshift's history before it was read. */
export function withAgedOut(breaks: Break[], cursor: LogCursor | undefined, keptFrom: Instant): Break[] {
  const { readAt = 0, unread = [] } = cursor ?? {};
  const spans = unread.map(({ from, through }) => ({ from, until: Math.min(through.at, keptFrom) })).toReversed();
  return [...spans, { from: readAt, until: keptFrom }].reduce(
    (all, span) => addBreak(all, { ...span, cause: 'aged' }),
    breaks,
  );
}

/**
 * The spans whose loads are unknown. An empty history is put down to the restore that came just before its first row.
 * With no such restore it counts only up to `emptyUntil`.
 */
export function unknownSpans(breaks: Break[], rewinds: Rewind[], emptyUntil = 0): Omit<Break, 'cause'>[] {
  return breaks.map(({ from, until, cause }) => {
    const restore =
      cause === 'aged' ? undefined : rewinds.findLast(({ startedAt }) => from < startedAt && startedAt <= until);
    if (restore) return { from, until: restore.startedAt - 1 };
    return { from, until: cause === 'empty' ? Math.min(until, emptyUntil) : until };
  });
}

/** From when on every load that is still in the table is known. A load that a restore undid may stay unknown. */
export function unbrokenSince(breaks: Break[], rewinds: Rewind[], emptyUntil = 0): Instant {
  const ends = unknownSpans(breaks, rewinds, emptyUntil).map(({ from, until }) => {
    const last = lastSurviving(until, rewinds);
    return last > from ? last : 0;
  });
  return Math.max(0, ...ends);
}

/** Has both logs read again from their start and the prefix swept again, as when some of what was known is lost. */
export function startOver({ breaks, opaqueCopyAt }: Coverage, readAt: Instant | undefined): Coverage {
  const cursor = readAt === undefined ? undefined : { readAt, unread: [{ from: 0, through: END_OF_LOG }] };
  return { record: cursor, history: cursor, breaks, opaqueCopyAt };
}

export function isSweepOwed({ listing, sweepOwedSince = 0 }: Coverage): boolean {
  return (listing?.sweptAsOf ?? -1) < sweepOwedSince;
}

/** Whether a limit has deferred rows of either log. */
export function hasUnreadRows({ record, history }: Coverage): boolean {
  return Boolean(record?.unread ?? history?.unread);
}
