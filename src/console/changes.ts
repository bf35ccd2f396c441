import { EventEmitter, once } from 'node:events';
import pg from 'pg';
import { clientConfig, ignore } from '../engine/connection/database.js';

/** Triage, lag and states send no notification, so a page looks again after this long anyway. */
const QUIET_MS = 5000;

/** Counts the engine's notifications of new alerts, for pages to wait on. */
export class Changes {
  #count = 0;
  #hasEnded = false;
  #listener: pg.Client | undefined;
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(readonly databaseUrl: string) {}

  /** A connection that is lost is made again by the next page to wait. */
  #listen(): void {
    const client = (this.#listener = new pg.Client(clientConfig(this.databaseUrl, 'console')));
    const drop = (): void => {
      if (this.#listener === client) this.#listener = undefined;
      client.end().catch(ignore);
    };
    const ring = (): void => void this.#events.emit('change', ++this.#count);
    client.on('error', drop).on('notification', ring);
    // Whatever came before it was listening is made up for by ringing once.
    client
      .connect()
      .then(() => client.query('LISTEN argus_alerts'))
      .then(ring, drop);
  }

  /** The count, once it is no longer `seen` or a while has passed. */
  async after(seen: number): Promise<number> {
    if (!this.#listener && !this.#hasEnded) this.#listen();
    if (this.#count === seen)
      await once(this.#events, 'change', { signal: AbortSignal.timeout(QUIET_MS) }).catch(ignore);
    return this.#count;
  }

  async end(): Promise<void> {
    this.#hasEnded = true;
    await this.#listener?.end();
  }
}
