import type pg from 'pg';
import type { Client } from './database.js';
import { diagnose } from './failures.js';

/** The statements of one open transaction, which share one time limit. */
export class Statements {
  constructor(
    readonly client: Client,
    readonly deadline: number,
  ) {}

  async #send<Row extends unknown[]>(sql: string, begin = ''): Promise<pg.QueryArrayResult<Row>[]> {
    // With no time left, PostgreSQL is made to run into its limit, so that the error is the usual one.
    const limit = `SET LOCAL statement_timeout = ${Math.max(1, Math.ceil(this.deadline - Date.now()))}`;
    const text = `${begin} ${limit}; ${Date.now() > this.deadline ? 'SELECT pg_sleep(1);' : ''} ${sql}`;
    return (await this.client.query({ text, rowMode: 'array' })) as unknown as pg.QueryArrayResult<Row>[];
  }

  /** Returns the rows of the last statement that has columns, each as an array. `begin` opens the transaction. */
  async run<Row extends unknown[]>(sql: string, begin?: string): Promise<Row[]> {
    return (await this.#send<Row>(sql, begin)).findLast(({ fields }) => fields.length > 0)?.rows ?? [];
  }

  /** Returns how many rows a statement wrote. */
  async count(sql: string): Promise<number> {
    return (await this.#send(sql)).at(-1)?.rowCount ?? 0;
  }

  /** As `run`, but an error that the SQL itself raises is returned, and the transaction goes on. */
  async attempt<Row extends unknown[]>(sql: string): Promise<Row[] | pg.DatabaseError> {
    try {
      return await this.run<Row>(`SAVEPOINT attempt; ${sql}; RELEASE attempt`);
    } catch (error) {
      const failure = diagnose(error);
      if (failure.kind !== 'query') throw error;
      await this.client.query('ROLLBACK TO attempt; RELEASE attempt');
      return failure.error;
    }
  }
}
