import { createHash } from 'node:crypto';

/** A short name for content, of letters and digits only. */
export function digest(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}
