import type { Runtime } from '../aws/runtime.ts';
import type { Origin, TypedOptions } from '../core/command-line.ts';
import type { Warehouse } from '../core/warehouse.ts';

export function originOf({ home, config }: Runtime, { kind, name }: Warehouse, typed?: TypedOptions): Origin {
  return { home, hasNamesake: config.warehouses.filter((each) => each[kind] === name).length > 1, typed };
}
