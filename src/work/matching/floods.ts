// Works off the changes that were too many for one transaction. `sql/engine/settle.sql` queues them.
import { sql } from 'kysely';
import { split } from '../../../common/collections.js';
import type { Client } from '../../database/database.js';
import { queries } from '../../database/queries.js';
import { Chore } from '../../scheduler/chore.js';
import type { Runtime, Service } from '../../scheduler/runtime.js';
import type { Demand } from '../../scheduler/worker.js';
import { Drain } from './drain.js';

interface Queue {
  readonly profile: number;
  /** The numbers of its oldest and newest batches. */
  readonly first: number;
  readonly last: number;
  readonly isLarge: boolean;
}

function queuesOf(client: Client): Promise<Queue[]> {
  return queries(client)
    .selectFrom('argus_private.queued')
    .select(({ fn }) => [
      'profile',
      fn.min('batch').as('first'),
      fn.max('batch').as('last'),
      sql<boolean>`${fn.sum('weight')} > (SELECT for_one FROM argus_private.piece_size())`.as('isLarge'),
    ])
    .groupBy('profile')
    .execute();
}

const LOOK_MS = 25;
const PROFILES_PER_DRAIN = 1000;

export class Floods implements Service {
  readonly #drains = new Map<number, Drain>();
  readonly #looking: Chore;
  #queues: readonly Queue[] = [];
  #lookAgainAt = 0;
  /** The demand that is waiting, and the last batch that was queued when all else had reached it. */
  #awaited: { readonly demand: number; batch?: number } = { demand: 0, batch: 0 };

  constructor(readonly runtime: Runtime) {
    this.#looking = new Chore(runtime);
  }

  pump(): void {
    const { clock, resources } = this.runtime;
    const isDue = (resources.timeline.hasQueues || this.#queues.length > 0) && clock.now() >= this.#lookAgainAt;
    if (isDue || this.#awaited.batch === undefined) this.#looking.start(() => this.#look(resources.control));
  }

  /** It is asked once all that can queue has reached the demand. What is queued later is not waited for. */
  hasReached({ number, awaitsFloods }: Demand): boolean {
    if (!awaitsFloods) return true;
    if (this.#awaited.demand !== number) {
      this.#awaited = { demand: number };
      this.pump();
    }
    const { batch } = this.#awaited;
    const isOwed = ({ profile, first }: Queue): boolean => first <= (batch ?? 0) && !this.#drains.get(profile)?.isStuck;
    return batch !== undefined && !this.#queues.some(isOwed);
  }

  async #look(client: Client): Promise<number> {
    const awaited = this.#awaited;
    this.#queues = await queuesOf(client);
    this.#lookAgainAt = this.runtime.clock.now() + LOOK_MS;
    awaited.batch ??= this.#queues.reduce((newest, { last }) => Math.max(newest, last), 0);
    for (const [profile, drain] of this.#drains) if (drain.isEmpty) this.#drains.delete(profile);
    const unserved = this.#queues.filter(({ profile }) => !this.#drains.has(profile));
    const [large, small] = split(unserved, ({ isLarge }) => isLarge);
    for (const { profile } of large) this.#add([profile]);
    while (small.length > 0) this.#add(small.splice(0, PROFILES_PER_DRAIN).map(({ profile }) => profile));
    return 0;
  }

  #add(profiles: readonly number[]): void {
    const drain = new Drain(this.runtime, profiles, (some) => this.#add(some));
    for (const profile of profiles) this.#drains.set(profile, drain);
    this.runtime.scheduler.add(drain);
  }
}
