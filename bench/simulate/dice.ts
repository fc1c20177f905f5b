import { Random } from '../../sandbox/random.ts';

export class Dice extends Random {
  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** A whole number from `low` up to, but not including, `high`. */
  between(low: number, high: number): number {
    return Math.floor(low + this.next() * (high - low));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length)] as Item;
  }
}
