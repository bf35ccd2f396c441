// An edit waits until nobody is computing its profile. So that deleting or correcting a runaway query takes effect at
// once, work that an edit has made pointless is cancelled.
import type { Client } from '../database/database.js';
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
const CANCEL = `
  SELECT pg_cancel_backend($1)
  WHERE $3 OR NOT EXISTS (SELECT FROM argus.profiles p JOIN argus_private.runs r USING (id, version) WHERE id = ANY ($2) AND p.enabled)`;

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
      const cancelling = control.query(CANCEL, [slow.backendOf(work.client), work.ids, work.isRetry]);
      work.cancelling = cancelling;
      this.runtime.spawn(() => cancelling);
    }
  }
}
