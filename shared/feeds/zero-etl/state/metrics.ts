import type { FreeMetrics } from '../../../core/facts.ts';
import type { Gauges } from './replica.ts';
import type { ZeroEtlState } from './state.ts';

/** Keeps the newest points, so that a check without metrics does not fall back on an older answer of SQL. */
export function rememberGauges(memory: ZeroEtlState, metrics: FreeMetrics | undefined): ZeroEtlState {
  if (!metrics) return memory;
  const gauges = metrics.integrations.map(({ id, lagSeconds, state }): Gauges => {
    const before = memory.gauges?.find((each) => each.id === id);
    const since = before?.state && before.state.value === state?.value ? before.state.since : undefined;
    return {
      id,
      lagSeconds: lagSeconds ?? before?.lagSeconds,
      state: state ? { ...state, since: since ?? state.at } : before?.state,
    };
  });
  return { ...memory, gauges };
}
