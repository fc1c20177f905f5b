import type { FreeMetrics } from '../../../core/facts.ts';
import { LONGEST_GAP_IN_CHECKS_MS } from '../../../core/limits.ts';
import type { Instant } from '../../../core/time.ts';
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
    function mendedAt(what: 'state' | 'tables', wasBad: boolean, isBad: boolean): Instant | undefined {
      if (isBad) return undefined;
      return wasBad ? (isFollowed ? point.at : undefined) : before?.mendedAt?.[what];
    }
    const [value, failed] = [point?.value ?? before?.state?.value, failedTables ?? before?.failedTables];
    return {
      id,
      failedTables: failed,
      fewerFailedAt: (failed ?? 0) < (before?.failedTables ?? 0) ? before?.state?.at : before?.fewerFailedAt,
      mendedAt: {
        state: mendedAt('state', isBroken(before?.state?.value), isBroken(value)),
        tables: mendedAt('tables', Boolean(before?.failedTables), Boolean(failed)),
      },
      lagSeconds: lagSeconds ?? before?.lagSeconds,
      state: point ? { ...point, since: since ?? point.at } : before?.state,
    };
  });
  return { ...state, gauges };
}
