import { EventEmitter, once } from 'node:events';
import { ignore } from '../../database/database.js';
import { Listener } from '../../database/listener.js';

/** Triage, lag and states send no notification, so a page looks again after this long anyway. */
const QUIET_MS = 5000;

/** Counts the engine's notifications of new alerts, for pages to wait on. */
export class Changes {
  #count = 0;
  readonly #listener: Listener;
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(databaseUrl: string) {
    const ring = (): void => void this.#events.emit('change', ++this.#count);
    this.#listener = new Listener(databaseUrl, 'console listener', { channels: { argus_alerts: ring } });
  }

  /** The count, once it is no longer `seen` or a while has passed. */
  async after(seen: number): Promise<number> {
    this.#listener.start();
    if (this.#count === seen)
      await once(this.#events, 'change', { signal: AbortSignal.timeout(QUIET_MS) }).catch(ignore);
    return this.#count;
  }

  end(): Promise<void> {
    return this.#listener.close();
  }
}
