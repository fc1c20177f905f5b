import { digest } from '../core/digest.ts';
import type { ShardStore } from '../core/shard-store.ts';
import type { Instant } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import type { Key, Table } from './table.ts';
import { WarmCache } from './warm-cache.ts';

const TIME_LENGTH = 9;
const HASH_LENGTH = 12;
const MAX_CACHED_BYTES = 16 * 1024 * 1024;

export type ShardCache = WarmCache<Uint8Array>;

export const newShardCache = (): ShardCache => new WarmCache(MAX_CACHED_BYTES);
export const shardsOf = (warehouse: Warehouse): string => `shards/${warehouseId(warehouse)}`;
export const shardKey = (warehouse: Warehouse, name: string): Key => [shardsOf(warehouse), name];

/** A name starts with the time of writing, so that a sweep need read only those written since the last. */
export const namePrefixAt = (time: Instant): string => Math.floor(time).toString(36).padStart(TIME_LENGTH, '0');
const hashOf = (bytes: Uint8Array) => digest(bytes).slice(0, HASH_LENGTH);

export function shardNames(state: WarehouseState): Set<string> {
  return new Set(ALL_KINDS.flatMap((kind) => kind.shardsInUse?.(state) ?? []));
}

export function shardReader(table: Table, warehouse: Warehouse, cache: ShardCache): ShardStore {
  return {
    async read(name) {
      const id = shardKey(warehouse, name).join(' ');
      const warm = cache.get(id);
      if (warm) return warm;
      const bytes = (await table.getItem(shardKey(warehouse, name)))?.body?.B;
      if (!bytes || hashOf(bytes) !== name.slice(TIME_LENGTH)) return undefined;
      cache.set(id, bytes, bytes.length);
      return bytes;
    },
  };
}

export async function writeShard(table: Table, warehouse: Warehouse, bytes: Uint8Array, now: Instant): Promise<string> {
  const name = namePrefixAt(now) + hashOf(bytes);
  await table.putItem(shardKey(warehouse, name), { body: { B: bytes } });
  return name;
}
