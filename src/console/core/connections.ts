import pg from 'pg';
import { type Client, clientConfig, ignore, transaction } from '../../database/database.js';
import { WatchedClient } from '../../database/watched-client.js';

const MAX_CONNECTIONS = 4;

/**
 * Row security makes the planner expect few rows, so it would fetch all of a profile's alerts by bitmap and sort them
 * to find the newest.
 */
const READING = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL DateStyle = ISO; SET LOCAL statement_timeout = '20s';
  SET LOCAL lock_timeout = '2s';
  SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;
  SET LOCAL work_mem = '32MB'`;

/** Sessions keep the role's own settings, which give the names and times in a profile their meaning. */
export class Connections {
  readonly #pool: pg.Pool;

  constructor(readonly databaseUrl: string) {
    this.#pool = new pg.Pool({ ...clientConfig(databaseUrl, 'console'), max: MAX_CONNECTIONS, Client: WatchedClient });
    this.#pool.on('error', ignore);
  }

  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect();
    try {
      return await work(client);
    } finally {
      client.release();
    }
  }

  read<T>(work: (client: Client) => Promise<T>): Promise<T> {
    return this.use((client) => transaction(client, () => work(client), READING));
  }

  end(): Promise<void> {
    return this.#pool.end();
  }
}
