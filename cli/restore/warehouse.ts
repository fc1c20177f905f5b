import type { Runtime } from '../../shared/runtime.ts';
import type { Warehouse } from '../../shared/warehouse.ts';
import type { Context } from '../context.ts';
import { type LookOptions, type Remembered, recall } from '../stack-memory.ts';
import { onlyWarehouse, resolveTarget } from '../target.ts';

export interface Opened {
  runtime: Runtime;
  warehouse: Warehouse;
  state: Remembered;
}

export async function openWarehouse(context: Context, options: LookOptions): Promise<Opened> {
  const target = await resolveTarget(context, options);
  const [{ runtime }, warehouse] = [target, onlyWarehouse(target)];
  return { runtime, warehouse, state: await recall(context.terminal, runtime, warehouse, options) };
}
