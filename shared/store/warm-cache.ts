/** Keeps the most recently used values up to a total size, and always the very last. */
export class WarmCache<Value> {
  readonly #entries = new Map<string, { value: Value; size: number }>();
  readonly #maxSize: number;
  #size = 0;

  constructor(maxSize: number) {
    this.#maxSize = maxSize;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (entry) this.set(key, entry.value, entry.size);
    return entry?.value;
  }

  set(key: string, value: Value, size: number): void {
    this.#delete(key);
    for (const oldest of this.#entries.keys()) {
      if (this.#size + size <= this.#maxSize) break;
      this.#delete(oldest);
    }
    this.#entries.set(key, { value, size });
    this.#size += size;
  }

  #delete(key: string): void {
    this.#size -= this.#entries.get(key)?.size ?? 0;
    this.#entries.delete(key);
  }
}
