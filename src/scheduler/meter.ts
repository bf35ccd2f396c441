// The cost of the profiles that are rerun. Each is claimed while it runs, and the engine pumps whenever
// a task ends, so the time between two pumps belongs to those that were claimed at the first.
import { remember } from '../../common/collections.js';
import { Cost } from './cost.js';
import type { Runtime } from './runtime.js';

const WRITE_MS = 1000;

const STORE = `
  WITH forgotten AS (DELETE FROM argus_private.costs WHERE profile <> ALL ($1))
  INSERT INTO argus_private.costs SELECT *, now() FROM unnest($1::bigint[], $2::float8[])
  ON CONFLICT (profile) DO UPDATE SET spent = excluded.spent, spent_at = excluded.spent_at`;

export class Meter {
  isWriting = false;
  readonly #costs = new Map<number, Cost>();
  #running: number[] = [];
  #sampledAt = 0;
  #written = { step: 0, at: -Infinity };

  constructor(readonly runtime: Runtime) {}

  #isOutside(id: number): boolean {
    const entry = this.runtime.roster.get(id);
    return entry?.state === 'active' && entry.lane === null;
  }

  sample(): void {
    const {
      roster,
      resources: { timeline },
    } = this.runtime;
    const now = performance.now();
    for (const id of this.#running) remember(this.#costs, id, () => new Cost()).add(now - this.#sampledAt);
    // With no new step the engine is idle, whatever its timers run, and must write nothing.
    const isDue =
      this.#running.length > 0 && timeline.horizon.step > this.#written.step && now - this.#written.at >= WRITE_MS;
    if (isDue && !this.isWriting) this.#write();
    this.#sampledAt = now;
    // The other workers start their tasks later in this pump.
    queueMicrotask(() => (this.#running = [...roster.busy].filter((id) => this.#isOutside(id))));
  }

  #write(): void {
    const { timeline, slow, log } = this.runtime.resources;
    for (const id of this.#costs.keys()) if (!this.#isOutside(id)) this.#costs.delete(id);
    const values = [[...this.#costs.keys()], [...this.#costs.values()].map(({ milliseconds }) => milliseconds)];
    [this.isWriting, this.#written] = [true, { step: timeline.horizon.step, at: performance.now() }];
    this.runtime.spawn(async () => {
      await slow
        .use((client) => client.query(STORE, values))
        .catch((error: unknown) => log.debug({ err: error }, 'costs could not be stored'));
      this.isWriting = false;
    });
  }
}
