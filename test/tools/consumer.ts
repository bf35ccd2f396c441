import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { eventually } from './wait.js';

const [SHORTEST_PAUSE, LONGEST_PAUSE] = [10, 500];

/** Follows `argus.alert_events` as the documentation says to, by polling `seq > last`, through any outage. */
export class Consumer {
  readonly #pool: pg.Pool;
  readonly #seen = new Set<string>();
  #last = '0';
  #following: Promise<void>;
  #stopping = false;

  constructor(url: string) {
    this.#pool = new pg.Pool({ connectionString: url, max: 1 }).on('error', () => undefined);
    this.#following = this.#follow();
  }

  /** Compares what it saw with the table. No event may be added meanwhile. */
  async discrepancies() {
    await eventually(() => this.#poll());
    const stored = new Set((await this.#eventsAfter('0')).map(({ event }) => event));
    const absent = (from: Set<string>, events: Set<string>) => [...events].filter((event) => !from.has(event)).length;
    return { missed: absent(this.#seen, stored), vanished: absent(stored, this.#seen) };
  }

  async stop() {
    this.#stopping = true;
    await this.#following;
    await this.#pool.end();
  }

  async #follow() {
    for (let pause = SHORTEST_PAUSE; !this.#stopping;) {
      const before = this.#last;
      await this.#poll().catch(() => undefined);
      pause = this.#last === before ? Math.min(2 * pause, LONGEST_PAUSE) : SHORTEST_PAUSE;
      await sleep(pause);
    }
  }

  async #poll() {
    for (const { seq, event } of await this.#eventsAfter(this.#last)) {
      this.#seen.add(event);
      this.#last = seq;
    }
  }

  async #eventsAfter(seq: string) {
    const query = `SELECT seq, concat_ws(' ', seq, alert_id, kind, data) AS event FROM argus.alert_events WHERE seq > $1
      ORDER BY seq`;
    return (await this.#pool.query<{ seq: string; event: string }>(query, [seq])).rows;
  }
}
