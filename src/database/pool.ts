import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { type Client, clientConfig, ignore, SESSION, valueOf } from './database.js';
import { LostTrack } from './failures.js';
import { WatchedClient } from './watched-client.js';

/**
 * A worker holds locks on users' tables, and must let go of them even if its engine hangs or dies
 * and no other takes over. Some platforms cannot check for a lost client during a query.
 */
const WORKER_SESSION = `
  SET idle_in_transaction_session_timeout = '10s';
  DO $$ BEGIN SET client_connection_check_interval = '1s'; EXCEPTION WHEN invalid_parameter_value THEN NULL; END $$`;

const TOO_MANY_CONNECTIONS = '53300';
const CONNECT_RETRY_MS = 100;

/** Connections that are each set up before their first use. */
export class Pool {
  /** The backends that are in use now. */
  readonly working = new Set<number>();
  readonly #lent = new Set<pg.PoolClient>();
  /** Lent, idle, or still being opened. */
  readonly #clients = new Set<WatchedClient>();
  readonly #pool: pg.Pool;
  readonly #pids = new WeakMap<Client, number>();

  constructor(
    databaseUrl: string,
    role: string,
    limits: Pick<pg.PoolConfig, 'max' | 'idleTimeoutMillis'>,
    readonly prepare: (client: Client) => Promise<void>,
  ) {
    const clients = this.#clients;
    class PooledClient extends WatchedClient {
      constructor(config?: pg.ClientConfig) {
        super(config);
        clients.add(this.on('end', () => clients.delete(this)));
      }
    }
    const config = { ...clientConfig(databaseUrl, role), connectionTimeoutMillis: 0, ...limits };
    this.#pool = new pg.Pool({ ...config, Client: PooledClient }).on('error', ignore);
  }

  /** If the server has no more connections to give, the work waits for one of those that the pool has. */
  async #connect(): Promise<pg.PoolClient> {
    for (;;) {
      try {
        return await this.#pool.connect();
      } catch (error) {
        if ((error as pg.DatabaseError).code !== TOO_MANY_CONNECTIONS || this.#lent.size + this.#pool.idleCount === 0)
          throw error;
        await sleep(CONNECT_RETRY_MS);
      }
    }
  }

  /** For single statements, each of which runs on whichever connection is free. */
  readonly anyConnection = {
    query: (text: string, values?: unknown[]) => this.useOrLoseTrack((client) => client.query(text, values)),
  } as Client;

  /**
   * As `use`, for callers that cannot look at the connection after a failure. They would find another that answers,
   * and take the loss of this one for a fault in Argus.
   */
  async useOrLoseTrack<T>(work: (client: Client) => Promise<T>): Promise<T> {
    let isAnswering = false;
    try {
      return await this.use((client) =>
        work(client).catch(async (error: unknown) => {
          isAnswering = await client.query('SELECT').then(Boolean, () => false);
          throw error;
        }),
      );
    } catch (error) {
      if (isAnswering || (error as pg.DatabaseError).code === TOO_MANY_CONNECTIONS) throw error;
      throw new LostTrack((error as Error).message);
    }
  }

  backendOf(client: Client): number | undefined {
    return this.#pids.get(client);
  }

  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    this.#lent.add(client);
    let pid = this.#pids.get(client) ?? 0;
    try {
      if (!pid) {
        await client.query(`${SESSION}; ${WORKER_SESSION}`);
        await this.prepare(client);
        pid = await valueOf<number>(client, 'SELECT pg_backend_pid()');
        this.#pids.set(client, pid);
      }
      this.working.add(pid);
      return await work(client);
    } finally {
      this.working.delete(pid);
      this.#lent.delete(client);
      client.release(!pid);
    }
  }

  /** Closes every connection, and fails the queries in progress, without waiting for the server. */
  disconnect(): void {
    for (const client of this.#clients) client.drop(new Error('the engine has closed this connection'));
  }

  async end(): Promise<void> {
    await this.#pool.end();
  }
}
