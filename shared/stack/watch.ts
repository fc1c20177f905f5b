import { runCheck } from '../check.ts';
import { warehouseAlarmPrefix } from '../cloudwatch/alarm-spec.ts';
import { deleteAlarmsUnder } from '../cloudwatch/alarms.ts';
import { healthOf } from '../cloudwatch/health.ts';
import { keyOfSubject } from '../cloudwatch/keys.ts';
import { pointsOf } from '../cloudwatch/points.ts';
import { monitorPoint, publish } from '../cloudwatch/publish.ts';
import { NO_ALARMS, reconcileAlarms } from '../cloudwatch/reconcile.ts';
import type { Judgement } from '../findings/report.ts';
import { EMPTY_LOG, type IncidentLog, isCritical } from '../incidents/incident.ts';
import { withOpenIncidents } from '../incidents/status.ts';
import { destinationsOwed, updateIncidents } from '../incidents/update.ts';
import { isNews } from '../restore/record.ts';
import type { Runtime } from '../runtime.ts';
import { type Notes, readNotes } from '../state/notes.ts';
import { type OpenState, openState, type StateCache, type View } from '../state/store.ts';
import { openTable } from '../state/table.ts';
import { type Instant, SECOND_MS } from '../time.ts';
import { warehouseId } from '../warehouse.ts';
import { stageOf } from './names.ts';
import { type CheckMessage, enqueueNotify } from './queues.ts';

/** Kept back from the function's time for saving, alerting and the alarms. */
const AFTER_CHECK_MS = 60 * SECOND_MS;
const AFTER_ALARMS_MS = 15 * SECOND_MS;

export interface Assignment extends CheckMessage {
  /** An earlier attempt failed, perhaps after it had saved its result and before it had alerted. */
  retried: boolean;
  endsAt: Instant;
}

interface Watch {
  runtime: Runtime;
  assignment: Assignment;
  state: OpenState;
  notes: Notes;
}

function nextLog({ runtime, state, notes }: Watch, judgement: Judgement): IncidentLog {
  return updateIncidents(state.view?.log ?? EMPTY_LOG, judgement, { ...notes, config: runtime.config });
}

async function promptNotifier({ runtime, assignment: { warehouse }, notes }: Watch, log: IncidentLog): Promise<void> {
  const owed = destinationsOwed(log, runtime.config, notes.receipts);
  await Promise.all(owed.map((destination) => enqueueNotify(runtime, { warehouse, destination }, log.sequence)));
}

async function checkAndAlert(watch: Watch): Promise<void> {
  const { runtime, assignment, state, notes } = watch;
  const { warehouse, fleetSize, endsAt } = assignment;
  const { memory, ...judgement } = await runCheck(runtime, {
    warehouse,
    memory: state.memory,
    decisions: notes.decisions,
    stage: stageOf(runtime),
    mode: 'scheduled',
    restoreNews: assignment.restoreNews,
    deadline: endsAt - AFTER_CHECK_MS,
    checkpoint: (debited) => state.save({ memory: debited, view: state.view }),
  });
  const log = nextLog(watch, judgement);
  const report = withOpenIncidents(judgement.report, log.incidents);
  const view: View = { report, log, alarms: state.view?.alarms ?? NO_ALARMS };
  await state.save({ memory, view });
  runtime.log.info('Checked', { warehouse: warehouseId(warehouse), status: report.status, sql: report.sql });

  // Slack and the pager must not depend on each other, so a failure of either waits until the end.
  const health = healthOf(judgement, log.incidents, runtime.config.schedule);
  const alerts = await Promise.allSettled([
    promptNotifier(watch, log),
    publish(runtime, pointsOf(judgement, health, runtime.config)),
  ]);

  const retired = [...judgement.retired, ...notes.decisions.retirements.map((each) => each.subject)];
  const alarms = await reconcileAlarms(runtime, view.alarms, {
    warehouse,
    health,
    retired: retired.map(keyOfSubject),
    audit: log.incidents.some((each) => isCritical(each) && each.news.sequence === log.sequence),
    fleetSize,
    deadline: endsAt - AFTER_ALARMS_MS,
  });
  if (JSON.stringify(alarms) !== JSON.stringify(view.alarms)) await state.save({ memory, view: { ...view, alarms } });
  const unalarmed = Object.keys(alarms.detours).filter((key) => health.get(key)).length;
  if (unalarmed > 0) await publish(runtime, [monitorPoint('UnalarmedProblems', unalarmed)]);

  for (const alert of alerts) if (alert.status === 'rejected') throw alert.reason;
}

/** Ends a retired warehouse's incidents and deletes its alarms, without looking at it. */
async function windDown(watch: Watch): Promise<void> {
  const { runtime, assignment, state, notes } = watch;
  const { warehouse } = assignment;
  const sql = { looked: false, reason: 'retired', paidLooks: 0, paidUsd: 0 };
  const nothing = { feeds: [], integrations: [], findings: [], doubts: [] };
  const report: View['report'] = { warehouse, checkedAt: runtime.now(), status: 'unknown', ...nothing, sql };
  const retired = state.view?.log.incidents.map((each) => each.finding.subject) ?? [];
  const log = nextLog(watch, { report, assessments: [], retired });

  await deleteAlarmsUnder(runtime, warehouseAlarmPrefix(runtime, warehouse));
  const woundDown = destinationsOwed(log, runtime.config, notes.receipts).length === 0;
  await state.save({ memory: state.memory, view: { report, log, alarms: NO_ALARMS, woundDown } });
  await promptNotifier(watch, log);
}

/** All that the stack does about one prompt to look at one warehouse. */
export async function watchWarehouse(runtime: Runtime, assignment: Assignment, cache: StateCache): Promise<void> {
  const { warehouse, at, retried } = assignment;
  const table = openTable(runtime, stageOf(runtime));
  const [state, notes] = await Promise.all([
    openState(table, warehouse, cache, runtime.log),
    readNotes(table, warehouse),
  ]);
  const watch = { runtime, assignment, state, notes };

  if (notes.decisions.retirements.some((each) => each.subject.kind === 'warehouse')) {
    if (!state.view?.woundDown) await windDown(watch);
    return;
  }
  const stale = !retried && (state.view?.report.checkedAt ?? 0) > at;
  if (!stale || isNews(state.memory, assignment.restoreNews?.signals)) await checkAndAlert(watch);
}
