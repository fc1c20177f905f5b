import type { FreeMetrics } from '../../../core/facts.ts';
import type { Gauges } from './replica.ts';
import type { ZeroEtlState } from './state.ts';

/** Keeps the newest points, so that a check without metrics does not fall back on an older answer of SQL. */
export function rememberGauges(state: ZeroEtlState, metrics: FreeMetrics | undefined): ZeroEtlState {
  if (!metrics) return state;
  const gauges = metrics.integrations.map(({ id, lagSeconds, state: point }): Gauges => {
    const before = state.gauges?.find((each) => each.id === id);
    const since = before?.state && before.state.value === point?.value ? before.state.since : undefined;
    return {
      id,
      lagSeconds: lagSeconds ?? before?.lagSeconds,
      state: point ? { ...point, since: since ?? point.at } : before?.state,
    };
  });
  return { ...state, gauges };
}
