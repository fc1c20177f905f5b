import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, UsageError } from './errors.ts';

/** Reads a user's UTF-8 file, and refuses one over the limit without reading the rest. */
export async function readText(path: string, maxMegabytes: number): Promise<string> {
  const maxBytes = maxMegabytes * 1024 * 1024;
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((error: unknown) => {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  });
  if (bytes.length > maxBytes) throw new UsageError(`${path} is over the limit of ${maxMegabytes} MB.`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}
