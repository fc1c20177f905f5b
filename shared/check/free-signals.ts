import type { Settings } from '../config/settings.ts';
import type { FreeMetrics } from '../core/facts.ts';
import type { Retirement } from '../core/operator-actions.ts';
import { blindnessOf } from '../core/reading.ts';
import { earliest, type Instant } from '../core/time.ts';
import { loadSignals } from '../feeds/auto-copy/rules/load-counts.ts';
import { fileSignals } from '../feeds/auto-copy/rules/suspicions.ts';
import type { Watched } from '../feeds/interface/context.ts';
import { dropEndedDisagreements, statusSignals } from '../feeds/zero-etl/rules/suspicions.ts';
import { looksPerDay } from '../sql-budget/allowance.ts';
import { isBusy, settleTrust } from '../sql-budget/busy.ts';
import type { Situation } from '../sql-budget/decide.ts';
import type { Suspicion } from '../sql-budget/sql-budget.ts';
import { sqlBlindSpots } from './blind-spots.ts';
import type { Memory } from './state.ts';

export interface Signals {
  now: Instant;
  provisioned: boolean;
  inMaintenance: boolean;
  settings: Settings;
  memory: Memory;
  watched: Watched;
  retirements: Retirement[];
  metrics?: FreeMetrics;
}

/** Why no statement could be answered, if so. */
export function whyNoSql({ warehouse, statusSight }: Memory): string | undefined {
  if (blindnessOf(statusSight)?.unreachable) return "the warehouse's account cannot be reached";
  const stopped = statusSight?.state === 'seen' && (warehouse?.condition === 'down' || warehouse?.condition === 'gone');
  return stopped ? `the warehouse is ${warehouse.status}` : undefined;
}

function whyNotNow({ memory, inMaintenance }: Signals): string | undefined {
  if (inMaintenance) return 'the warehouse is in a maintenance window';
  const changing = memory.statusSight?.state === 'seen' && memory.warehouse?.condition === 'changing';
  return whyNoSql(memory) ?? (changing ? `the warehouse is ${memory.warehouse?.status}` : undefined);
}

function afterLoss({ lostAt = 0, answeredAt = 0 }: Memory): Suspicion[] {
  return lostAt > answeredAt ? [{ topic: 'stored state', since: lostAt, why: 'stored state was lost' }] : [];
}

/** A retired job's open files pass to its successor, which only a look can find. */
function afterRetirement({ memory, retirements }: Signals): Suspicion[] {
  return retirements
    .filter(({ subject, at }) => subject.kind === 'copy-job' && at > (memory.answeredAt ?? Infinity))
    .map(({ subject, at }) => ({
      topic: `retirement of ${subject.name}`,
      since: at,
      why: `${subject.name} may have a successor`,
    }));
}

/** Turns the free signals into what the decision on SQL needs to know. */
export function situationOf(signals: Signals): Situation {
  const { now, settings, memory, watched, metrics } = signals;
  const { answeredAt } = memory;
  const baseRpu = memory.warehouse?.baseRpu;
  const isPresent = (each: { goneAt?: Instant }) => each.goneAt === undefined;
  const files = fileSignals(memory, watched.jobs.filter(isPresent), settings, now);
  const status = statusSignals(memory, watched.integrations.filter(isPresent), metrics, settings, now);
  const loads = metrics && loadSignals(files.deliveries, metrics, memory.cadence, answeredAt ?? now, now);
  const cadence = metrics
    ? settleTrust(memory.cadence, metrics.computeSeconds, baseRpu ?? Infinity, now)
    : memory.cadence;

  return {
    now,
    cadence: { ...cadence, signatures: dropEndedDisagreements(cadence.signatures, status.signatures) },
    provisioned: signals.provisioned,
    unavailable: whyNotNow(signals),
    busy: isBusy(metrics?.computeSeconds ?? [], baseRpu ?? Infinity, now),
    looksPerDay: looksPerDay(settings.budget, baseRpu),
    answeredAt,
    suspicions: [
      ...(loads?.suspicions ?? []),
      ...status.suspicions,
      ...files.suspicions,
      ...afterLoss(memory),
      ...afterRetirement(signals),
    ],
    loadsCounted: metrics !== undefined && cadence.loadsCounted === 'yes',
    unverifiedSince: earliest([files.unverifiedSince, status.unwatched ? answeredAt : undefined]),
    verifiable: files.verifiable,
    mendingSeen:
      Boolean(loads?.spareLoad) && cadence.troubles.some((each) => /^(load-failed|job-stalled|file-)/.test(each)),
    partlyBlind: sqlBlindSpots(memory).some((spot) => spot.transient),
  };
}
