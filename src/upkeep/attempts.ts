import { required } from '../../common/collections.js';
import type { Clock } from '../scheduler/clock.js';

interface Attempt {
  readonly grouping: string;
  readonly count: number;
  readonly startedAt: number;
  retryAt?: number;
}

/**
 * The last attempt to move each family to a new plan. One that worked changes the family's grouping.
 * One that did not may only have met a busy moment, so it is made again, ever more rarely.
 */
export class Attempts {
  readonly #last = new Map<string, Attempt>();

  constructor(readonly clock: Clock) {}

  keepOnly(families: Pick<ReadonlySet<string>, 'has'>): void {
    for (const family of this.#last.keys()) if (!families.has(family)) this.#last.delete(family);
  }

  /** Undefined if this grouping has not been tried. It must not be asked while an attempt is under way. */
  isRetryDue(family: string, grouping: string): boolean | undefined {
    const [last, now] = [this.#last.get(family), this.clock.now()];
    if (last?.grouping !== grouping) return undefined;
    last.retryAt ??= now + (now - last.startedAt) * 2 ** (last.count - 1);
    return now >= last.retryAt;
  }

  note(family: string, grouping: string): void {
    const last = this.#last.get(family);
    const count = last?.grouping === grouping ? last.count + 1 : 1;
    this.#last.set(family, { grouping, count, startedAt: this.clock.now() });
  }

  /** An attempt that found no plan would find none again. */
  giveUp(family: string): void {
    required(this.#last.get(family), 'the attempt').retryAt = Infinity;
  }
}
