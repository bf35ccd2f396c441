import { createHash } from 'node:crypto';

/** A seeded source of choices: the same seed gives the same choices on every machine. */
export class Random {
  #state: number;

  constructor(seed: number | string) {
    // Hashed, so that neighbouring seeds give unrelated streams. Xorshift needs a state other than zero.
    this.#state = createHash('sha1').update(String(seed)).digest().readInt32LE() || 1;
  }

  /** A number from 0 up to, but not including, 1. */
  fraction() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  /** An integer from `low` to `high`, both included. */
  between(low: number, high: number) {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  seed() {
    return this.between(0, 2 ** 31);
  }

  chance(probability: number) {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)];
  }

  weighted<T>(items: readonly T[], weightOf: (item: T) => number): T {
    let rest = this.fraction() * items.reduce((sum, item) => sum + weightOf(item), 0);
    return items.find((item) => (rest -= weightOf(item)) < 0)!;
  }

  shuffle<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, place: this.fraction() }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  }

  /** Between `low` and `high` results of `make`. */
  several<T>(low: number, high: number, make: () => T): T[] {
    return Array.from({ length: this.between(low, high) }, make);
  }
}
