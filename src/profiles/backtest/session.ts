// The user's connection, lent to a backtest. Each piece of work gets a read-only transaction of its own,
// so no setting outlives it, and no lock is held while the caller handles an event.
import type pg from 'pg';
import type { CatalogClient } from '../../catalog/catalog.js';
import { type Client, ignore, setLocal, transaction } from '../../database/database.js';
import { cancelStatement } from '../core/cancel.js';

const SETTINGS = [
  'jit = off',
  "work_mem = '64MB'",
  'standard_conforming_strings = on',
  'extra_float_digits = 3',
  'quote_all_identifiers = off',
];

type Statement = string | pg.QueryConfig;

export class Session {
  constructor(
    readonly client: Client,
    readonly signal?: AbortSignal,
  ) {}

  async cancellable<T>(work: () => Promise<T>): Promise<T> {
    const { client, signal } = this;
    signal?.throwIfAborted();
    let cancelled: Promise<unknown> | undefined;
    const abort = (): void => void (cancelled = cancelStatement(client));
    signal?.addEventListener('abort', abort);
    try {
      return await work();
    } finally {
      signal?.removeEventListener('abort', abort);
      // The request may have caught the transaction's own ROLLBACK.
      if (cancelled) await cancelled.then(() => client.query('ROLLBACK')).catch(ignore);
      signal?.throwIfAborted();
    }
  }

  /** Runs statements that must see one snapshot. */
  read<T>(settings: readonly string[], work: (client: Client) => Promise<T>): Promise<T> {
    const { client, signal } = this;
    const query = async (statement: Statement, values?: unknown[]): Promise<pg.QueryResult> => {
      signal?.throwIfAborted();
      return client.query(statement, values);
    };
    return this.cancellable(() =>
      transaction(
        client,
        () => work({ query } as Client),
        `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${setLocal([...SETTINGS, ...settings])}`,
        'ROLLBACK',
      ),
    );
  }

  reader(settings: readonly string[] = []): Client {
    return {
      query: (statement: Statement, values?: unknown[]) =>
        this.read(settings, (client) => client.query(statement, values)),
    } as Client;
  }

  /**
   * Stands in for the engine's connection when the compiler asks for facts. Each question has a transaction already.
   */
  forCompiler(): CatalogClient {
    const reader = this.reader(['search_path = pg_catalog, pg_temp', 'DateStyle = ISO', 'IntervalStyle = postgres']);
    const query = (statement: Statement, values?: unknown[]): Promise<unknown> =>
      typeof statement === 'string' && /^(BEGIN|COMMIT|ROLLBACK)\b/.test(statement)
        ? Promise.resolve()
        : reader.query(statement, values);
    return { query, assumesCapture: true } as CatalogClient;
  }
}
