import { blindnessOf, known } from '../core/reading.ts';
import { earliest, type Instant } from '../core/time.ts';
import { suspectIntegrations } from '../feeds/integrations/suspicions.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import { looksPerDay } from '../sql-budget/allowance.ts';
import { isBusy, settleTrust } from '../sql-budget/busy.ts';
import type { Situation } from '../sql-budget/decide.ts';
import type { Suspicion } from '../sql-budget/sql-budget.ts';
import { sqlBlindSpots } from './blind-spots.ts';

/** Why no statement could be answered, if so. */
export function whyNoSql({ warehouse, statusSight }: Memory): string | undefined {
  if (blindnessOf(statusSight)?.unreachable) return "the warehouse's account cannot be reached";
  const stopped = statusSight?.state === 'seen' && (warehouse?.condition === 'down' || warehouse?.condition === 'gone');
  return stopped ? `the warehouse is ${warehouse.status}` : undefined;
}

function whyNotNow(memory: Memory, inMaintenance: boolean): string | undefined {
  if (inMaintenance) return 'the warehouse is in a maintenance window';
  const changing = memory.statusSight?.state === 'seen' && memory.warehouse?.condition === 'changing';
  return whyNoSql(memory) ?? (changing ? `the warehouse is ${memory.warehouse?.status}` : undefined);
}

function suspectWarehouse({ lostAt = 0, resumedAt = 0, answeredAt }: Memory, now: Instant): Suspicion[] {
  return [
    ...(resumedAt > (answeredAt ?? now) ? [{ topic: 'warehouse', since: now, why: 'the warehouse is back' }] : []),
    ...(lostAt > (answeredAt ?? 0) ? [{ topic: 'stored state', since: lostAt, why: 'stored state was lost' }] : []),
  ];
}

/** Turns the free signals into what the decision on SQL needs to know. */
export function situationOf(scene: RuleContext<Memory>, inMaintenance: boolean): Situation {
  const { now, settings, memory } = scene;
  const [metrics, baseRpu] = [known(scene.metrics), memory.warehouse?.baseRpu];
  const signals = ALL_KINDS.map((kind) => kind.suspect(scene));
  const cadence = metrics
    ? settleTrust(memory.cadence, metrics.computeSeconds, baseRpu ?? Infinity, now)
    : memory.cadence;
  return {
    now,
    cadence,
    provisioned: scene.warehouse.kind === 'cluster',
    unavailable: whyNotNow(memory, inMaintenance),
    busy: isBusy(metrics?.computeSeconds ?? [], baseRpu ?? Infinity, now),
    looksPerDay: looksPerDay(settings.budget, baseRpu),
    answeredAt: memory.answeredAt,
    suspicions: [
      ...signals.flatMap((each) => each.suspicions),
      ...suspectIntegrations(scene),
      ...suspectWarehouse(memory, now),
    ],
    loadsCounted: metrics !== undefined && cadence.loadsCounted === 'yes',
    unverifiedSince: earliest(signals.map((each) => each.unverifiedSince)),
    verifiable: signals.some((each) => each.verifiable),
    mendingSeen: signals.some((each) => each.mendingSeen),
    partlyBlind: sqlBlindSpots(memory).some((spot) => spot.transient),
  };
}
