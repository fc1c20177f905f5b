// Compares Redshift's logs with S3, ledger by ledger.
import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import { needsGrant } from '../../../core/grant.ts';
import { groupBy } from '../../../core/group-by.ts';
import { known, sightOf } from '../../../core/reading.ts';
import { nameFirst } from '../../../core/text.ts';
import type { Task } from '../../interface/check-context.ts';
import { failuresOf } from '../files/activity.ts';
import { applyFailures, splitUri } from '../files/failures.ts';
import { compareWithMark, keptFrom } from '../files/history-breaks.ts';
import { closeAtSuccessor } from '../files/succession.ts';
import {
  activityIn,
  concludeOnFiles,
  type FileAnswers,
  loaderIdsOf,
  type WithFailures,
  withBeginning,
} from '../state/conclusions.ts';
import type { Recorded } from '../state/record-rows.ts';
import type { AutoCopyState, LoadViews } from '../state/state.ts';
import { fileContext, type LedgerInHand, ledgersInHand, withLedgers } from '../state/watched-ledgers.ts';
import { withRecalled } from './archive.ts';
import { readHistory } from './history.ts';
import { listFiles } from './list-files.ts';
import { readRecord } from './record.ts';

async function takeFailures(
  task: Task,
  memory: AutoCopyState,
  inHand: Recorded[],
  answers: FileAnswers,
): Promise<WithFailures[]> {
  const loadsOf = groupBy(known(answers.loads) ?? [], (load) => load.jobId);
  const errorsOf = groupBy(answers.errors, (error) => error.jobId);
  async function take(each: Recorded): Promise<WithFailures> {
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

/** `before` is the memory as it was before this look showed the jobs. */
export async function accountForFiles(
  task: Task,
  session: SqlSession,
  { before, opened }: { before: AutoCopyState; opened: AutoCopyState },
  answers: FileAnswers,
): Promise<{ memory: AutoCopyState } & Pick<LoadViews, 'fileRecord' | 'activity' | 'loadProofs'>> {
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
  memory = await listFiles(task, memory, asOf, task.policy.budgetsSql ? isUnlisted : undefined);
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
    const concluded = read.map((each) => concludeOnFiles(withBeginning(each, before, memory), memory, answers));
    [memory, loadProofs] = [{ ...withLedgers(memory, concluded), historyMark: history.mark }, sight];
  }

  const hidden = nameFirst([...new Set(recorded.flatMap((each) => (each.isHidden ? each.job.name : [])))]);
  const gap =
    hidden && needsGrant(`SYS_COPY_JOB_DETAIL shows no file of ${hidden}, and this user may not be shown them.`);
  const activity = failed
    .filter(({ ledger }) => ledger.closedAt === undefined)
    .map((each) => activityIn(task.decisions, before, each, answers));
  return {
    memory,
    fileRecord: gap ? { state: 'seen', asOf, gap } : sightOf(record),
    activity: loads.state === 'blind' ? loads : { ...loads, value: activity },
    loadProofs,
  };
}
