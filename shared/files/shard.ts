// The archive holds every settled key that a prefix has had, in shards that follow S3's order, so a listing reads few.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { type Instant, SECOND_MS } from '../time.ts';
import type { TrackedFile } from './file.ts';
import { wholeSecond } from './loads.ts';

/** What a ledger knows of a shard without reading it. */
export interface Shard {
  /** In the `ShardStore`. */
  name: string;
  /** It holds the keys from this one up to the next shard's first. */
  first: string;
  files: number;
  /** The latest arrival or load in it. */
  newestAt: Instant;
  /** A restore may have undone some of its files, and that is still to be worked out. */
  stale?: true;
  /** Its files that were loaded since the start of the latest restore. */
  sinceRestore?: LoadsSinceRestore;
}

export interface LoadsSinceRestore {
  startedAt: Instant;
  reloaded: number;
  delivered: number;
  lastReloadAt?: Instant;
}

/** Nearly all files are of a few plain kinds, and are stored as columns of numbers. Any other is stored as JSON. */
const KIND = { other: 0, outOfScope: 1, beforeWatch: 2, loaded: 3, loadedInexactly: 4, loadedByHand: 5 };
const UNLISTED = 8;
const COLUMNS = ['kind', 'sharedLength', 'ownLength', 'secondsAfterPrevious', 'etagCrc', 'loadDelayMs'] as const;
const BYTES = Uint32Array.BYTES_PER_ELEMENT;

function kindOf(file: TrackedFile): number {
  const { state, loads = [], undoneAt, hadOtherContent, size, etagCrc } = file;
  if (undoneAt !== undefined || hadOtherContent || size === 0 || etagCrc === undefined) return KIND.other;
  const [load, another] = loads;
  if (!load) return state === 'out-of-scope' ? KIND.outOfScope : file.beforeWatch ? KIND.beforeWatch : KIND.other;
  const delayMs = load.at - wholeSecond(file.arrivedAt);
  if (state !== 'loaded' || another || delayMs < 0 || delayMs >= 2 ** 32) return KIND.other;
  return load.byHand ? KIND.loadedByHand : load.exact ? KIND.loaded : KIND.loadedInexactly;
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** Puts the first bytes of all values together, then the second bytes, and so on, which compresses far better. */
function packColumn(values: Uint32Array): Buffer[] {
  return Array.from({ length: BYTES }, (_, byte) => Buffer.from(values.map((value) => (value >>> (8 * byte)) & 0xff)));
}

/** `files` are in S3's order. A file's size, and whether it is still in S3, are left for a listing to tell. */
export function encodeShard(files: TrackedFile[]): Uint8Array {
  const columns = COLUMNS.map(() => new Uint32Array(files.length));
  const others: TrackedFile[] = [];
  let [keys, previousKey, previousSeconds] = ['', '', 0];
  for (const [index, file] of files.entries()) {
    const kind = kindOf(file);
    if (kind === KIND.other) {
      others.push(file);
      continue;
    }
    const [shared, seconds] = [sharedLength(file.key, previousKey), Math.floor(file.arrivedAt / SECOND_MS)];
    const delayMs = file.loads?.[0] ? file.loads[0].at - seconds * SECOND_MS : 0;
    const row = [kind + (file.listed ? 0 : UNLISTED), shared, file.key.length - shared, seconds - previousSeconds];
    for (const [column, value] of [...row, file.etagCrc ?? 0, delayMs].entries()) {
      (columns[column] as Uint32Array)[index] = value;
    }
    keys += file.key.slice(shared);
    [previousKey, previousSeconds] = [file.key, seconds];
  }
  // Each section is compressed on its own, since they have nothing in common.
  const sections = [Buffer.from(JSON.stringify([keys, others])), ...columns.flatMap(packColumn)];
  return Buffer.concat(
    sections.flatMap((section) => {
      const [packed, length] = [deflateRawSync(section), Buffer.alloc(BYTES)];
      length.writeUInt32LE(packed.length);
      return [length, packed];
    }),
  );
}

function sectionsOf(shard: Uint8Array): Buffer[] {
  const bytes = Buffer.from(shard.buffer, shard.byteOffset, shard.length);
  const sections: Buffer[] = [];
  for (let start = 0; start < bytes.length; start += BYTES + bytes.readUInt32LE(start)) {
    sections.push(inflateRawSync(bytes.subarray(start + BYTES, start + BYTES + bytes.readUInt32LE(start))));
  }
  return sections;
}

function plainFile(kind: number, key: string, arrivedAt: Instant, etagCrc: number, delayMs: number): TrackedFile {
  const listed = kind < UNLISTED || undefined;
  const file: TrackedFile = { key, arrivedAt, etagCrc, listed, state: 'out-of-scope', stateAt: arrivedAt };
  const own = kind % UNLISTED;
  if (own === KIND.outOfScope) return file;
  if (own === KIND.beforeWatch) return Object.assign(file, { state: 'unverified', beforeWatch: true });
  const [at, exact, byHand] = [arrivedAt + delayMs, own !== KIND.loadedInexactly, own === KIND.loadedByHand];
  const load = { at, readAt: arrivedAt, etagCrc, exact: exact || undefined, byHand: byHand || undefined };
  return Object.assign(file, { state: 'loaded', stateAt: at, loads: [load] });
}

export function decodeShard(shard: Uint8Array): TrackedFile[] {
  const [text, ...planes] = sectionsOf(shard);
  const [keys, others]: [string, TrackedFile[]] = JSON.parse(String(text));
  function valueAt(column: number, index: number): number {
    let value = 0;
    for (let byte = BYTES - 1; byte >= 0; byte--) value = value * 256 + (planes[column * BYTES + byte]?.[index] ?? 0);
    return value;
  }
  let [key, keyStart, seconds, nextOther] = ['', 0, 0, 0];
  return Array.from({ length: planes[0]?.length ?? 0 }, (_, index) => {
    const kind = valueAt(0, index);
    if (kind === KIND.other) return others[nextOther++] as TrackedFile;
    const keyEnd = keyStart + valueAt(2, index);
    key = key.slice(0, valueAt(1, index)) + keys.slice(keyStart, keyEnd);
    keyStart = keyEnd;
    seconds = (seconds + valueAt(3, index)) % 2 ** 32;
    return plainFile(kind, key, seconds * SECOND_MS, valueAt(4, index), valueAt(5, index));
  });
}
