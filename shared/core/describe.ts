import type { Warehouse } from './warehouse.ts';

/** `workgroup analytics-wg (123456789012, us-east-1)`. */
export function describeWarehouse({ kind, name, account, region }: Warehouse): string {
  return `${kind} ${name} (${account}, ${region})`;
}
