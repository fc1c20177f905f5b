/** The index of the first value above the limit in an ascending list, or its length. */
export function indexAbove(sorted: number[], limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? Infinity) > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Puts a value in its place among the first `length` of a list, which are ascending. */
export function insertSorted(sorted: number[], length: number, value: number): void {
  let place = length;
  for (; place > 0 && (sorted[place - 1] ?? 0) > value; place--) sorted[place] = sorted[place - 1] ?? 0;
  sorted[place] = value;
}

/** An ascending copy. Insertion beats the built-in sort on the few dozen values that are sorted here. */
export function ascending(values: number[]): number[] {
  const sorted = values.slice();
  for (let index = 1; index < sorted.length; index++) insertSorted(sorted, index, sorted[index] ?? 0);
  return sorted;
}

/** Between 0 and 1. Even spacing could pick the same hour of every day, which steps of the golden ratio cannot. */
const SAMPLE_POSITIONS = Array.from({ length: 41 }, (_, index) => ((index + 1) * 0.618034) % 1);

/** A few dozen items from all over the list. Lists of one length give the same places. */
export function sample<Item>(items: Item[]): Item[] {
  if (items.length <= SAMPLE_POSITIONS.length) return items;
  return SAMPLE_POSITIONS.map((place) => items[Math.floor(place * items.length)] as Item);
}

/** The upper median; of a sample, if the list is long. */
export function median(values: number[]): number {
  const sorted = ascending(sample(values));
  return sorted[sorted.length >> 1] ?? 0;
}

export function sum(values: number[]): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}
