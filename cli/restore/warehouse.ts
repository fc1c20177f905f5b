import type { Decisions } from '../../shared/memory/decisions.ts';
import { NO_DECISIONS } from '../../shared/memory/decisions.ts';
import { emptyMemory, type Memory } from '../../shared/memory/memory.ts';
import type { Runtime } from '../../shared/runtime.ts';
import { loadWatchState } from '../../shared/state/watch-state.ts';
import type { Warehouse } from '../../shared/warehouse.ts';
import type { Context } from '../context.ts';
import { onlyWarehouse, resolveTarget, type TargetOptions } from '../target.ts';

export interface Opened {
  runtime: Runtime;
  warehouse: Warehouse;
  /** The stack's, with `--stage`. */
  state: { memory: Memory; decisions: Decisions };
}

export async function openWarehouse(context: Context, options: TargetOptions): Promise<Opened> {
  const target = await resolveTarget(context, options);
  const [{ runtime }, warehouse] = [target, onlyWarehouse(target)];
  const state = options.stage
    ? await loadWatchState(runtime, options.stage, warehouse)
    : { memory: emptyMemory(), decisions: NO_DECISIONS };
  return { runtime, warehouse, state };
}
