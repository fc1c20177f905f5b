import { warehouseAlarmPrefix } from '../alerts/cloudwatch/alarm-spec.ts';
import { listAlarms } from '../alerts/cloudwatch/alarms.ts';
import type { Runtime } from '../aws/runtime.ts';
import { messageOf } from '../core/errors.ts';
import type { Warehouse } from '../core/warehouse.ts';
import { BLIND_KEY, keyOfIncident, subjectOfKey } from '../incidents/alarm-keys.ts';
import { type OpenProblem, withLoss } from '../incidents/forgotten.ts';
import type { Notes } from '../store/operator-state.ts';
import type { OpenState } from '../store/store.ts';
import type { WatchState } from '../store/stored-state.ts';
import type { CheckMessage } from './queues.ts';

const EVERYTHING = { what: 'all that it remembered', ledgers: true };

/** The alarms through which the problems that the state knows of page, or lately did. */
export function knownAlarms({ view, loss }: Pick<WatchState, 'view' | 'loss'>): Set<string> {
  const incidents = view?.log.incidents.filter((each) => each.lastCriticalAt !== undefined && !each.pageHold) ?? [];
  const problems = loss?.open?.filter((each) => each.severity === 'critical' && !each.pageHold) ?? [];
  return new Set([...incidents, ...problems.map((each) => ({ ...each, finding: each }))].map(keyOfIncident));
}

/** Alarms outlive the table. They show that it was emptied, and each that is firing stands for a problem. */
async function withAlarmsRead(runtime: Runtime, warehouse: Warehouse, before: WatchState): Promise<WatchState> {
  const prefix = warehouseAlarmPrefix(runtime, warehouse);
  const alarms = await listAlarms(runtime, prefix).catch((error: unknown) =>
    runtime.log.warn('Alarms from before could not be looked for', { error: messageOf(error) }),
  );
  if (!alarms) return { ...before, alarmsUnread: true };

  const now = runtime.now();
  const known = knownAlarms(before).add(BLIND_KEY);
  const open = alarms.flatMap(({ AlarmName = '', StateValue, StateUpdatedTimestamp }): OpenProblem[] => {
    const alarm = AlarmName.slice(prefix.length);
    if (StateValue !== 'ALARM' || known.has(alarm)) return [];
    const since = StateUpdatedTimestamp?.getTime() ?? now;
    return [
      { code: 'state-lost', severity: 'critical', subject: subjectOfKey(alarm, warehouse), since, alarm, extent: 1 },
    ];
  });
  // Once a check has finished, a quiet alarm may be one that it made itself.
  const wasEmptied = !before.loss && (before.view ? open : alarms).length > 0;
  const { alarmsUnread: _, loss, ...state } = wasEmptied ? withLoss(before, now, EVERYTHING) : before;
  return { ...state, loss: loss && { ...loss, open: [...(loss.open ?? []), ...open] } };
}

/** The state to start a check from, with all that is known to be missing from the table. */
export async function withLosses(
  runtime: Runtime,
  opened: OpenState,
  notes: Notes,
  message: CheckMessage,
): Promise<WatchState> {
  const now = runtime.now();
  let { state } = opened;
  // Something has been told, so there has been a check.
  if (opened.isNew && Object.keys(notes.receipts).length > 0) state = withLoss(state, now, EVERYTHING);
  if (opened.isNew || state.alarmsUnread) state = await withAlarmsRead(runtime, message.warehouse, state);

  const lost = [...notes.damaged.map(({ what }) => what), ...(message.lost ?? [])];
  const isAhead = Object.values(notes.receipts).some((receipt) => receipt > (state.view?.log.sequence ?? 0));
  if (isAhead && !state.loss) lost.push('the result of the latest check');
  for (const what of lost) state = withLoss(state, now, { what });
  if (state.loss) runtime.log.warn('Stored state is missing or damaged', { lost: state.loss.what });
  return state;
}
