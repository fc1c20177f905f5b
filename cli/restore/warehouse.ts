import type { Runtime } from '../../shared/aws/runtime.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import type { Context } from '../common/context.ts';
import { type Remembered, recall } from '../common/recall.ts';
import { onlyWarehouse, resolveTarget, type TargetOptions } from '../common/target.ts';

export interface Opened {
  runtime: Runtime;
  warehouse: Warehouse;
  remembered: Remembered;
}

export async function openWarehouse(context: Context, options: TargetOptions): Promise<Opened> {
  const target = await resolveTarget(context, options);
  const [{ runtime }, warehouse] = [target, onlyWarehouse(target)];
  return { runtime, warehouse, remembered: await recall(context.terminal, runtime, warehouse, options) };
}
