import { Sieve } from './sieve.js';

/** Equal numbers have equal keys. */
export function keyOf(value: number): number {
  return (value | 0) ^ ((value / 2 ** 32) | 0);
}

export function pairKey(a: number, b: number): number {
  return (Math.imul(keyOf(a), 0x85ebca6b) + keyOf(b)) | 0;
}

export function removeFrom<Item>(items: Item[], item: Item): void {
  items[items.lastIndexOf(item)] = items[items.length - 1];
  items.pop();
}

/** The items that are filed under 32-bit keys. */
export class Lists<Item> {
  readonly #lists = new Map<number, Item[]>();
  #sieve: Sieve | undefined;

  get size(): number {
    return this.#lists.size;
  }

  get(key: number): readonly Item[] | undefined {
    return this.#sieve?.mayHave(key) ? this.#lists.get(key) : undefined;
  }

  add(key: number, item: Item): void {
    const list = this.#lists.get(key);
    if (list) list.push(item);
    else this.#lists.set(key, [item]);
    (this.#sieve ??= new Sieve()).add(key);
  }

  delete(key: number, item: Item): void {
    const list = this.#lists.get(key) ?? [];
    removeFrom(list, item);
    if (list.length === 0) this.#lists.delete(key);
    if (this.#lists.size === 0) this.#sieve = undefined;
  }
}
