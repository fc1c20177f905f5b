// A check's part in the history.

import type { Runtime } from '../aws/runtime.ts';
import type { CheckRequest } from '../check/check.ts';
import { messageOf } from '../core/errors.ts';
import { subjectKey } from '../core/finding.ts';
import type { Report } from '../core/report.ts';
import type { Tallies } from '../core/tally.ts';
import { MINUTE_MS } from '../core/time.ts';
import { changedRecords, withReceipts } from '../history/records.ts';
import { type Unwritten, unwrittenToContinue, withCounted } from '../history/unwritten.ts';
import { logToContinue } from '../incidents/forgotten.ts';
import type { IncidentLog } from '../incidents/incident.ts';
import { writeHistory } from '../store/history.ts';
import type { OperatorState } from '../store/operator-state.ts';
import type { LastResult, WatchState } from '../store/stored-state.ts';
import type { Table } from '../store/table.ts';

export interface Checked {
  runtime: Runtime;
  watchState: WatchState;
  operatorState: OperatorState;
}

/** One check may be missed, and AWS's metrics may be late. */
const longestGapMs = ({ config }: Runtime) => 2.5 * config.schedule + 15 * MINUTE_MS;

function unwrittenOf({ runtime, watchState, operatorState }: Checked): Unwritten {
  return unwrittenToContinue(watchState, operatorState.historyWrittenThrough, runtime.now());
}

export function tallyRequest(checked: Checked): CheckRequest['tally'] {
  return { countsFrom: unwrittenOf(checked).countsFrom, longestGapMs: longestGapMs(checked.runtime) };
}

/** The incidents that a check goes on from, with what Slack has taken since the last. */
export function toldLog({ watchState, operatorState }: Checked): IncidentLog {
  return withReceipts(logToContinue(watchState), operatorState.datedReceipts);
}

/** What to save with this check's result. The warehouse's own tally says when it was being checked. */
export function historyAfter(checked: Checked, report: Report, log: IncidentLog, tallies: Tallies = {}): Unwritten {
  const before = checked.watchState.lastResult;
  const [start = 0, end] = [before?.report.checkedAt, report.checkedAt];
  const seen = end - start <= longestGapMs(checked.runtime) ? [{ start, end }] : [];
  const own = { [subjectKey({ kind: 'warehouse', name: report.warehouse.name })]: { seen, days: {} } };
  // An incident leaves the log once it has ended and been told, which may be in the same check that learns when.
  const records = changedRecords(before?.log.incidents ?? [], [...toldLog(checked).incidents, ...log.incidents]);
  return withCounted(unwrittenOf(checked), { ...tallies, ...own }, records, end);
}

/** A failure holds up no alert. The batches are in the saved state, and the next check writes them. */
export async function keepHistory(runtime: Runtime, table: Table, { report, history }: LastResult): Promise<void> {
  await writeHistory(table, report.warehouse, history?.batches ?? []).catch((error: unknown) =>
    runtime.log.warn('The history is written later', { error: messageOf(error) }),
  );
}
