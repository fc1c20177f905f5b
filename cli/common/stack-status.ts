import { SEVERITY_RANK } from '../../shared/core/catalogue.ts';
import { type Status, worstStatus } from '../../shared/core/report.ts';
import { printable } from '../../shared/core/text.ts';
import { describeSpan, describeTime, type Instant } from '../../shared/core/time.ts';
import { type Incident, isOpen } from '../../shared/incidents/incident.ts';
import { isOverdue } from '../../shared/store/fleet.ts';
import { type OperatorState, readOperatorState } from '../../shared/store/operator-state.ts';
import { readOutages } from '../../shared/store/outages.ts';
import type { Deployed, WatchedWarehouse } from './deployed.ts';

export interface WarehouseStatus extends WatchedWarehouse, Pick<OperatorState, 'operatorActions' | 'silences'> {
  status: Status | 'retired';
  /** Not checked for three ticks, so what it shows may no longer be true. */
  stale: boolean;
  /** Notes that cannot be read, and that no check has set aside yet. */
  damaged: string[];
  open: Incident[];
}

export interface StackStatus {
  stage: string;
  now: Instant;
  status: Status;
  /** What is wrong with the monitor itself. */
  troubles: string[];
  warehouses: WarehouseStatus[];
}

async function warehouseStatus(
  { runtime, table, tick }: Deployed,
  watched: WatchedWarehouse,
): Promise<WarehouseStatus> {
  const now = runtime.now();
  const { operatorActions, silences, damaged } = await readOperatorState(table, watched.warehouse);
  const { lastResult } = watched;
  const stale = isOverdue(watched, now, tick?.everyMs ?? runtime.config.schedule);
  const retired = operatorActions.retirements.some(({ subject }) => subject.kind === 'warehouse');
  const rank = ({ finding }: Incident) => SEVERITY_RANK[finding.severity];
  return {
    ...watched,
    status: retired
      ? 'retired'
      : worstStatus([lastResult?.report.status ?? 'unknown', stale || damaged.length > 0 ? 'unknown' : 'healthy']),
    stale,
    damaged: damaged.map(({ what }) => what),
    open: (lastResult?.log.incidents ?? []).filter(isOpen).toSorted((a, b) => rank(b) - rank(a)),
    operatorActions,
    silences: silences.filter(({ until }) => until > now),
  };
}

function scheduleTroubles({ tick, runtime }: Deployed): string[] {
  if (!tick) return ['The schedule has not run yet, or its note cannot be read.'];
  const ageMs = runtime.now() - tick.at;
  return [
    ...(ageMs > 3 * tick.everyMs ? [`The schedule last ran ${describeSpan(ageMs)} ago.`] : []),
    ...tick.gaps.map((gap) => `Discovery: ${gap}`),
  ];
}

function damageOf({ warehouse, damaged }: WarehouseStatus): string[] {
  return damaged.map((what) => printable(`${warehouse.name}: ${what} cannot be read.`));
}

export async function stackStatus(deployed: Deployed, stage: string): Promise<StackStatus> {
  const warehouses = await Promise.all(deployed.watched.map((each) => warehouseStatus(deployed, each)));
  const doubts = scheduleTroubles(deployed);
  if (warehouses.length > 0 && warehouses.every(({ status }) => status === 'retired')) doubts.push('All is retired.');
  const outages = [...(await readOutages(deployed.table))]
    // A destination that has left the configuration is never tried again.
    .filter(([, { notBefore }]) => deployed.runtime.now() - notBefore < 3 * (deployed.tick?.everyMs ?? 0))
    .map(([name, { since, cause }]) => `Nothing has reached ${name} since ${describeTime(since)}: ${cause}.`);
  return {
    stage,
    now: deployed.runtime.now(),
    status: worstStatus([
      ...warehouses.flatMap(({ status }) => (status === 'retired' ? [] : status)),
      doubts.length > 0 ? 'unknown' : 'healthy',
    ]),
    troubles: [...doubts, ...outages, ...warehouses.flatMap(damageOf)],
    warehouses,
  };
}
