import type { Origin, TypedOptions } from '../command-line.ts';
import type { Runtime } from '../runtime.ts';
import type { Warehouse } from '../warehouse.ts';

export function originOf({ home, config }: Runtime, { kind, name }: Warehouse, typed?: TypedOptions): Origin {
  return { home, hasNamesake: config.warehouses.filter((each) => each[kind] === name).length > 1, typed };
}
