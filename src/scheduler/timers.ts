import { remember } from '../../common/collections.js';
import type { Runtime } from './runtime.js';

/** When each of a worker's profiles last reported. One with `every` reports no more often than that. */
export class Timers {
  readonly #reportedAt = new Map<number, number>();

  constructor(readonly runtime: Runtime) {}

  /** `usualMs` is the wait of a profile that has no `every`. */
  isDue(id: number, usualMs = 0): boolean {
    const now = this.runtime.clock.now();
    return now - remember(this.#reportedAt, id, () => now) >= (this.runtime.roster.get(id)?.everyMs ?? usualMs);
  }

  reset(ids: readonly number[]): void {
    for (const id of ids) this.#reportedAt.set(id, this.runtime.clock.now());
  }
}
