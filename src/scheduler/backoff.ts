import type { Clock } from './clock.js';

const SHORTEST_WAIT_MS = 250;
export const LONGEST_WAIT_MS = 30_000;
/** Retries take at most one part in this many of the time. */
const DUTY = 5;

/** When to try again with a profile or a stream that has failed. */
export class Backoff {
  /** How long the last attempt took. */
  tookMs = 0;
  #failedAt = -Infinity;
  #failures = 0;

  constructor(readonly clock: Clock) {}

  noteFailure(tookMs: number): void {
    const now = this.clock.now();
    this.#failures = now - tookMs - this.#failedAt < 2 * LONGEST_WAIT_MS ? this.#failures + 1 : 1;
    [this.#failedAt, this.tookMs] = [now, tookMs];
  }

  /** Soon after anything that may have removed the cause, and otherwise ever more rarely. */
  isDue(mayBeMended: boolean): boolean {
    const wait = mayBeMended ? SHORTEST_WAIT_MS : Math.min(LONGEST_WAIT_MS, 2 * SHORTEST_WAIT_MS * this.#failures);
    return this.clock.now() - this.#failedAt >= Math.max(wait, DUTY * this.tookMs);
  }
}
