// What delivery needs while there are destinations: a courier for each, connections that nothing else waits for,
// and a listener.
import { SESSION, valueOf } from '../../database/database.js';
import { enlist } from '../../database/leadership.js';
import { Listener } from '../../database/listener.js';
import { Pool } from '../../database/pool.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { Bell } from '../core/bell.js';
import { Courier } from './courier.js';

const CONNECTIONS = 4;
/** In case a notification is lost. */
const LONGEST_REST_MS = 10_000;
/** How long a stopping engine goes on with what is due. No other engine can lead meanwhile. */
const FINISH_MS = 3000;

export class Depot {
  readonly #couriers = new Map<string, { courier: Courier; served: Promise<unknown> }>();
  readonly #bell = new Bell();
  readonly #pool: Pool;

  /** `leader` is the backend that holds the leader's lock. */
  constructor(
    readonly runtime: Runtime,
    leader: number,
  ) {
    this.#pool = new Pool(
      runtime.resources.databaseUrl,
      'delivery',
      { max: CONNECTIONS, idleTimeoutMillis: 60_000 },
      (client) => enlist(client, leader),
    );
  }

  /** Until there are no destinations, or the runtime ends. */
  async run(): Promise<void> {
    const {
      ended,
      resources: { databaseUrl, log },
    } = this.runtime;
    const listener = new Listener(databaseUrl, 'delivery listener', {
      channels: { argus_alerts: () => this.#ringCouriers(), argus_delivery: this.#bell.ring },
      setup: SESSION,
      onLoss: (err) => log.warn({ err }, 'the delivery listener lost its connection, and will open another'),
    });
    ended.addEventListener('abort', this.#bell.ring);
    try {
      listener.start();
      while ((await this.#hire()) && !ended.aborted) await this.#bell.rest(LONGEST_REST_MS);
    } finally {
      ended.removeEventListener('abort', this.#bell.ring);
      await this.#dismiss();
      await Promise.all([listener.close(), this.#pool.end()]);
    }
  }

  #ringCouriers(): void {
    for (const { courier } of this.#couriers.values()) courier.bell.ring();
  }

  /** Returns whether there is any destination. */
  async #hire(): Promise<boolean> {
    if (this.runtime.failure !== undefined) return false;
    const names = await this.#pool.use((client) =>
      valueOf<string[]>(client, 'SELECT ARRAY(SELECT name FROM argus.destinations WHERE enabled)'),
    );
    for (const name of names.filter((each) => !this.#couriers.has(each))) {
      const courier = new Courier(name, this.#pool, this.runtime.resources.log);
      // Its destination may be enabled again just as it leaves, so the list is then read once more.
      const served = courier
        .serve()
        .then(() => this.#couriers.delete(name))
        .then(this.#bell.ring);
      this.#couriers.set(name, { courier, served });
    }
    this.#ringCouriers();
    return names.length > 0;
  }

  async #dismiss(): Promise<void> {
    const hired = [...this.#couriers.values()];
    const overdue = setTimeout(
      () => {
        for (const { courier } of hired) courier.stop();
        this.#pool.disconnect();
      },
      this.runtime.failure === undefined ? FINISH_MS : 0,
    );
    for (const { courier } of hired) courier.finish();
    await Promise.all(hired.map(({ served }) => served));
    clearTimeout(overdue);
  }
}
