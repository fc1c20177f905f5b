// Updates a ledger once a look has read both SYS_COPY_JOB_DETAIL and the load history.

import { needsGrant } from '../../../core/grant.ts';
import { HISTORY_KEPT_MS } from '../../../core/limits.ts';
import { acknowledgedThrough, type OperatorActions } from '../../../core/operator-actions.ts';
import { known, type ReadFailure, type Reading } from '../../../core/reading.ts';
import { nameFirst } from '../../../core/text.ts';
import { type Instant, latest } from '../../../core/time.ts';
import {
  activityOf,
  type ErrorRow,
  type JobActivity,
  type LoadRow,
  type MessageRow,
  unexplainedFailure,
} from '../files/activity.ts';
import { classify } from '../files/classify.ts';
import { unknownSpans } from '../files/coverage.ts';
import type { FileFailure } from '../files/failures.ts';
import type { HistoryExtent } from '../files/history-breaks.ts';
import { revise } from '../files/ledger.ts';
import { rewindLedger } from '../files/undo.ts';
import type { RecordAnswers, Recorded } from './record-rows.ts';
import type { AutoCopyState } from './state.ts';
import { fileContext, type WatchedLedger } from './watched-ledgers.ts';

/** What the first round of a look said of files and loads. */
export interface FileAnswers extends Omit<RecordAnswers, 'record' | 'loads' | 'keptFrom'> {
  loads: Reading<LoadRow[]>;
  errors: ErrorRow[];
  messages: MessageRow[];
  extent: Reading<HistoryExtent[]>;
  resumedAt?: Instant;
}

export type WithFailures = Recorded & { untied: FileFailure[] };

export function loaderIdsOf({ ledger }: WatchedLedger): string[] {
  return [...new Set(ledger.loaders.map(({ id }) => id))];
}

export function activityIn(
  operatorActions: OperatorActions,
  before: AutoCopyState,
  each: WithFailures,
  answers: FileAnswers,
): JobActivity {
  const { job, ledger, isSeen, untied } = each;
  const ids = loaderIdsOf(each);
  const activity = activityOf(
    job.name,
    (known(answers.loads) ?? []).filter(({ jobId }) => ids.includes(jobId)),
  );
  const earlier = known(before.loadViews?.activity)?.find((one) => one.job === job.name);
  const acknowledged = acknowledgedThrough(operatorActions, { kind: 'copy-job', name: job.name }) ?? 0;
  const settledAt = Math.max(acknowledged, isSeen ? (activity.lastCompletedAt ?? 0) : 0);
  // A failure that an earlier look explained must not look new once its file has moved on.
  const fresh = untied.filter(({ at }) => at > (before.coverage[ledger.id]?.record?.readAt ?? 0) || isSeen);
  // The last look's failure is kept, so that it does not end by ageing out of the history.
  const failures = [...fresh, ...(earlier?.unexplainedFailure ? [earlier.unexplainedFailure] : [])];
  return {
    ...activity,
    table: activity.table ?? earlier?.table,
    unexplainedFailure: unexplainedFailure(failures, ledger.files, settledAt),
    lastMessage: answers.messages.find((message) => message.job === job.name),
  };
}

/** At a ledger's first look: what is known of the time before its scope. */
export function withBeginning(each: WatchedLedger, before: AutoCopyState, state: AutoCopyState): WatchedLedger {
  const { ledger, coverage, job } = each;
  if (ledger.knownFrom !== undefined) return each;
  const { answeredAt = Infinity, jobs } = before;
  const isRestored = state.restores?.some(({ startedAt }) => startedAt > answeredAt);
  const isNew =
    (jobs.knownSince ?? Infinity) < job.firstSeenAt && job.firstSeenAt > answeredAt && ledger.loaders.length <= 1;
  if (isNew && !isRestored && (coverage.record?.readAt ?? 0) - answeredAt < HISTORY_KEPT_MS)
    return { ...each, ledger: revise(ledger, { knownFrom: 0, bornAfter: answeredAt }) };
  const { rewinds } = fileContext(state, each, 0);
  const knownFrom = latest(unknownSpans(coverage.breaks, rewinds).map(({ until }) => until)) ?? 0;
  return { ...each, ledger: revise(ledger, { knownFrom }) };
}

export function concludeOnFiles(
  each: WatchedLedger,
  state: AutoCopyState,
  { asOf, resumedAt }: FileAnswers,
): WatchedLedger {
  const { coverage } = each;
  if (coverage.record?.readAt !== asOf || coverage.history?.readAt !== asOf) return each;
  const context = fileContext(state, each, asOf);
  const ledger = classify(rewindLedger(each.ledger, context), { ...context, coverage, resumedAt });
  // Where Redshift missed one file it has often missed more, and only a full listing can find them.
  const justMissed = each.rules.manual
    ? []
    : ledger.files.filter((file) => file.state === 'unseen' && file.foundAt === asOf);
  const sweepOwedSince = latest([coverage.sweepOwedSince, latest(justMissed.map((file) => file.arrivedAt))]);
  return { ...each, ledger, coverage: { ...coverage, sweepOwedSince } };
}

/** Names the jobs whose files the view may be hiding from this user. */
export function hiddenFilesGap(recorded: Recorded[]): ReadFailure | undefined {
  const hidden = nameFirst([...new Set(recorded.flatMap((each) => (each.isHidden ? each.job.name : [])))]);
  return hidden
    ? needsGrant(`SYS_COPY_JOB_DETAIL shows no file of ${hidden}, and this user may not be shown them.`)
    : undefined;
}
