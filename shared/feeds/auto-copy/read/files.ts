// Compares Redshift's logs with S3, ledger by ledger.

import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import { groupBy } from '../../../core/group-by.ts';
import { known, type ReadStatus, readStatusOf } from '../../../core/reading.ts';
import type { CheckContext } from '../../interface/check-context.ts';
import { failuresOf } from '../files/activity.ts';
import { applyFailures, splitUri } from '../files/failures.ts';
import { compareWithMark } from '../files/history-breaks.ts';
import { closeAtSuccessor } from '../files/succession.ts';
import {
  activityIn,
  concludeOnFiles,
  type FileAnswers,
  hiddenFilesGap,
  loaderIdsOf,
  type WithFailures,
  withBeginning,
} from '../state/conclusions.ts';
import { needsListing } from '../state/listing-progress.ts';
import type { Recorded } from '../state/record-rows.ts';
import type { AutoCopyState, LoadViews } from '../state/state.ts';
import { fileContext, watchedLedgers, withLedgers } from '../state/watched-ledgers.ts';
import { withRecalled } from './archive.ts';
import { readHistory } from './history.ts';
import { listFiles } from './list-files.ts';

async function takeFailures(
  check: CheckContext,
  state: AutoCopyState,
  watched: Recorded[],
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
    const context = fileContext(state, each, answers.asOf);
    const names = failures.map(({ uri }) => ({ key: splitUri(uri).key }));
    const applied = await withRecalled(check, each, names, context, (held) => applyFailures(held, failures, context));
    return 'damaged' in applied ? { ...each, ...applied.damaged, isSeen: false, untied: [] } : { ...each, ...applied };
  }
  return pMap(watched, take, { concurrency: 1 });
}

/** A look, once Redshift's record of files has been taken into the ledgers. */
export interface RecordTaken {
  /** The state as it was before this look showed the jobs. */
  before: AutoCopyState;
  opened: AutoCopyState;
  recorded: Recorded[];
  recordRead: ReadStatus;
}

export async function compareLogsWithS3(
  check: CheckContext,
  session: SqlSession,
  { before, opened, recorded, recordRead }: RecordTaken,
  answers: FileAnswers,
): Promise<{ state: AutoCopyState } & Pick<LoadViews, 'fileRecord' | 'activity' | 'completedLoadsRead'>> {
  const { asOf, loads } = answers;
  const [extent] = known(answers.extent) ?? [];
  const jobLoads = known(loads) ?? [];
  let state = withLedgers(opened, recorded);
  state = { ...state, ledgers: state.ledgers.map((ledger, _, all) => closeAtSuccessor(ledger, all)) };

  state = await listFiles(check, state, asOf, check.policy.budgetsSql ? needsListing(opened.ledgers) : undefined);
  const listed = watchedLedgers(check, state).map((each, index) => ({ ...(recorded[index] as Recorded), ...each }));
  const failed = await takeFailures(check, state, listed, answers);
  state = withLedgers(state, failed);

  // To a user without the grant the history looks empty, which must not pass for a wipe.
  const seen = loads.state === 'seen' ? failed.filter((each) => each.isSeen) : [];
  let completedLoadsRead = answers.extent.state === 'blind' ? readStatusOf(answers.extent) : undefined;
  if (extent && seen.length > 0) {
    const restoreStarts = state.restores?.flatMap(({ startedAt, failed }) => (failed ? [] : startedAt)) ?? [];
    const history = compareWithMark(extent, state.historyMark, restoreStarts, asOf);
    const { read, lastRead } = await readHistory(check, session, state, seen, { history, jobLoads });
    const concluded = read.map((each) => concludeOnFiles(withBeginning(each, before, state), state, answers));
    [state, completedLoadsRead] = [{ ...withLedgers(state, concluded), historyMark: history.mark }, lastRead];
  }

  const gap = hiddenFilesGap(recorded);
  const activity = failed
    .filter(({ ledger }) => ledger.closedAt === undefined)
    .map((each) => activityIn(check.operatorActions, before, each, answers));
  return {
    state,
    fileRecord: gap ? { state: 'seen', asOf, gap } : recordRead,
    activity: loads.state === 'blind' ? loads : { ...loads, value: activity },
    completedLoadsRead,
  };
}
