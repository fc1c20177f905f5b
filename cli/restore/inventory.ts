import { z } from 'zod';
import { UsageError } from '../../shared/core/errors.ts';
import { readText } from '../../shared/core/read-text.ts';
import { type Instant, isoTime } from '../../shared/core/time.ts';
import { type Warehouse, warehouseId } from '../../shared/core/warehouse.ts';
import { ALL_KINDS, emptyState, type WarehouseState } from '../../shared/feeds/kinds.ts';
import { withTodaysKeys } from '../../shared/store/migrations/keys-1.ts';
import { migrateState, type OldState } from '../../shared/store/migrations/state-1.ts';
import { writeUserFile } from '../common/user-file.ts';
import { checksum, parseJson } from './inventory-json.ts';

const FORMAT = 'ingest-watch inventory';
/** Raise it when older code would misread the file. */
const VERSION = 2;
const MAX_MEGABYTES = 100;

const header = z.object({ format: z.literal(FORMAT), version: z.int().positive() });
const envelope = z.object({
  sha256: z.string(),
  warehouse: z.string(),
  savedAt: z.iso.datetime(),
  memory: z.unknown(),
});

export interface Inventory {
  savedAt: Instant;
  state: WarehouseState;
}

export async function saveInventory(path: string, warehouse: Warehouse, { savedAt, state }: Inventory): Promise<void> {
  const kept = Object.assign(
    { integrations: state.integrations },
    ...ALL_KINDS.map((kind) => kind.restore.inventory(state)),
  );
  const content = { warehouse: warehouseId(warehouse), savedAt: isoTime(savedAt), memory: kept };
  const text = `${JSON.stringify({ format: FORMAT, version: VERSION, sha256: checksum(content), ...content })}\n`;
  if (Buffer.byteLength(text) > MAX_MEGABYTES * 1024 * 1024) {
    throw new UsageError(`The inventory would be over the limit of ${MAX_MEGABYTES} MB. A deployed stack needs none.`);
  }
  await writeUserFile(path, text);
}

export async function loadInventory(path: string, warehouse: Warehouse): Promise<Inventory> {
  const json = parseJson(path, await readText(path, MAX_MEGABYTES));
  const version = header.safeParse(json).data?.version;
  if (!version) throw new UsageError(`${path} is not an inventory. \`restore plan --save FILE\` writes one.`);
  if (version > VERSION) {
    throw new UsageError(`${path} is in format ${version}, from a newer ingest-watch. Use that version.`);
  }
  const { sha256, ...content } = envelope.safeParse(json).data ?? { sha256: undefined };
  if (!('memory' in content) || sha256 !== checksum(content)) {
    throw new UsageError(`${path} is damaged: its content has changed since it was saved.`);
  }
  if (content.warehouse !== warehouseId(warehouse)) {
    throw new UsageError(`${path} is the inventory of ${content.warehouse}, not of ${warehouseId(warehouse)}.`);
  }
  const state = { ...emptyState(), ...((version === 1 ? withTodaysKeys(content.memory) : content.memory) as object) };
  return {
    savedAt: Date.parse(content.savedAt),
    state: version === 1 ? migrateState(state as unknown as OldState) : state,
  };
}
