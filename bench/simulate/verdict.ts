import type { Instant } from '../../shared/core/time.ts';

export type Counts = Record<string, number>;

/** One story of one seed, played and judged. */
export interface Run {
  seed: number;
  summary: string;
  counts: Counts;
  violations: string[];
  /** All that was done to the world and all that the monitor said, in order. */
  timeline: string[];
}

/** What one run exercised, and what it found wrong. */
export class Verdict<Invariant extends string> {
  /** By `section: what`. */
  readonly counts: Counts = {};
  readonly violations: { invariant: Invariant; at: Instant; what: string }[] = [];
  #titles: Record<Invariant, string>;

  constructor(titles: Record<Invariant, string>) {
    this.#titles = titles;
  }

  count(section: string, what: string, times = 1): void {
    const key = `${section}: ${what}`;
    this.counts[key] = (this.counts[key] ?? 0) + times;
  }

  /** Counts one occasion on which the invariant was put to the test. */
  require(invariant: Invariant, occasion: string, holds: boolean, at: Instant, detail: string): void {
    this.count(this.#titles[invariant], occasion);
    if (!holds) this.violations.push({ invariant, at, what: `${occasion}: ${detail}` });
  }
}
