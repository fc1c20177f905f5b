// A check's incidents beside the alarms that CloudWatch really has, which may be firing for something else.

import { stillFiring } from '../alerts/cloudwatch/alarms.ts';
import type { Health } from '../alerts/cloudwatch/health.ts';
import { type KnownAlarms, NO_ALARMS } from '../alerts/cloudwatch/reconcile.ts';
import { slackAudience } from '../alerts/slack/routes.ts';
import { settingsFor } from '../config/settings.ts';
import type { Judgement } from '../core/report.ts';
import type { Warehouse } from '../core/warehouse.ts';
import { withPast } from '../history/records.ts';
import { type AlarmKey, isFurtherKey, ownKeyOf } from '../incidents/alarm-keys.ts';
import { lossNotice } from '../incidents/forgotten.ts';
import { alarmsNewlyPaging } from '../incidents/further-pages.ts';
import { type IncidentLog, isPaging, questionKey } from '../incidents/incident.ts';
import { pageAfterMs } from '../incidents/page-after.ts';
import { updateIncidents } from '../incidents/update.ts';
import type { LastResult } from '../store/stored-state.ts';
import { type Checked, toldLog } from './keep-history.ts';
import { knownAlarms } from './losses.ts';

interface Paging extends Checked {
  assignment: { warehouse: Warehouse; asked?: { holdAlerts: boolean } };
}

function firingFurtherKeys({ existing }: KnownAlarms = NO_ALARMS): string[] {
  return Object.keys(existing).filter((key) => isFurtherKey(key) && !existing[key]?.isOk);
}

function logAfter(watch: Paging, before: IncidentLog, judgement: Judgement, unreset: AlarmKey[] = []): IncidentLog {
  const { runtime, assignment, watchState, operatorState } = watch;
  const notices = watchState.loss
    ? [lossNotice(watchState.loss, { kind: 'warehouse', name: assignment.warehouse.name })]
    : [];
  const assessments = [...judgement.assessments, ...notices];
  const { config, home } = runtime;
  const settings = settingsFor(config, home, assignment.warehouse);
  const { report } = judgement;
  const log = updateIncidents(
    before,
    { ...judgement, assessments },
    {
      ...operatorState,
      ...slackAudience(config, report),
      pageAfterMs: (finding) => pageAfterMs(finding, report, config, settings),
      firingAlarms: [...firingFurtherKeys(watchState.lastResult?.alarms), ...unreset],
    },
  );
  return withPast(log, operatorState.operatorActions, report.checkedAt, !assignment.asked?.holdAlerts);
}

/** An alarm that has not reset since its last problem cannot page for a new one, and only CloudWatch knows whether it has. */
export async function nextLog(
  watch: Paging,
  judgement: Judgement,
): Promise<{ log: IncidentLog; newlyPaging: AlarmKey[] }> {
  const before = toldLog(watch);
  const log = logAfter(watch, before, judgement);
  const { existing } = watch.watchState.lastResult?.alarms ?? NO_ALARMS;
  const newlyPaging = alarmsNewlyPaging(log.incidents, before.incidents);
  const inDoubt = newlyPaging.filter((key) => existing[key]?.isOk === false);
  const unreset = inDoubt[0] ? await stillFiring(watch.runtime, watch.assignment.warehouse, inDoubt) : [];
  return { log: unreset[0] ? logAfter(watch, before, judgement, unreset) : log, newlyPaging };
}

/** Whether an alarm is about to be relied on: a critical problem has news, or has now lasted long enough to page. */
export function isAboutToPage({ incidents, sequence }: IncidentLog, before: IncidentLog | undefined): boolean {
  const held = new Set(
    before?.incidents.flatMap((each) => (each.pageHold && !each.ending ? questionKey(each.finding) : [])),
  );
  return incidents.some(
    (each) => isPaging(each) && (each.news.sequence === sequence || held.has(questionKey(each.finding))),
  );
}

/** An alarm that may be firing for a forgotten problem keeps its state. */
export function withoutUnprovenZeros(health: Health, lastResult: LastResult): Health {
  const known = knownAlarms({ lastResult });
  return new Map([...health].map(([key, problems]) => [key, known.has(key) ? problems : undefined]));
}

/** Nothing says what a further alarm is about once its incident is forgotten, so it ends with its feed's own. */
export function withStrayAlarms(health: Health, alarms: KnownAlarms): Health {
  const stray = firingFurtherKeys(alarms).map((key) => {
    const own = ownKeyOf(key);
    return [key, health.has(own) && health.get(own) !== 0 ? undefined : 0] as const;
  });
  return new Map([...stray, ...health]);
}
