// Keeps the logs for the builds in progress, from their starts until their workers run.
import type { Pin, Timeline } from '../log/timeline.js';

interface Reading extends Pin {
  /** Whether it needs the steps one by one, and not only their net effect. */
  isReplaying: boolean;
}

export class Readings {
  readonly #all = new Set<Reading>();

  constructor(readonly timeline: Timeline) {}

  get stepsInUse(): number[] {
    return [...this.#all].filter(({ isReplaying }) => isReplaying).map(({ step }) => step);
  }

  get pins(): Pin[] {
    return [...this.#all];
  }

  /**
   * `work` must await `beforeRunning` before it adds a worker. Until then a retry is only a pin, since retries may
   * follow one another for ever, and the logs would never be trimmed.
   */
  async during<T>(pin: Pin, isRetry: boolean, work: (beforeRunning: () => Promise<void>) => Promise<T>): Promise<T> {
    const reading = { ...pin, isReplaying: !isRetry };
    this.#all.add(reading);
    try {
      await this.timeline.folding;
      return await work(() => {
        reading.isReplaying = true;
        return this.timeline.folding;
      });
    } finally {
      this.#all.delete(reading);
    }
  }
}
