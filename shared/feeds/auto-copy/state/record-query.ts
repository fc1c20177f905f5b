// What to ask of SYS_COPY_JOB_DETAIL, which is Redshift's record of each job's files.

import { groupBy } from '../../../core/group-by.ts';
import { isJobNamed } from '../../../core/job-name.ts';
import { HISTORY_KEPT_MS } from '../../../core/limits.ts';
import { earliest, type Instant } from '../../../core/time.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import { type LogRequest, type LogSpan, nextRequest } from '../files/coverage.ts';
import type { RecordRow } from '../files/record.ts';
import type { AutoCopyState } from './state.ts';
import { type WatchedLedger, watchedLedgers } from './watched-ledgers.ts';

export interface RecordQuery {
  /** What is asked of each job, by `database/job`. */
  spans: Map<string, LogSpan[]>;
  /** All is asked of any other job, or only of those with these names, bare or full, or of none. */
  others: 'all' | 'none' | { named: string[] };
  maxRows: number;
}

export function jobNamesOf({ ledger, job }: WatchedLedger): string[] {
  return [
    ...new Set([...ledger.loaders.map(({ name }) => name), ...(ledger.closedAt === undefined ? [job.name] : [])]),
  ];
}

/** A row keeps its place in the record when its status changes, so those of waiting files are read again. */
export function recordRequestOf({ ledger, coverage }: WatchedLedger, asOf: Instant): LogRequest {
  const waiting = ledger.files.filter(({ state, was }) => state === 'queued' || was?.includes('queued'));
  const queuedFrom = earliest(waiting.map(({ stateAt, unloadedAt = stateAt }) => Math.min(stateAt, unloadedAt)));
  return nextRequest(coverage.record, queuedFrom && Math.max(queuedFrom, asOf - HISTORY_KEPT_MS));
}

function spansByName(watched: WatchedLedger[], asOf: Instant): Map<string, LogSpan[]> {
  const wanted = watched.flatMap((each) =>
    jobNamesOf(each).map((name) => ({ name, spans: recordRequestOf(each, asOf).spans })),
  );
  return new Map(
    [...groupBy(wanted, ({ name }) => name)].map(([name, own]) => [name, own.flatMap(({ spans }) => spans)]),
  );
}

/** Nothing is asked of jobs that are known and not followed, and all of those that are not known. */
export function recordQuery(scope: CheckScope, state: AutoCopyState, asOf: Instant): RecordQuery {
  const { onlyFeeds } = scope;
  const unfollowed = [
    ...state.ledgers.map(({ job }) => job),
    ...(state.loadViews?.formerJobs ?? []).map(({ name }) => name),
  ];
  const spans = new Map([
    ...unfollowed.map((name): [string, LogSpan[]] => [name, []]),
    ...spansByName(watchedLedgers(scope, state), asOf),
  ]);
  const others = onlyFeeds === undefined ? 'all' : { named: onlyFeeds };
  // Each job's newest row comes on top, and one row more than that lets every look get further.
  return { spans, others, maxRows: scope.limits.rowsPerStatement + 2 * spans.size };
}

function wasAsked({ spans, others }: RecordQuery, name: string, wanted: LogSpan[], firstQueuedAt: Instant): boolean {
  const isOther = others === 'all' || (others !== 'none' && others.named.some((each) => isJobNamed(name, each)));
  const asked = spans.get(name) ?? (isOther ? [{ from: 0 }] : []);
  return wanted.every(({ from, through }) =>
    asked.some((each) => each.from <= Math.max(from, firstQueuedAt) && (!each.through || each.through === through)),
  );
}

/** The jobs that this look has shown to need more than was asked, each with what it needs. */
export function askedTooLittle(
  watched: WatchedLedger[],
  query: RecordQuery,
  rowsByJob: Map<string, RecordRow[] | undefined>,
  asOf: Instant,
): [name: string, wanted: LogSpan[]][] {
  return [...spansByName(watched, asOf)].filter(([name, wanted]) => {
    const firstQueuedAt = earliest(rowsByJob.get(name)?.map((row) => row.firstQueuedAt) ?? []);
    return firstQueuedAt !== undefined && !wasAsked(query, name, wanted, firstQueuedAt);
  });
}
