const BITS = 18;

const slotOf = (key: number): number => Math.imul(key, 0x9e3779b1) >>> (32 - BITS);

/** A bit for each 32-bit key that may be in a map. Most searches are for keys that are not, and get no further. */
export class Sieve {
  readonly #words = new Int32Array(2 ** (BITS - 5));

  add(key: number): void {
    this.#words[slotOf(key) >>> 5] |= 1 << slotOf(key);
  }

  mayHave(key: number): boolean {
    const slot = slotOf(key);
    return (this.#words[slot >>> 5] & (1 << slot)) !== 0;
  }
}
