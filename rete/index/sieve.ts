const BITS = 18;
const SHIFT = 32 - BITS;
const MULTIPLIER = 0x9e3779b1 | 0;

const slotOf = (key: number): number => Math.imul(key, MULTIPLIER) >>> SHIFT;

/** The four bytes before a place. Those before the text's start count as zeros. */
export function keyAt(text: Uint8Array, end: number): number {
  return (text[end - 4] << 24) | (text[end - 3] << 16) | (text[end - 2] << 8) | text[end - 1];
}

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

  /**
   * Takes the four bytes that end at each place from `start` up to `end` as a key, under a mask.
   * Writes the places whose keys it may have into `places`, and returns their number. This is the index's hottest loop.
   */
  sift(text: Uint8Array, start: number, end: number, mask: number, places: Int32Array): number {
    const words = this.#words;
    let count = 0;
    for (let at = start, key = keyAt(text, start); at < end;) {
      key = (key << 8) | text[at++];
      const slot = Math.imul(key & mask, MULTIPLIER) >>> SHIFT;
      places[count] = at;
      count += (words[slot >>> 5] >>> slot) & 1;
    }
    return count;
  }
}
