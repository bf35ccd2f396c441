// Watches the SQL that one transaction runs for some of a feed's members, while the others wait.
import type pg from 'pg';
import type { Client } from '../../../database/database.js';
import { CANCELLED, TooSlowToShare } from '../../../database/failures.js';
import { Statements } from '../../../database/statements.js';
import type { Patience } from '../../../scheduler/patience.js';
import type { Runtime } from '../../../scheduler/runtime.js';

/** Names the profiles that took the time of a statement that overran. It may try statements to find them. */
export type FindCulprits = (statements: Statements) => readonly number[] | Promise<readonly number[]>;

export class Fairness {
  #patienceMs: number;

  /** `rows` is how many the logs hold for the step. */
  constructor(
    readonly runtime: Runtime,
    readonly client: Client,
    readonly members: number,
    readonly patience: Patience,
    readonly rows: number,
  ) {
    this.#patienceMs = patience.forStep(rows, runtime.scheduler.crowding);
  }

  /** Has `send` run a statement. Throws `TooSlowToShare` if that overruns, unless nobody or everybody is to blame. */
  async run<T>(sql: string, send: (sql: string) => Promise<T>, findCulprits: FindCulprits): Promise<T> {
    const { client, patience, runtime } = this;
    const [patienceMs, timeLimit, sentAt] = [this.#patienceMs, runtime.settings.maxStepMs, Date.now()];
    if (patienceMs >= timeLimit) return send(sql);
    try {
      return await send(`SAVEPOINT fairness; SET LOCAL statement_timeout = ${patienceMs}; ${sql};
        SET LOCAL statement_timeout = ${timeLimit}; RELEASE fairness`);
    } catch (error) {
      if ((error as pg.DatabaseError).code !== CANCELLED || Date.now() - sentAt < patienceMs) throw error;
    }
    await client.query('ROLLBACK TO fairness');
    const culprits = await findCulprits(new Statements(client, timeLimit, patienceMs));
    if (culprits.length > 0 && culprits.length < this.members) {
      patience.noteCulprit();
      throw new TooSlowToShare(culprits);
    }
    await client.query('ROLLBACK TO fairness; RELEASE fairness');
    this.#patienceMs = Infinity;
    const started = runtime.clock.now();
    const result = await send(sql);
    patience.noteInnocent(this.rows, runtime.clock.now() - started);
    return result;
  }
}
