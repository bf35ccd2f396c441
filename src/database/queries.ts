// The engine's fixed queries are built with Kysely, so that their rows are typed by `schema.ts`.
// SQL that the compilers generate, and transaction control, go to the client as text.
import { type Expression, Kysely, PostgresDialect, type RawBuilder, sql } from 'kysely';
import pg from 'pg';
import { remember } from '../../common/collections.js';
import type { Client } from './database.js';
import type { Functions, Tables } from './schema.js';
import type { SystemTables } from './system-schema.js';

export type Schema = Tables & SystemTables;

/** Ids, steps and counts all fit in a number. A digest does not, and must be selected as text. */
function parseBigint(text: string): number {
  if (!Number.isSafeInteger(Number(text))) throw new Error(`the bigint ${text} is too large for a number`);
  return Number(text);
}

const BIGINT_ARRAY = 1016;
const parseArray = pg.types.getTypeParser(BIGINT_ARRAY as number) as (text: string) => string[];
const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(pg.types.builtins.INT8, parseBigint);
TYPES.setTypeParser(BIGINT_ARRAY, (text: string) => parseArray(text).map(parseBigint));

/** A statement's name, by its text. */
const names = new Map<string, string>();
const nameOf = (text: string): string => remember(names, text, () => `query ${names.size}`);

function builderOn(client: Client, isPrepared: boolean): Kysely<Schema> {
  const query = (text: string, values: unknown[]): Promise<pg.QueryResult> =>
    client.query({ name: isPrepared ? nameOf(text) : undefined, text, values, types: TYPES });
  const lent = { query, release: () => undefined } as unknown as pg.PoolClient;
  const pool = { connect: () => Promise.resolve(lent), end: () => Promise.resolve() };
  return new Kysely({ dialect: new PostgresDialect({ pool }) });
}

const builders = { plain: new WeakMap<Client, Kysely<Schema>>(), prepared: new WeakMap<Client, Kysely<Schema>>() };

/** Builds queries that run on a client, and so in whatever transaction it has open. */
export function queries(client: Client): Kysely<Schema> {
  return remember(builders.plain, client, () => builderOn(client, false));
}

/** As `queries`, for those that run many times a second. Each text is prepared once on a connection, and kept. */
export function prepared(client: Client): Kysely<Schema> {
  return remember(builders.prepared, client, () => builderOn(client, true));
}

/** Called many times a second, so they are prepared. */
const FREQUENT: readonly (keyof Functions)[] = ['advance', 'drift'];

/** Calls a function of the schema `argus_private`. */
export async function call<Name extends keyof Functions>(
  client: Client,
  name: Name,
  ...values: Parameters<Functions[Name]>
): Promise<ReturnType<Functions[Name]>> {
  const text = `SELECT argus_private.${name}(${values.map((_, i) => `$${i + 1}`).join(', ')}) AS result`;
  const query = { name: FREQUENT.includes(name) ? name : undefined, text, values, types: TYPES };
  return (await client.query<{ result: ReturnType<Functions[Name]> }>(query)).rows[0].result;
}

/** One parameter however long the list, where IN would take one for each element. */
export function anyOf<T>(values: readonly T[]): RawBuilder<T> {
  return sql<T>`ANY (${values})`;
}

export function allOf<T>(values: readonly T[]): RawBuilder<T> {
  return sql<T>`ALL (${values})`;
}

/** The length of an interval, or the time since 1970, in milliseconds. */
export function milliseconds<T>(value: Expression<T>): RawBuilder<number | Extract<T, null>> {
  return sql`CAST(extract(epoch FROM ${value}) * 1000 AS float8)`;
}
