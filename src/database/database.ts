import type pg from 'pg';
import { literal } from '../../common/text.js';
import { WatchedClient } from './watched-client.js';

export type Client = Pick<pg.ClientBase, 'query'>;

/** The settings that give a profile's text its meaning, as they were for the connection that registered it. */
export interface Context {
  readonly TimeZone: string;
  readonly DateStyle: string;
  readonly IntervalStyle: string;
}

export const LOCK_TIMEOUT = '2s';
/** In milliseconds, the most that PostgreSQL accepts. */
export const LONGEST_TIMEOUT = 2 ** 31 - 1;

/** Every setting by which a role or a database can end our statements or sessions, with the value that lifts it. */
const NO_LIMITS = {
  statement_timeout: '0',
  lock_timeout: '0',
  transaction_timeout: '0',
  idle_in_transaction_session_timeout: '0',
  idle_session_timeout: '0',
  exit_on_error: 'off',
};

/** SQL that lifts those limits, passing over any that this version of PostgreSQL does not have. */
export function liftLimits(scope: 'session' | 'transaction'): string {
  const rows = Object.entries(NO_LIMITS).map(([name, value]) => `('${name}', '${value}')`);
  return `SELECT pg_catalog.set_config(name, value, ${scope === 'transaction'})
    FROM (VALUES ${rows.join(', ')}) AS limits (name, value) WHERE pg_catalog.current_setting(name, true) IS NOT NULL`;
}

/** Set by statement and not at start-up, where a pooler would refuse them. */
export const SESSION = `
  ${liftLimits('session')}; SET lock_timeout = '${LOCK_TIMEOUT}';
  SET search_path = pg_catalog, pg_temp; SET standard_conforming_strings = on; SET quote_all_identifiers = off;
  SET extra_float_digits = 3; SET DateStyle = ISO; SET IntervalStyle = postgres; SET client_min_messages = error;
  SET check_function_bodies = off; SET array_nulls = on; SET transform_null_equals = off;
  SET jit = off; SET work_mem = '64MB'; SET max_parallel_workers_per_gather = 0; SET synchronous_commit = off;
  SET default_transaction_isolation = 'read committed'`;

/** Generated SQL spells out its own plan as nested index searches. These keep the planner from undoing that. */
const UNWANTED_PLANS = ['seqscan', 'bitmapscan', 'hashjoin', 'mergejoin', 'sort', 'memoize'];
export const FIXED_PLANS = UNWANTED_PLANS.map((method) => `enable_${method} = off`);

export function contextSettings({ TimeZone, DateStyle, IntervalStyle }: Context): string[] {
  return Object.entries({ TimeZone, DateStyle, IntervalStyle }).map(([name, value]) => `${name} = ${literal(value)}`);
}

export function setLocal(settings: readonly string[]): string {
  return settings.map((setting) => `SET LOCAL ${setting};`).join(' ');
}

export function timestampSql(milliseconds: number): string {
  return `CAST('${new Date(milliseconds).toISOString()}' AS timestamptz)`;
}

export function idsSql(ids: Iterable<number>): string {
  return `CAST('{${[...ids].join(',')}}' AS bigint[])`;
}

export function clientConfig(databaseUrl: string, role: string): pg.ClientConfig {
  return {
    connectionString: databaseUrl,
    application_name: `argus ${role}`,
    keepAlive: true,
    keepAliveInitialDelayMillis: 5000,
    connectionTimeoutMillis: 15_000,
  };
}

/** A lost connection is reported by the query that it breaks. */
export const ignore = (): void => undefined;

/** A connection that keeps its role's own settings, and so also works through a pooler in transaction mode. */
export function openClient(databaseUrl: string, role: string): Promise<pg.Client> {
  return new WatchedClient(clientConfig(databaseUrl, role)).connect();
}

/** Works on a connection from `openClient`. */
export async function withClient<T>(
  databaseUrl: string,
  role: string,
  work: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = await openClient(databaseUrl, role);
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

/** Works on a connection with the engine's settings. */
export function withConnection<T>(databaseUrl: string, role: string, work: (client: Client) => Promise<T>): Promise<T> {
  return withClient(databaseUrl, role, async (client) => {
    await client.query(SESSION);
    return work(client);
  });
}

export async function rowsOf<Row>(client: Client, text: string, values?: unknown[]): Promise<Row[]> {
  return (await client.query(text, values)).rows as Row[];
}

export async function valueOf<T>(client: Client, text: string, values?: unknown[]): Promise<T> {
  const { rows } = await client.query<[T]>({ text, values, rowMode: 'array' });
  return rows[0]?.[0];
}

/** `begin` may hold further statements, which then share its round trip. */
export async function transaction<T>(
  client: Client,
  work: () => Promise<T>,
  begin = 'BEGIN',
  end = 'COMMIT',
): Promise<T> {
  try {
    await client.query(begin);
    const result = await work();
    await client.query(end);
    return result;
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}

/** A connection that several tasks may use for single statements, which then run in the order asked. */
export function shared(client: Client): Client {
  let last: Promise<unknown> = Promise.resolve();
  const query = (statement: string, values?: unknown[]): Promise<pg.QueryResult> => {
    const result = last.then(() => client.query(statement, values));
    last = result.catch(ignore);
    return result;
  };
  return { query } as Client;
}
