// Delivery's place in the engine. With no destinations it costs one small query a second, and no connection.
import { valueOf } from '../database/database.js';
import { Chore } from '../scheduler/chore.js';
import type { Runtime, Service } from '../scheduler/runtime.js';
import { Depot } from './sending/depot.js';

const LOOK_MS = 1000;

export class Couriers implements Service {
  readonly #chore: Chore;

  constructor(readonly runtime: Runtime) {
    this.#chore = new Chore(runtime);
  }

  pump(): void {
    this.#chore.start(async () => {
      // No fault of delivery's may end the runtime, which would hold up alerts.
      await this.#deliver().catch((err: unknown) =>
        this.runtime.resources.log.warn({ err }, 'delivery was interrupted, and will start again'),
      );
      return LOOK_MS;
    });
  }

  async #deliver(): Promise<void> {
    const leader = await valueOf<number | undefined>(
      this.runtime.resources.control,
      'SELECT pg_backend_pid() FROM argus.destinations WHERE enabled LIMIT 1',
    );
    if (leader !== undefined) await new Depot(this.runtime, leader).run();
  }
}
