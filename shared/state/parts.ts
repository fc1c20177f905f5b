import { gunzipSync, gzipSync } from 'node:zlib';
import { digest } from './digest.ts';
import type { Key, Table } from './table.ts';

const CHUNK_BYTES = 128 * 1024;

/**
 * Where a JSON value of any size is stored. A part has two slots and a write takes the one not in use, so the
 * version that others refer to stays whole until they refer to the new one.
 */
export interface PartRef {
  hash: string;
  slot: 0 | 1;
  chunks: number;
  /** The most that either slot has held. */
  mostChunks: number;
  jsonLength: number;
}

/** The slot has been reused since its reference was read. */
export class OvertakenError extends Error {}

const chunkKey = (part: string, slot: number, index: number): Key => [`part/${part}`, `${slot}/${index}`];

/** Writes nothing if the value is the one that `current` refers to. */
export async function writePart(table: Table, part: string, value: object, current?: PartRef): Promise<PartRef> {
  const json = JSON.stringify(value);
  const bytes = gzipSync(json, { level: 1 });
  const hash = digest(bytes);
  if (hash === current?.hash) return current;

  const slot = current?.slot === 0 ? 1 : 0;
  const chunks = Math.ceil(bytes.length / CHUNK_BYTES);
  for (let index = 0; index < chunks; index++) {
    await table.put(chunkKey(part, slot, index), bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
  }
  return { hash, slot, chunks, mostChunks: Math.max(chunks, current?.mostChunks ?? 0), jsonLength: json.length };
}

export async function readPart<Value>(table: Table, part: string, ref: PartRef): Promise<Value> {
  const reads = Array.from({ length: ref.chunks }, (_, index) => table.getBytes(chunkKey(part, ref.slot, index)));
  const bytes = Buffer.concat((await Promise.all(reads)).filter((chunk) => chunk !== undefined));
  if (digest(bytes) !== ref.hash) throw new OvertakenError(`The stored state ${part} is not the version expected.`);
  return JSON.parse(gunzipSync(bytes).toString());
}

export async function removePart(table: Table, part: string, ref: PartRef): Promise<void> {
  for (let index = 0; index < ref.mostChunks; index++) {
    await Promise.all([0, 1].map((slot) => table.remove(chunkKey(part, slot, index))));
  }
}
