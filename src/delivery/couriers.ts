// Delivery's place in the engine. With no destinations it costs one small query a second, and no connection.
import { valueOf } from '../database/database.js';
import type { Runtime, Worker } from '../scheduler/runtime.js';
import { Depot } from './sending/depot.js';

const LOOK_MS = 1000;

export class Couriers implements Worker {
  #isBusy = false;
  #nextLook = 0;

  constructor(readonly runtime: Runtime) {}

  pump(): void {
    if (this.#isBusy || Date.now() < this.#nextLook) return;
    this.#isBusy = true;
    this.runtime.spawn(async () => {
      // No fault of delivery's may end the runtime, which would hold up alerts.
      await this.#deliver().catch((err: unknown) =>
        this.runtime.resources.log.warn({ err }, 'delivery was interrupted, and will start again'),
      );
      this.#nextLook = Date.now() + LOOK_MS;
      this.#isBusy = false;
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
