import { type CheckRequest, type CheckResult, runCheck } from '../shared/check.ts';
import { type Settings, settingsFor } from '../shared/config/settings.ts';
import { UsageError } from '../shared/errors.ts';
import { NO_DECISIONS } from '../shared/memory/decisions.ts';
import { emptyMemory } from '../shared/memory/memory.ts';
import type { Runtime } from '../shared/runtime.ts';
import { loadWatchState } from '../shared/state/watch-state.ts';
import { MINUTE_MS } from '../shared/time.ts';
import type { Warehouse } from '../shared/warehouse.ts';
import type { TargetOptions } from './target.ts';

const TIME_LIMITS_MS = { 'on-demand': 3 * MINUTE_MS, audit: 15 * MINUTE_MS };

export type LookRequest = Partial<Omit<CheckRequest, 'warehouse' | 'mode'>> & { mode?: keyof typeof TIME_LIMITS_MS };

export function settingsFrom(runtime: Runtime, warehouse: Warehouse, options: TargetOptions): Settings {
  const settings = settingsFor(runtime.config, runtime.home, warehouse);
  return { ...settings, database: options.database ?? settings.database };
}

/** Checks a warehouse now, with SQL. It reads a deployed stack's memory if asked to, and never writes it. */
export async function lookNow(
  runtime: Runtime,
  warehouse: Warehouse,
  options: TargetOptions,
  { mode = 'on-demand', ...request }: LookRequest = {},
): Promise<CheckResult> {
  const state =
    options.stage && !request.memory
      ? await loadWatchState(runtime, options.stage, warehouse)
      : { memory: emptyMemory(), decisions: NO_DECISIONS };
  const result = await runCheck(runtime, {
    ...state,
    warehouse,
    mode,
    stage: options.stage,
    settings: settingsFrom(runtime, warehouse, options),
    deadline: runtime.now() + TIME_LIMITS_MS[mode],
    ...request,
  });
  // A warehouse that the stack has watched and that is now gone is a finding. Otherwise it is a wrong name.
  if (result.memory.warehouse?.condition === 'gone' && !state.memory.answeredAt) {
    const { kind, name, account, region } = warehouse;
    throw new UsageError(`There is no ${kind} named ${name} in account ${account}, ${region}.`);
  }
  return result;
}
