// Shares out threads. Work stays with the thread that has its state at hand, unless other work holds that one up.
import type { Thread } from './thread.js';

export interface Sharing {
  readonly most: number;
  /** A thread that has been busy for longer than this is not waited for. */
  readonly patienceMs: number;
}

export class ThreadPool<T extends Thread<never, object>> {
  #threads: T[] = [];

  constructor(
    readonly start: () => T,
    readonly sharing: Sharing,
  ) {}

  /** An idle thread for work that last ran on `own`, or undefined if the work should wait. */
  pick(own: T | undefined): T | undefined {
    const { most, patienceMs } = this.sharing;
    const threads = (this.#threads = this.#threads.filter(({ isEnded }) => !isEnded));
    const isHeldUp = ({ busySince = Infinity }: T): boolean => Date.now() - busySince > patienceMs;
    if (own && !own.isEnded && !isHeldUp(own)) return own.busySince === undefined ? own : undefined;
    const idle = threads.find(({ busySince }) => busySince === undefined);
    if (idle || threads.length >= most || !threads.every(isHeldUp)) return idle;
    return threads[threads.push(this.start()) - 1];
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.end()));
  }
}
