import { known, readFailureOf } from '../core/reading.ts';
import { earliest, type Instant } from '../core/time.ts';
import { suspectIntegrations } from '../feeds/integrations/suspicions.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { looksPerDay } from '../sql-budget/allowance.ts';
import { debitPresumedFree, isBusy } from '../sql-budget/busy.ts';
import type { SqlDecisionInput } from '../sql-budget/decide.ts';
import type { Suspicion } from '../sql-budget/sql-budget.ts';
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

/** Turns the free signals into what the decision on SQL needs to know. */
export function decisionInputOf(context: RuleContext<WarehouseState>, inMaintenance: boolean): SqlDecisionInput {
  const { now, settings, state } = context;
  const [metrics, baseRpu] = [known(context.metrics), state.warehouse?.baseRpu];
  const signals = ALL_KINDS.map((kind) => kind.suspect(context));
  const sqlBudget = metrics
    ? debitPresumedFree(state.sqlBudget, metrics.computeSeconds, baseRpu ?? Infinity, now)
    : state.sqlBudget;
  return {
    now,
    sqlBudget,
    provisioned: context.warehouse.kind === 'cluster',
    unavailable: whyNotNow(state, inMaintenance),
    busy: isBusy(metrics?.computeSeconds ?? [], baseRpu ?? Infinity, now),
    looksPerDay: looksPerDay(settings.budget, baseRpu),
    answeredAt: state.answeredAt,
    suspicions: [
      ...signals.flatMap((each) => each.suspicions),
      ...suspectIntegrations(context),
      ...suspectWarehouse(state, now),
    ],
    loadsCounted: metrics !== undefined && sqlBudget.loadsCounted === 'yes',
    unverifiedSince: earliest(signals.map((each) => each.unverifiedSince)),
    verifiable: signals.some((each) => each.verifiable),
    mendingSeen: signals.some((each) => each.mendingSeen),
    partlyBlind: sqlBlindSpots(state).some((spot) => spot.transient),
  };
}
