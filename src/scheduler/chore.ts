import type { Runtime } from './runtime.js';

/** Background work that runs once at a time, with a rest between runs. */
export class Chore {
  isRunning = false;
  #nextAt: number;

  constructor(
    readonly runtime: Runtime,
    firstRestMs = 0,
  ) {
    this.#nextAt = runtime.clock.now() + firstRestMs;
  }

  get isDue(): boolean {
    return !this.isRunning && this.runtime.clock.now() >= this.#nextAt;
  }

  /** Does nothing unless it is due. `work` returns how long to rest afterwards. */
  start(work: () => Promise<number>): void {
    if (!this.isDue) return;
    this.isRunning = true;
    this.runtime.spawn(async () => {
      const restMs = await work();
      this.#nextAt = this.runtime.clock.now() + restMs;
      this.isRunning = false;
    });
  }
}
