import { isSettled } from '../files/file.ts';
import type { WatchedLedger } from './watched-ledgers.ts';

function unsettledIn({ ledger, rules }: WatchedLedger): number {
  return ledger.files.reduce((total, file) => total + Number(!isSettled(file, rules)), 0);
}

/** Shares out how many files may be unsettled at once. A job may use what the others leave, and always has a share. */
export class Room {
  readonly #total: number;
  readonly #used: Map<string, number>;

  constructor(watched: WatchedLedger[], total: number) {
    this.#total = total;
    this.#used = new Map(watched.map((each) => [each.ledger.id, unsettledIn(each)]));
  }

  leftFor({ ledger }: WatchedLedger): number {
    const usedByAll = [...this.#used.values()].reduce((sum, used) => sum + used, 0);
    const ownShare = Math.ceil(this.#total / this.#used.size / 4) - (this.#used.get(ledger.id) ?? 0);
    return Math.max(0, ownShare, this.#total - usedByAll);
  }

  note(each: WatchedLedger): WatchedLedger {
    this.#used.set(each.ledger.id, unsettledIn(each));
    return each;
  }
}
