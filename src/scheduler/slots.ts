import type { Clock } from './clock.js';

/** Work that has run for this long is slow. */
export const SLOW_MS = 500;

interface Slot {
  readonly takenAt: number;
  readonly isKnownSlow: boolean;
}

/**
 * Limits how many tasks run at once, so that slow ones cannot keep the quick ones waiting.
 * A task stops counting against `quick` once it turns out slow. Those known to be slow share the other slots.
 */
export class Slots {
  readonly #taken = new Set<Slot>();

  constructor(
    readonly clock: Clock,
    readonly quick: number,
    readonly total: number,
  ) {}

  hasRoom(isKnownSlow = false): boolean {
    const now = this.clock.now();
    const slow = [...this.#taken].filter((slot) => slot.isKnownSlow || now - slot.takenAt >= SLOW_MS).length;
    if (this.#taken.size >= this.total) return false;
    return isKnownSlow ? slow < this.total - this.quick : this.#taken.size - slow < this.quick;
  }

  async use<T>(work: () => Promise<T>, isKnownSlow = false): Promise<T> {
    const slot = { takenAt: this.clock.now(), isKnownSlow };
    this.#taken.add(slot);
    try {
      return await work();
    } finally {
      this.#taken.delete(slot);
    }
  }
}
