import { type Instant, isoTime } from '../../../shared/core/time.ts';

const KEYS_IN_FULL = 3;

/** Every key ends in a number of its own, so a long list is given as runs of those: `40 keys, nos. 12-50 73`. */
export function nameKeys(keys: string[]): string {
  if (keys.length <= KEYS_IN_FULL) return keys.join(', ') || 'nothing';
  const numbers = keys.map((key) => Number(/(\d+)\.csv$/.exec(key)?.[1])).sort((a, b) => a - b);
  const runs = numbers.map((number, index) => {
    if (numbers[index - 1] !== number - 1) return ` ${number}`;
    return numbers[index + 1] === number + 1 ? '' : `-${number}`;
  });
  return `${keys.length} keys, nos.${runs.join('')}`;
}

/** The timeline that `--seed` prints. */
export class Diary {
  #entries: { at: Instant; line: string }[] = [];
  #now: () => Instant;

  constructor(now: () => Instant) {
    this.#now = now;
  }

  note(who: string, what: string, at = this.#now()): void {
    this.#entries.push({ at, line: `${isoTime(at)} ${who.padEnd(6)} ${what}` });
  }

  lines(): string[] {
    return this.#entries.toSorted((a, b) => a.at - b.at).map(({ line }) => line);
  }
}
