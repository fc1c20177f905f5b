import { setFlagsFromString } from 'node:v8';

/** A listing or a result of this many pages is worth the extra work of collecting sooner. */
export const MANY_PAGES = 8;

/** Left alone, V8 lets the heap grow to four times what is in use, and a long answer leaves that much behind. */
export function collectGarbageSooner(): void {
  setFlagsFromString('--heap-growing-percent=20');
}
