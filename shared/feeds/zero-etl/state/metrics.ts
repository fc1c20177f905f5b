import type { FreeMetrics } from '../../../core/facts.ts';
import { LONGEST_GAP_IN_CHECKS_MS } from '../../../core/limits.ts';
import { isBroken } from '../../integrations/states.ts';
import type { Gauges } from './replica.ts';
import type { ZeroEtlState } from './state.ts';

/** Keeps the newest points, so that a check without metrics does not fall back on an older answer of SQL. */
export function rememberGauges(state: ZeroEtlState, metrics: FreeMetrics | undefined): ZeroEtlState {
  if (!metrics) return state;
  const gauges = metrics.integrations.map(({ id, lagSeconds, state: point, failedTables }): Gauges => {
    const before = state.gauges?.find((each) => each.id === id);
    const since = before?.state && before.state.value === point?.value ? before.state.since : undefined;
    const isFollowed = point && before?.state && point.at - before.state.at <= LONGEST_GAP_IN_CHECKS_MS;
    const repairedAt = isBroken(before?.state?.value) ? (isFollowed ? point.at : undefined) : before?.repairedAt;
    const failed = failedTables ?? before?.failedTables;
    return {
      id,
      failedTables: failed,
      fewerFailedAt: (failed ?? 0) < (before?.failedTables ?? 0) ? before?.state?.at : before?.fewerFailedAt,
      repairedAt: isBroken((point ?? before?.state)?.value) ? undefined : repairedAt,
      lagSeconds: lagSeconds ?? before?.lagSeconds,
      state: point ? { ...point, since: since ?? point.at } : before?.state,
    };
  });
  return { ...state, gauges };
}
