// Applies the queued changes of some profiles, a piece at each turn, until none are left.
import { type Client, transaction } from '../../database/database.js';
import type { Failure } from '../../database/failures.js';
import type { Pool } from '../../database/pool.js';
import { call } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { Backoff } from '../../scheduler/backoff.js';
import type { Runtime } from '../../scheduler/runtime.js';
import type { Decision, Worker } from '../../scheduler/worker.js';

export class Drain implements Worker {
  readonly kind = 'drain';
  readonly readsLog = false;
  readonly capacity = { quick: 1, total: 3 };
  readonly at: Moment = { step: 0, clock: 0 };
  readonly sources = [];
  /** A sync waits for the queues themselves. */
  readonly isExcused = true;
  readonly id: number;
  isEmpty = false;
  /** Its last piece was refused, say by a user's trigger on the alerts. The piece is kept, and tried again. */
  isStuck = false;
  readonly #backoff: Backoff;

  /** `handOver` gives some of its profiles to another drain. */
  constructor(
    readonly runtime: Runtime,
    readonly profiles: readonly number[],
    readonly handOver: (profiles: readonly number[]) => void,
  ) {
    [this.id] = profiles;
    this.#backoff = new Backoff(runtime.clock);
  }

  get pool(): Pool {
    return this.runtime.resources.slow;
  }

  decide(): Decision {
    return this.#backoff.isDue(false) ? 'step' : 'wait';
  }

  skip(): void {}

  async step(client: Client): Promise<boolean> {
    const hadWork = await transaction(
      client,
      () => call(client, 'drain', this.profiles),
      `BEGIN; SET LOCAL statement_timeout = ${this.runtime.settings.maxBuildMs}`,
    );
    [this.isEmpty, this.isStuck] = [!hadWork, false];
    return this.isEmpty;
  }

  /** Computing a profile afresh would not help. The one at fault is singled out by halves, so that the rest go on. */
  blame(_client: Client, { kind }: Failure): Promise<readonly number[]> {
    const { profiles } = this;
    if (kind !== 'passing' && profiles.length > 1) {
      this.isEmpty = true;
      this.handOver(profiles.slice(0, profiles.length >> 1));
      this.handOver(profiles.slice(profiles.length >> 1));
    } else if (kind !== 'passing') {
      this.isStuck = true;
      this.#backoff.noteFailure(0);
    }
    return Promise.resolve([]);
  }
}
