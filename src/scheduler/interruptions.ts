// An edit waits until nobody is computing its profile. So that deleting or correcting a runaway query takes effect at
// once, work that an edit has made pointless is cancelled.
import { sql } from 'kysely';
import type { Client } from '../database/database.js';
import { anyOf, queries } from '../database/queries.js';
import type { Runtime, Service } from './runtime.js';

interface Work {
  readonly client: Client;
  readonly ids: readonly number[];
  readonly isRetry: boolean;
  checkedAt: number;
  cancelling?: Promise<unknown>;
}

const CHECK_MS = 200;

/**
 * Nobody waits for a retry, so it gives way to any edit. Other work goes on while one of its profiles still needs it.
 */
function cancel(control: Client, backend: number | undefined, { ids, isRetry }: Work): Promise<unknown> {
  const db = queries(control);
  const needed = db
    .selectFrom('argus.profiles as p')
    .innerJoin('argus_private.runs as r', (join) =>
      join.onRef('r.id', '=', 'p.id').onRef('r.version', '=', 'p.version'),
    )
    .select('p.id')
    .where('p.id', '=', anyOf(ids))
    .where('p.enabled', '=', true);
  return db
    .selectNoFrom(sql`pg_cancel_backend(${backend})`.as('isCancelled'))
    .$if(!isRetry, (query) => query.where((eb) => eb.not(eb.exists(needed))))
    .execute();
}

export class Interruptions implements Service {
  readonly #works = new Set<Work>();

  constructor(readonly runtime: Runtime) {}

  /** `client` is one of the slow pool. */
  async allow<T>(client: Client, ids: readonly number[], isRetry: boolean, run: () => Promise<T>): Promise<T> {
    const work: Work = { client, ids, isRetry, checkedAt: this.runtime.clock.now() };
    this.#works.add(work);
    try {
      return await run();
    } finally {
      this.#works.delete(work);
      // A cancel on its way must not hit whatever the connection does next.
      await work.cancelling;
    }
  }

  pump(): void {
    const { control, slow, timeline } = this.runtime.resources;
    if (this.#works.size === 0 || timeline.revisions.length === 0) return;
    const revised = this.runtime.revised();
    for (const work of this.#works) {
      if (this.runtime.clock.now() - work.checkedAt < CHECK_MS || !work.ids.some((id) => revised.has(id))) continue;
      work.checkedAt = this.runtime.clock.now();
      const cancelling = cancel(control, slow.backendOf(work.client), work);
      work.cancelling = cancelling;
      this.runtime.spawn(() => cancelling);
    }
  }
}
