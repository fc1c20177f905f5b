// What the check function does with one message. This folder joins checks, the store and the alerts into the deployed stack.

import { deleteAlarms, listWarehouseAlarms } from '../alerts/cloudwatch/alarms.ts';
import { healthOf } from '../alerts/cloudwatch/health.ts';
import { pointsOf } from '../alerts/cloudwatch/points.ts';
import { monitorPoint, publish } from '../alerts/cloudwatch/publish.ts';
import { NO_ALARMS, reconcileAlarms } from '../alerts/cloudwatch/reconcile.ts';
import { onlyNewPages, withEndsDated, withoutIdleZeros } from '../alerts/cloudwatch/zeros.ts';
import { type Runtime, stageOf } from '../aws/runtime.ts';
import { runCheck } from '../check/check.ts';
import { alertDestinations } from '../config/settings.ts';
import { messageOf } from '../core/errors.ts';
import type { Report } from '../core/report.ts';
import { type Instant, SECOND_MS } from '../core/time.ts';
import { warehouseId } from '../core/warehouse.ts';
import { SCHEDULED } from '../feeds/interface/read-policy.ts';
import { keyOfSubject } from '../incidents/alarm-keys.ts';
import { logToContinue, withLoss } from '../incidents/forgotten.ts';
import { gistOf } from '../incidents/gist.ts';
import type { IncidentLog } from '../incidents/incident.ts';
import { withOpenIncidents } from '../incidents/status.ts';
import { destinationsOwed } from '../incidents/update.ts';
import type { RestoreNews } from '../restore/restore.ts';
import { isNews } from '../restore/timeline.ts';
import { OvertakenError } from '../store/head.ts';
import { handOverSignals, type OperatorState, readOperatorState } from '../store/operator-state.ts';
import { type OpenState, openState, type StateCache } from '../store/store.ts';
import type { LastResult, WatchState } from '../store/stored-state.ts';
import { openTable, type Table } from '../store/table.ts';
import { historyAfter, keepHistory, tallyRequest } from './keep-history.ts';
import { withLosses } from './losses.ts';
import { isAboutToPage, nextLog, withoutUnprovenZeros, withStrayAlarms } from './paging.ts';
import { type CheckMessage, enqueueNotify } from './queues.ts';

/** Kept back from the function's time for saving, alerting and the alarms. */
const AFTER_CHECK_MS = 60 * SECOND_MS;
const AFTER_ALARMS_MS = 15 * SECOND_MS;
const MAX_GISTS_KEPT = 50;

export interface Assignment extends CheckMessage {
  /** An earlier attempt failed, perhaps after it had saved its result and before it had alerted. */
  retried: boolean;
  endsAt: Instant;
  /** A person's command has asked for a look. With `holdAlerts` they are about to acknowledge, and the next check tells. */
  asked?: { holdAlerts: boolean; gist?: string };
}

interface Watch {
  runtime: Runtime;
  assignment: Assignment;
  table: Table;
  store: OpenState;
  watchState: WatchState;
  operatorState: OperatorState;
}

function restoreNewsOf({ assignment: { restoreNews }, operatorState }: Watch): RestoreNews | undefined {
  const handedOver = operatorState.handedOver.flatMap((each) => each.signals);
  if (handedOver.length === 0) return restoreNews;
  return { ...restoreNews, signals: [...handedOver, ...(restoreNews?.signals ?? [])] };
}

/** Removes damaged notes and handed-over signals, once the saved state has taken them in. */
async function removeSpentItems({ runtime, table, operatorState }: Watch): Promise<void> {
  await Promise.all([...operatorState.damaged, ...operatorState.handedOver].map(({ key }) => table.remove(key))).catch(
    (error: unknown) => runtime.log.warn('Spent items are left in the table for now', { error: messageOf(error) }),
  );
}

async function promptNotifier(
  { runtime, assignment: { warehouse }, operatorState }: Watch,
  log: IncidentLog,
): Promise<void> {
  const owed = destinationsOwed(log, alertDestinations(runtime.config), operatorState.receipts);
  await Promise.all(owed.map((destination) => enqueueNotify(runtime, { warehouse, destination }, log.sequence)));
}

/** A command with other settings or rights may differ from the stack for good, and must not have it look on every run. */
function gistsLookedFor({ assignment, watchState: { lastResult } }: Watch, report: Report, startedAt: Instant) {
  const earlier = lastResult?.lookedFor && gistOf(lastResult.report) === gistOf(report) ? lastResult.lookedFor : [];
  const hasSeenAll = (report.sql.asOf ?? 0) >= startedAt && !report.findings.some(({ code }) => code === 'cannot-see');
  const gist = hasSeenAll ? assignment.asked?.gist : undefined;
  const gists = gist ? [...earlier, gist].slice(-MAX_GISTS_KEPT) : earlier;
  return gists.length > 0 ? gists : undefined;
}

/** A shard is read only when the check needs it, so its loss is known only afterwards. */
function withShardsLost(watch: Watch, at: Instant): Watch {
  const watchState = [...watch.store.lostWithShards].reduce(
    (state, what) => withLoss(state, at, { what }),
    watch.watchState,
  );
  return { ...watch, watchState };
}

async function checkAndAlert(watch: Watch): Promise<void> {
  const { runtime, assignment, store, watchState, operatorState } = watch;
  const { warehouse, fleetSize, endsAt } = assignment;
  await store.tidy();
  const startedAt = runtime.now();
  const { ledgers, coverage } = watchState.state;
  const { state, tallies, ...judgement } = await runCheck(runtime, {
    warehouse,
    state: watchState.state,
    shards: store.shards,
    operatorActions: operatorState.operatorActions,
    stage: stageOf(runtime),
    policy: SCHEDULED,
    tally: tallyRequest(watch),
    isAskedFor: assignment.asked !== undefined,
    restoreNews: restoreNewsOf(watch),
    deadline: endsAt - AFTER_CHECK_MS,
    // The ledgers are large, and are about to be saved anyway. After a crash the next check lists again.
    checkpoint: (debited) => store.save({ ...watchState, state: { ...debited, ledgers, coverage } }),
  });
  const checked = withShardsLost(watch, startedAt);
  const { log, newlyPaging } = await nextLog(checked, judgement);
  const report = withOpenIncidents(judgement.report, log.incidents);
  const lastResult: LastResult = {
    startedAt,
    report,
    log,
    history: historyAfter(checked, report, log, tallies),
    alarms: watchState.lastResult?.alarms ?? NO_ALARMS,
    lookedFor: gistsLookedFor(checked, report, startedAt),
    publishedAt: assignment.asked ? watchState.lastResult?.publishedAt : report.checkedAt,
  };
  const { alarmsUnread } = watchState;
  await store.save({ state, lastResult, alarmsUnread });
  runtime.log.info('Checked', { warehouse: warehouseId(warehouse), status: report.status, sql: report.sql });
  await removeSpentItems(watch);
  if (assignment.asked?.holdAlerts) return;

  // Slack and the pager must not depend on each other, so a failure of either waits until the end.
  const judged = healthOf(judgement, log.incidents, runtime.config.schedule);
  const health = withStrayAlarms(alarmsUnread ? withoutUnprovenZeros(judged, lastResult) : judged, lastResult.alarms);
  const foundBefore = watchState.lastResult?.report.findings ?? [];
  const all = pointsOf(judgement, health, runtime.config);
  const points = withoutIdleZeros(all, lastResult.alarms, log.incidents, foundBefore, report.checkedAt);
  const alerts = await Promise.allSettled([
    promptNotifier(watch, log),
    publish(
      runtime,
      assignment.asked
        ? onlyNewPages(points, lastResult.alarms, newlyPaging)
        : withEndsDated(points, watchState.lastResult, runtime.config.schedule, report.checkedAt),
    ),
  ]);

  const undeclared = report.feeds.filter((feed) => feed.isUndeclared);
  const retired = [
    ...judgement.retired,
    ...undeclared,
    ...operatorState.operatorActions.retirements.map((each) => each.subject),
  ];
  const alarms = await reconcileAlarms(runtime, lastResult.alarms, {
    warehouse,
    health,
    retired: retired.map(keyOfSubject),
    audit: isAboutToPage(log, watchState.lastResult?.log),
    fleetSize,
    deadline: endsAt - AFTER_ALARMS_MS,
  });
  if (JSON.stringify(alarms) !== JSON.stringify(lastResult.alarms)) {
    await store.save({ state, lastResult: { ...lastResult, alarms }, alarmsUnread }).catch((error: unknown) => {
      // The result is saved already, and the check that came after it sees to the alarms.
      if (!(error instanceof OvertakenError)) throw error;
    });
  }
  const unalarmed = Object.keys(alarms.detours).filter((key) => health.get(key)).length;
  if (unalarmed > 0) await publish(runtime, [monitorPoint('UnalarmedProblems', unalarmed)]);

  await keepHistory(runtime, watch.table, lastResult);
  for (const alert of alerts) if (alert.status === 'rejected') throw alert.reason;
}

/** Ends a retired warehouse's incidents and deletes its alarms, without looking at it. */
async function windDown(watch: Watch): Promise<void> {
  const { runtime, assignment, store, watchState, operatorState } = watch;
  const { warehouse } = assignment;
  const now = runtime.now();
  const sql = { looked: false, reason: 'retired', paidLooks: 0, paidUsd: 0 };
  const nothing = { feeds: [], integrations: [], findings: [], doubts: [] };
  const report: LastResult['report'] = { warehouse, checkedAt: now, status: 'unknown', ...nothing, sql };
  const retired = logToContinue(watchState).incidents.map((each) => each.finding.subject);
  const { log } = await nextLog(watch, { report, assessments: [], retired });

  await deleteAlarms(runtime, await listWarehouseAlarms(runtime, warehouse));
  const woundDown = destinationsOwed(log, alertDestinations(runtime.config), operatorState.receipts).length === 0;
  const history = historyAfter(watch, report, log);
  const lastResult = { startedAt: now, report, log, history, alarms: NO_ALARMS, woundDown };
  await store.save({ state: watchState.state, lastResult });
  await removeSpentItems(watch);
  await promptNotifier(watch, log);
  await keepHistory(runtime, watch.table, lastResult);
}

async function act(watch: Watch): Promise<void> {
  const { assignment, watchState, operatorState } = watch;
  if (operatorState.operatorActions.retirements.some((each) => each.subject.kind === 'warehouse')) {
    if (!watchState.lastResult?.woundDown || watchState.loss) await windDown(watch);
    return;
  }
  const stale = !assignment.retried && (watchState.lastResult?.startedAt ?? 0) > assignment.at;
  if (!stale || watchState.loss || isNews(watchState.state, restoreNewsOf(watch)?.signals)) await checkAndAlert(watch);
}

/** All that the stack does about one prompt to look at one warehouse. It gives false if another check overtook it. */
export async function watchWarehouse(runtime: Runtime, assignment: Assignment, cache: StateCache): Promise<boolean> {
  const { warehouse, restoreNews } = assignment;
  const table = openTable(runtime, stageOf(runtime));
  const [store, operatorState] = await Promise.all([
    openState(runtime, table, warehouse, cache),
    readOperatorState(table, warehouse),
  ]);
  const watchState = await withLosses(runtime, store, operatorState, assignment);
  try {
    await act({ runtime, assignment, table, store, watchState, operatorState });
    return true;
  } catch (error) {
    if (!(error instanceof OvertakenError)) throw error;
    // Checking again now could overtake the other check in turn, and waste the look that it has paid for.
    runtime.log.info('Another check saved first, and does the alerting', { warehouse: warehouseId(warehouse) });
    if (restoreNews?.signals.length) await handOverSignals(table, warehouse, restoreNews.signals);
    return false;
  }
}
