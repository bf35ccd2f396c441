// What each worker has cost in about the last hour. Older work counts for exponentially less.
import { availableParallelism } from 'node:os';
import { sql } from 'kysely';
import type { Client } from '../database/database.js';
import { anyOf, queries } from '../database/queries.js';
import { Chore } from './chore.js';
import type { Runtime } from './runtime.js';
import type { Worker } from './worker.js';

/** `argus_private.faded` goes on from a stored cost at the same rate. */
const FADE_MS = 3_600_000;
const STORE_MS = 1000;
const CORES = availableParallelism();

async function storeCosts(client: Client, costs: ReadonlyMap<string, number>): Promise<void> {
  const names = [...costs.keys()];
  await queries(client)
    .with('forgotten', (db) =>
      db.deleteFrom('argus_private.costs').where((eb) => eb.not(eb('worker', '=', anyOf(names)))),
    )
    .insertInto('argus_private.costs')
    .columns(['worker', 'spent', 'spent_at'])
    .expression(sql`SELECT *, now() FROM unnest(${names}::text[], ${[...costs.values()]}::float8[])`)
    .onConflict((conflict) =>
      conflict
        .column('worker')
        .doUpdateSet((eb) => ({ spent: eb.ref('excluded.spent'), spent_at: eb.ref('excluded.spent_at') })),
    )
    .execute();
}

export class Meter {
  readonly #costs = new WeakMap<Worker, { readonly milliseconds: number; readonly at: number }>();
  readonly #running = new Set<Worker>();
  readonly #storing: Chore;
  #chargedAt = 0;
  #hasNews = false;
  #storedStep = 0;

  constructor(readonly runtime: Runtime) {
    this.#storing = new Chore(runtime);
  }

  /** In milliseconds. */
  costOf(worker: Worker): number {
    const cost = this.#costs.get(worker);
    return cost ? cost.milliseconds * Math.exp((cost.at - this.runtime.clock.now()) / FADE_MS) : 0;
  }

  /** How many times slower work is than it would be alone, since there are more workers than cores. */
  get crowding(): number {
    return Math.max(1, this.#running.size / CORES);
  }

  #charge(): void {
    const now = this.runtime.clock.now();
    const share = (now - this.#chargedAt) / this.crowding;
    for (const worker of this.#running) this.#costs.set(worker, { milliseconds: this.costOf(worker) + share, at: now });
    this.#chargedAt = now;
  }

  async time(worker: Worker, work: () => Promise<void>): Promise<void> {
    this.#charge();
    this.#running.add(worker);
    try {
      await work();
    } finally {
      this.#charge();
      this.#running.delete(worker);
      // With no new step the engine is idle, whatever its timers run, and must write nothing.
      this.#hasNews ||= this.runtime.resources.timeline.horizon.step > this.#storedStep;
    }
  }

  /** Writes the costs down for `argus.profile_load`, if that is due. */
  store(workers: ReadonlySet<Worker>): void {
    const { timeline, slow, log } = this.runtime.resources;
    if (!this.#hasNews) return;
    this.#storing.start(async () => {
      [this.#hasNews, this.#storedStep] = [this.#running.size > 0, timeline.horizon.step];
      const costs = new Map([...workers].map((worker) => [`${worker.kind} ${worker.id}`, this.costOf(worker)]));
      await slow
        .use((client) => storeCosts(client, costs))
        .catch((error: unknown) => log.debug({ err: error }, 'costs could not be stored'));
      return STORE_MS;
    });
  }
}
