import pg from 'pg';

/**
 * With the hash of a table's name, the advisory lock by which loads take turns.
 * A table lock would hold up other writers or vacuum.
 */
const LOAD_LOCK = 1095911300;
const COLUMNS = ['idx', 'type', 'token', 'value'];
const INVALID_NAME = '22023';

export interface TokenTable {
  /** Quoted, and followed by its columns, as COPY takes it. */
  readonly target: string;
  readonly lastIdx: bigint;
}

async function parseName(client: pg.Client, name: string): Promise<string[]> {
  try {
    return (await client.query<{ parts: string[] }>('SELECT pg_catalog.parse_ident($1) AS parts', [name])).rows[0]
      .parts;
  } catch (error) {
    if (!(error instanceof pg.DatabaseError && error.code === INVALID_NAME)) throw error;
    throw new Error(
      `${JSON.stringify(name)} is not a table name. Write it as in SQL: tokens, docs.tokens or "My Tokens".`,
      { cause: error },
    );
  }
}

/**
 * Waits for other loads of the table, and creates it if it is missing.
 * The turn lasts until the client's transaction ends.
 */
export async function claimTable(client: pg.Client, name: string): Promise<TokenTable> {
  const parts = await parseName(client, name);
  const table = parts.map(pg.escapeIdentifier).join('.');
  await client.query('SELECT pg_catalog.pg_advisory_xact_lock($1, pg_catalog.hashtext($2::name))', [
    LOAD_LOCK,
    parts.at(-1),
  ]);

  const { rows } = await client.query<{ attname: string }>(
    'SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = pg_catalog.to_regclass($1)',
    [table],
  );
  const missing = COLUMNS.find((column) => !rows.some(({ attname }) => attname === column));
  if (rows.length === 0)
    await client.query(
      `CREATE TABLE ${table} (idx bigint PRIMARY KEY, type text NOT NULL, token text NOT NULL, value text NOT NULL)`,
    );
  else if (missing)
    throw new Error(
      `${table} is not a token table: it has no column "${missing}". Name a new table, ` +
        `or one with the columns ${COLUMNS.join(', ')}.`,
    );

  const last = await client.query<{ idx: string }>(`SELECT coalesce(max(idx), 0)::text AS idx FROM ${table}`);
  return { target: `${table} (${COLUMNS.join(', ')})`, lastIdx: BigInt(last.rows[0].idx) };
}
