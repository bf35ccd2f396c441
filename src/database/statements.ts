import type pg from 'pg';
import type { Client } from './database.js';
import { CANCELLED, diagnose } from './failures.js';

/** A statement was cancelled for taking longer than it was expected to. */
export class Overrun extends Error {
  constructor(override readonly cause: pg.DatabaseError) {
    super('a statement took too long');
  }
}

/** The statements of one open transaction, which share one time limit. */
export class Statements {
  readonly #deadline: number;

  /** A single statement that takes over `patienceMs` throws `Overrun`. */
  constructor(
    readonly client: Client,
    timeLimit: number,
    readonly patienceMs = Infinity,
  ) {
    this.#deadline = Date.now() + timeLimit;
  }

  withPatience(patienceMs: number): Statements {
    return new Statements(this.client, this.#deadline - Date.now(), patienceMs);
  }

  async #send<Row extends unknown[]>(sql: string, begin = ''): Promise<pg.QueryArrayResult<Row>[]> {
    const sentAt = Date.now();
    const left = this.#deadline - sentAt;
    const limit = `SET LOCAL statement_timeout = ${Math.max(1, Math.ceil(Math.min(left, this.patienceMs)))}`;
    // With no time left, PostgreSQL is made to run into its limit, so that the error is the usual one.
    const text = `${begin} ${limit}; ${left < 0 ? 'SELECT pg_sleep(1);' : ''} ${sql}`;
    try {
      return (await this.client.query({ text, rowMode: 'array' })) as unknown as pg.QueryArrayResult<Row>[];
    } catch (error) {
      const isOverdue = this.patienceMs < left && Date.now() - sentAt >= this.patienceMs;
      throw isOverdue && (error as pg.DatabaseError).code === CANCELLED
        ? new Overrun(error as pg.DatabaseError)
        : error;
    }
  }

  /** Returns the rows of the last statement that has columns, each as an array. `begin` opens the transaction. */
  async run<Row extends unknown[]>(sql: string, begin?: string): Promise<Row[]> {
    return (await this.#send<Row>(sql, begin)).findLast(({ fields }) => fields.length > 0)?.rows ?? [];
  }

  /** Returns how many rows a statement wrote. */
  async count(sql: string): Promise<number> {
    return (await this.#send(sql)).at(-1)?.rowCount ?? 0;
  }

  /** As `run`, but an error that the SQL itself raises is returned. The transaction outlasts that, and an `Overrun`. */
  async attempt<Row extends unknown[]>(sql: string): Promise<Row[] | pg.DatabaseError> {
    try {
      return await this.run<Row>(`SAVEPOINT attempt; ${sql}; RELEASE attempt`);
    } catch (error) {
      if (!(error instanceof Overrun) && diagnose(error).kind !== 'query') throw error;
      await this.client.query('ROLLBACK TO attempt; RELEASE attempt');
      if (error instanceof Overrun) throw error;
      return error as pg.DatabaseError;
    }
  }
}
