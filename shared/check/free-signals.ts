import type { Settings } from '../config/settings.ts';
import { known, readFailureOf } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import { suspectIntegrations } from '../feeds/integrations/suspicions.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { type Allowance, allowanceOf, workloadOf } from '../sql-budget/allowance.ts';
import type { SqlDecisionInput } from '../sql-budget/decide.ts';
import { deliveriesPerDay } from '../sql-budget/deliveries.ts';
import type { Suspicion } from '../sql-budget/sql-budget.ts';
import { takeCompute } from '../sql-budget/take-compute.ts';
import { sqlBlindSpots } from './blind-spots.ts';

/** Why no statement could be answered, if so. */
export function whyNoSql({ warehouse, statusRead }: WarehouseState): string | undefined {
  if (readFailureOf(statusRead)?.unreachable) return "the warehouse's account cannot be reached";
  const stopped = statusRead?.state === 'seen' && (warehouse?.condition === 'down' || warehouse?.condition === 'gone');
  return stopped ? `the warehouse is ${warehouse.status}` : undefined;
}

function whyNotNow(state: WarehouseState, inMaintenance: boolean): string | undefined {
  if (inMaintenance) return 'the warehouse is in a maintenance window';
  const changing = state.statusRead?.state === 'seen' && state.warehouse?.condition === 'changing';
  return whyNoSql(state) ?? (changing ? `the warehouse is ${state.warehouse?.status}` : undefined);
}

function suspectWarehouse({ lostAt = 0, resumedAt = 0, answeredAt }: WarehouseState, now: Instant): Suspicion[] {
  return [
    ...(resumedAt > (answeredAt ?? now) ? [{ topic: 'warehouse', since: now, why: 'the warehouse is back' }] : []),
    ...(lostAt > (answeredAt ?? 0) ? [{ topic: 'stored state', since: lostAt, why: 'stored state was lost' }] : []),
  ];
}

export function allowanceIn({ sqlBudget, warehouse }: WarehouseState, { budget }: Settings): Allowance {
  return allowanceOf(budget, workloadOf(sqlBudget, warehouse?.baseRpu));
}

/** Turns the free signals into what the decision on SQL needs to know. */
export function decisionInputOf(context: RuleContext<WarehouseState>, inMaintenance: boolean): SqlDecisionInput {
  const { now, state, settings } = context;
  const signals = ALL_KINDS.map((kind) => kind.suspect(context));
  return {
    now,
    ...takeCompute(state.sqlBudget, known(context.metrics), { ...settings, baseRpu: state.warehouse?.baseRpu }, now),
    scheduleMs: settings.scheduleMs,
    provisioned: context.warehouse.kind === 'cluster',
    unavailable: whyNotNow(state, inMaintenance),
    answeredAt: state.answeredAt,
    suspicions: [
      ...signals.flatMap((each) => each.suspicions),
      ...suspectIntegrations(context),
      ...suspectWarehouse(state, now),
    ],
    hasDelivery: signals.some((each) => each.hasDelivery),
    deliveriesPerDay: deliveriesPerDay(
      signals.flatMap((each) => each.deliveryTimes ?? []),
      now,
    ),
    isUnwatched: signals.some((each) => each.isUnwatched),
    partlyBlind: sqlBlindSpots(state).some((spot) => spot.transient),
  };
}
