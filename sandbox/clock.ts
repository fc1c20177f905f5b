import { setImmediate as nextTurn } from 'node:timers/promises';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Timer {
  cancel(): void;
}

interface Entry {
  at: number;
  /** Absent once cancelled. */
  action?: () => void;
}

/** Sorts after everything else that is due in the same millisecond. */
const LAST = 0.5;

export function floorTo(time: number, stepMs: number): number {
  return Math.floor(time / stepMs) * stepMs;
}

/** The first index at which `isPast` holds, in a list where it then holds to the end. */
export function firstIndex<Item>(items: readonly Item[], isPast: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Simulated time. It jumps from timer to timer, but only while somebody waits for it to move
 * and nobody is busy with real work, so concurrent sleepers wake in order and at no cost.
 */
export class Clock {
  #now: number;
  /** The next one is last. */
  #entries: Entry[] = [];
  #busy = new Set<unknown>();
  #onQuiet?: () => void;
  #drivers = 0;
  #moving = false;
  #defects: unknown[] = [];

  constructor(start: number) {
    this.#now = start;
  }

  now = (): number => this.#now;

  at(time: number, action: () => void): Timer {
    const entry: Entry = { at: Math.max(time, this.#now), action };
    const place = firstIndex(this.#entries, (other) => other.at <= entry.at);
    this.#entries.splice(place, 0, entry);
    return { cancel: () => (entry.action = undefined) };
  }

  after(delayMs: number, action: () => void): Timer {
    return this.at(this.#now + Math.ceil(delayMs), action);
  }

  /** By default the first run is at the next multiple of the period. */
  every(periodMs: number, action: () => void, first = floorTo(this.#now, periodMs) + periodMs): Timer {
    const run = () => {
      timer = this.after(periodMs, run);
      action();
    };
    let timer = this.at(first, run);
    return { cancel: () => timer.cancel() };
  }

  /** A timer that makes time move until it is due. */
  driveTo(time: number, action: () => void): Timer {
    let pending = true;
    const release = () => {
      if (pending) this.#drivers--;
      pending = false;
    };
    const timer = this.at(time, () => {
      release();
      action();
    });
    this.#drivers++;
    void this.#move();
    return {
      cancel() {
        release();
        timer.cancel();
      },
    };
  }

  /** Runs all that is due up to and including the end of the span. */
  async advance(spanMs: number): Promise<void> {
    if (!(spanMs >= 0 && Number.isFinite(spanMs))) throw new Error(`The clock cannot advance by ${spanMs} ms.`);
    await new Promise<void>((resolve) => this.driveTo(this.#now + Math.ceil(spanMs) + LAST, resolve));
    this.throwDefect();
  }

  setBusy(who: unknown, busy: boolean): void {
    if (busy) this.#busy.add(who);
    else this.#busy.delete(who);
    if (this.#busy.size === 0) this.#onQuiet?.();
  }

  /** Keeps an error that the product would swallow as an AWS failure, for whoever next advances the clock. */
  reportDefect(error: unknown): void {
    this.#defects.push(error);
  }

  throwDefect(): void {
    const defects = this.#defects.splice(0);
    if (defects.length > 0) throw defects[0];
  }

  async #move(): Promise<void> {
    if (this.#moving) return;
    this.#moving = true;
    await this.#settle();
    while (this.#drivers > 0) {
      const { at, action } = this.#entries.pop() as Entry;
      if (!action) continue;
      this.#now = Math.floor(at);
      try {
        action();
      } catch (error) {
        this.reportDefect(error);
      }
      await this.#settle();
    }
    this.#moving = false;
  }

  async #settle(): Promise<void> {
    do {
      if (this.#busy.size > 0) await new Promise<void>((resolve) => (this.#onQuiet = resolve));
      // Lets every promise chain run on to its next call or sleep.
      await nextTurn();
    } while (this.#busy.size > 0);
  }
}
