import { Database, useDatabase } from '../support/database.js';

export const TABLES = `
  CREATE TABLE t (id int PRIMARY KEY, k int, v int);
  CREATE TABLE u (id int PRIMARY KEY, k int, v int);`;

/** The profile of tests that are about something other than SQL. */
export const LARGE = 'SELECT id, v FROM t WHERE v > 10';

export const TOTALS = 'SELECT k, sum(v) AS total FROM t GROUP BY k HAVING sum(v) > 10';

/** Gives the rows of LARGE, but only by being run again. */
export const RECURSIVE = `
  WITH RECURSIVE r AS (SELECT id, v FROM t WHERE v > 10 UNION SELECT id, v FROM r) SELECT id, v FROM r`;

/** For each test, a new database with the tables `t` and `u` and a running engine. */
export function useEngine(options: () => Parameters<Database['start']>[0] = () => ({})) {
  const db = useDatabase({ installed: true });
  beforeEach('start an engine', () => prepare(db, options()));
  return db;
}

export async function prepare(db: Database, options?: Parameters<Database['start']>[0]) {
  await db.sql(TABLES);
  await db.start(options);
  return db;
}

/**
 * Quicker than `useEngine`, for long tables of cases: one database and engine for the block, and for each test
 * a schema of its own with `t` and `u`. Profiles are deleted after each test but alerts stay, so names must differ.
 */
export function useSharedEngine() {
  const db = new Database();
  let schemas = 0;
  before('create a database', () => db.open(undefined, { installed: true }));
  beforeEach('create a schema', async () => {
    const schema = `case_${++schemas}`;
    await db.sql(`CREATE SCHEMA ${schema}; SET search_path = ${schema}; ${TABLES}`);
    if (!db.engine) await db.start();
  });
  afterEach('delete the profiles', () => db.sql('DELETE FROM argus.profiles'));
  after('drop the database', () => db.close());
  return db;
}

export async function serverVersion(db: Database) {
  const [{ major }] = await db.sql<{ major: number }>(
    `SELECT current_setting('server_version_num')::int / 10000 AS major`,
  );
  return major;
}

/** Skips the running test, and says why in its title. */
export function skip(context: Mocha.Context, reason: string): never {
  context.test!.title += ` (${reason})`;
  return context.skip();
}

/** Returns once the server's clock is `delay` further on. For tests in which time itself must pass. */
export async function letPass(db: Database, delay: string) {
  await db.sql('SELECT pg_sleep_for($1)', [delay]);
}
