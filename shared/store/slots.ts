import type { PartRef } from './parts.ts';

export type Slot = Pick<PartRef, 'slot' | 'bytes'>;

/** Hands out the slots of one save, each once. */
export class Slots {
  readonly #taken: Set<string>;
  readonly #spare: Slot[];

  constructor(inUse: string[], spare: Slot[]) {
    this.#taken = new Set([...inUse, ...spare.map(({ slot }) => slot)]);
    this.#spare = [...spare];
  }

  get spare(): Slot[] {
    return [...this.#spare];
  }

  /** The lowest number that is not taken. */
  fresh(kind: 'core' | 'ledger'): string {
    let number = 0;
    while (this.#taken.has(`${kind}/${number}`)) number++;
    this.#taken.add(`${kind}/${number}`);
    return `${kind}/${number}`;
  }

  /** A write is billed by the larger of the old item and the new, so the spare slot nearest in size is the cheapest. */
  forLedger(bytes: number): string {
    const distances = this.#spare.map((each) => Math.abs(each.bytes - bytes));
    const [nearest] = this.#spare.splice(distances.indexOf(Math.min(...distances)), 1);
    return nearest?.slot ?? this.fresh('ledger');
  }
}
