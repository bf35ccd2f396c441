/** Work that has run for this long is slow, and no longer stands in the way of the next. */
const SLOW_MS = 500;

/** Limits how many tasks run at once, so that a few slow ones cannot keep all the quick ones waiting. */
export class Slots {
  readonly #taken = new Set<{ readonly at: number }>();

  constructor(
    readonly quick: number,
    readonly total: number,
  ) {}

  get free(): number {
    const young = [...this.#taken].filter(({ at }) => Date.now() - at < SLOW_MS).length;
    return Math.max(0, Math.min(this.quick - young, this.total - this.#taken.size));
  }

  async use<T>(work: () => Promise<T>): Promise<T> {
    const slot = { at: Date.now() };
    this.#taken.add(slot);
    try {
      return await work();
    } finally {
      this.#taken.delete(slot);
    }
  }
}
