// Compares Redshift's logs with S3, ledger by ledger.
import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import type { Memory, SqlMemory } from '../../../check/state.ts';
import type { JobActivity } from '../../../core/facts.ts';
import { needsGrant } from '../../../core/grant.ts';
import { groupBy } from '../../../core/group-by.ts';
import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import { known, type Reading, sightOf } from '../../../core/reading.ts';
import { nameFirst } from '../../../core/text.ts';
import { type Instant, latest } from '../../../core/time.ts';
import { fileContext, type LedgerInHand, ledgersInHand, type Task, withLedgers } from '../../interface/read-policy.ts';
import { activityOf, type ErrorRow, failuresOf, type LoadRow, unexplainedFailure } from '../files/activity.ts';
import { classify } from '../files/classify.ts';
import { SURELY_KEPT_MS, unknownSpans } from '../files/coverage.ts';
import { applyFailures, type FileFailure, splitUri } from '../files/failures.ts';
import { compareWithMark, type HistoryExtent, keptFrom } from '../files/history-breaks.ts';
import { revise } from '../files/ledger.ts';
import { closeAtSuccessor } from '../files/succession.ts';
import { rewindLedger } from '../files/undo.ts';
import { withRecalled } from './archive.ts';
import { readHistory } from './history.ts';
import type { MessageRow } from './job-statements.ts';
import { listFiles } from './list-files.ts';
import { type RecordAnswers, type Recorded, readRecord } from './record.ts';

/** What the first round of a look said of files and loads. */
export interface FileAnswers extends Omit<RecordAnswers, 'loads' | 'keptFrom'> {
  loads: Reading<LoadRow[]>;
  errors: ErrorRow[];
  messages: MessageRow[];
  extent: Reading<HistoryExtent[]>;
  resumedAt?: Instant;
}

type Failed = Recorded & { untied: FileFailure[] };

function loaderIdsOf({ ledger }: LedgerInHand): string[] {
  return [...new Set(ledger.loaders.map(({ id }) => id))];
}

async function takeFailures(task: Task, memory: Memory, inHand: Recorded[], answers: FileAnswers): Promise<Failed[]> {
  const loadsOf = groupBy(known(answers.loads) ?? [], (load) => load.jobId);
  const errorsOf = groupBy(answers.errors, (error) => error.jobId);
  async function take(each: Recorded): Promise<Failed> {
    const ids = loaderIdsOf(each);
    const failures = failuresOf(
      ids.flatMap((id) => loadsOf.get(id) ?? []),
      ids.flatMap((id) => errorsOf.get(id) ?? []),
    );
    const context = fileContext(memory, each, answers.asOf);
    const names = failures.map(({ uri }) => ({ key: splitUri(uri).key }));
    const applied = await withRecalled(task, each, names, context, (held) => applyFailures(held, failures, context));
    return 'damaged' in applied ? { ...each, ...applied.damaged, isSeen: false, untied: [] } : { ...each, ...applied };
  }
  return pMap(inHand, take, { concurrency: 1 });
}

function activityIn(task: Task, before: Memory, each: Failed, answers: FileAnswers): JobActivity {
  const { job, ledger, isSeen, untied } = each;
  const ids = loaderIdsOf(each);
  const activity = activityOf(
    job.name,
    (known(answers.loads) ?? []).filter(({ jobId }) => ids.includes(jobId)),
  );
  const earlier = known(before.sql?.activity)?.find((one) => one.job === job.name);
  const acknowledged = acknowledgedThrough(task.decisions, { kind: 'copy-job', name: job.name }) ?? 0;
  const settledAt = Math.max(acknowledged, isSeen ? (activity.lastCompletedAt ?? 0) : 0);
  // A failure that an earlier look explained must not look new once its file has moved on.
  const fresh = untied.filter(({ at }) => at > (before.coverage[ledger.id]?.record?.readAt ?? 0) || isSeen);
  // It does not end by ageing out of the history.
  const failures = [...fresh, ...(earlier?.unexplainedFailure ? [earlier.unexplainedFailure] : [])];
  return {
    ...activity,
    table: activity.table ?? earlier?.table,
    unexplainedFailure: unexplainedFailure(failures, ledger.files, settledAt),
    lastMessage: answers.messages.find((message) => message.job === job.name),
  };
}

/** At a ledger's first look: what is known of the time before its scope. */
function withBeginning(each: LedgerInHand, before: Memory, memory: Memory): LedgerInHand {
  const { ledger, coverage, job } = each;
  if (ledger.knownFrom !== undefined) return each;
  const { answeredAt = Infinity, jobs } = before;
  const isRestored = memory.restores?.some(({ startedAt }) => startedAt > answeredAt);
  const isNew =
    (jobs.knownSince ?? Infinity) < job.firstSeenAt && job.firstSeenAt > answeredAt && ledger.loaders.length <= 1;
  if (isNew && !isRestored && (coverage.record?.readAt ?? 0) - answeredAt < SURELY_KEPT_MS)
    return { ...each, ledger: revise(ledger, { knownFrom: 0, bornAfter: answeredAt }) };
  const { rewinds } = fileContext(memory, each, 0);
  const knownFrom = latest(unknownSpans(coverage.breaks, rewinds).map(({ until }) => until)) ?? 0;
  return { ...each, ledger: revise(ledger, { knownFrom }) };
}

function conclude(each: LedgerInHand, memory: Memory, { asOf, resumedAt }: FileAnswers): LedgerInHand {
  const { coverage } = each;
  if (coverage.record?.readAt !== asOf || coverage.history?.readAt !== asOf) return each;
  const context = fileContext(memory, each, asOf);
  const ledger = classify(rewindLedger(each.ledger, context), { ...context, coverage, resumedAt });
  // Files that Redshift never saw come in crowds, and only S3 can show the rest.
  const justMissed = each.rules.manual
    ? []
    : ledger.files.filter((file) => file.state === 'unseen' && file.foundAt === asOf);
  const sweepOwedSince = latest([coverage.sweepOwedSince, latest(justMissed.map((file) => file.arrivedAt))]);
  return { ...each, ledger, coverage: { ...coverage, sweepOwedSince } };
}

/** `before` is the memory as it was before this look showed the jobs. */
export async function accountForFiles(
  task: Task,
  session: SqlSession,
  { before, opened }: { before: Memory; opened: Memory },
  answers: FileAnswers,
): Promise<{ memory: Memory } & Pick<SqlMemory, 'fileRecord' | 'activity' | 'loadProofs'>> {
  const { asOf, record, loads } = answers;
  const [extent] = known(answers.extent) ?? [];
  const jobLoads = known(loads) ?? [];
  const recordAnswers = { ...answers, loads: jobLoads, keptFrom: keptFrom({ asOf, earliestAt: extent?.earliestAt }) };
  const recorded = await readRecord(task, session, opened, recordAnswers);
  let memory = withLedgers(opened, recorded);
  memory = { ...memory, ledgers: memory.ledgers.map((ledger, _, all) => closeAtSuccessor(ledger, all)) };

  // A scheduled check has listed already, but for the ledgers that this look has only now opened, or taken up again.
  const unscoped = new Set(opened.ledgers.flatMap(({ id, scopeFrom }) => (scopeFrom === undefined ? id : [])));
  const isUnlisted = ({ ledger, coverage: { listing }, job }: LedgerInHand) =>
    !listing ||
    (unscoped.has(ledger.id) && ledger.scopeFrom !== undefined) ||
    (listing.sight.state === 'seen' && listing.sight.asOf < job.firstSeenAt);
  memory = await listFiles(task, memory, asOf, task.mode === 'scheduled' ? isUnlisted : undefined);
  const listed = ledgersInHand(task, memory).map((each, index) => ({ ...(recorded[index] as Recorded), ...each }));
  const failed = await takeFailures(task, memory, listed, answers);
  memory = withLedgers(memory, failed);

  // To a user without the grant the history looks empty, which must not pass for a wipe.
  const seen = loads.state === 'seen' ? failed.filter((each) => each.isSeen) : [];
  let loadProofs = answers.extent.state === 'blind' ? sightOf(answers.extent) : undefined;
  if (extent && seen.length > 0) {
    const restoreStarts = memory.restores?.flatMap(({ startedAt, failed }) => (failed ? [] : startedAt)) ?? [];
    const history = compareWithMark(extent, memory.historyMark, restoreStarts, asOf);
    const { read, sight } = await readHistory(task, session, memory, seen, { history, jobLoads });
    const concluded = read.map((each) => conclude(withBeginning(each, before, memory), memory, answers));
    [memory, loadProofs] = [{ ...withLedgers(memory, concluded), historyMark: history.mark }, sight];
  }

  const hidden = nameFirst([...new Set(recorded.flatMap((each) => (each.isHidden ? each.job.name : [])))]);
  const gap =
    hidden && needsGrant(`SYS_COPY_JOB_DETAIL shows no file of ${hidden}, and this user may not be shown them.`);
  const activity = failed
    .filter(({ ledger }) => ledger.closedAt === undefined)
    .map((each) => activityIn(task, before, each, answers));
  return {
    memory,
    fileRecord: gap ? { state: 'seen', asOf, gap } : sightOf(record),
    activity: loads.state === 'blind' ? loads : { ...loads, value: activity },
    loadProofs,
  };
}
