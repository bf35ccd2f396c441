// Long lists of queries, each a test, over two tables with a column of every awkward type.
import { expect } from 'chai';
import { Database } from '../support/database.js';
import { DAY, HOUR, ManualClock, MINUTE } from './clock.js';

const SCHEMA = `
  CREATE EXTENSION citext;
  CREATE TYPE mood AS ENUM ('low', 'mid', 'high');
  CREATE TYPE pair AS (a int, b text);
  CREATE DOMAIN whole AS int CHECK (VALUE >= 0);
  CREATE TABLE t (
    id int PRIMARY KEY, k int, v int, ts timestamptz, done timestamptz, d date, iv interval, period tstzrange,
      b boolean,
    s varchar(10), ci citext, c char(4), co text COLLATE "C", m mood, p whole, cash money, j json, arr int[], pr pair,
    bits bit(3), "Größe x" int);
  CREATE TABLE u (LIKE t INCLUDING ALL);
  CREATE TABLE dim (name varchar(10) PRIMARY KEY, no int UNIQUE, lim int);
  INSERT INTO dim VALUES ('s0', 0, 1), ('s1', 1, 3), ('s2', NULL, 2), ('s3', NULL, 2);
  CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
  CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int, initcond = 0);`;

function insert(table: string, from: number, to: number, spread: number): string {
  return `INSERT INTO ${table} SELECT
      i, nullif(i % 4, 3), nullif(i * ${spread} % 7, 6), now() - (i % 9 - 1) * interval '30 min',
        CASE WHEN i % 2 = 0 THEN now() + interval '4 hours' END,
      current_date - i % 5, nullif(i % 4, 3) * interval '1 hour',
      tstzrange(now() + (nullif(i % 4, 3) - 2) * interval '30 min', now() + nullif(i % 5, 4) * interval '30 min',
                (ARRAY['[)', '[]', '()'])[i % 3 + 1]), i % 2 = 0,
      's' || i % 3, (ARRAY['A', 'a', 'b', 'B', NULL])[i % 5 + 1], 'c' || i % 2, (ARRAY['B', 'a', 'c'])[i % 3 + 1],
      (enum_range(NULL::mood))[i % 3 + 1], i % 5, (i % 5)::money,
      json_build_object('a', i % 3), ARRAY[i % 3, i % 5], ROW(i % 2, 'x')::pair, (i % 8)::bit(3), i % 3
    FROM generate_series(${from}, ${to}) AS i`;
}

/**
 * Each is a statement, and the time that passes after it.
 * Times fall on the half hour, so the clock lands on bounds as well as between them.
 */
const HISTORY: [statement: string, wait: number][] = [
  ['', 0],
  [`${insert('t', 9, 16, 3)}; ${insert('u', 7, 12, 5)}`, 30 * MINUTE],
  [
    `UPDATE t SET v = v + 1, k = (k + 1) % 3 WHERE id % 3 = 0; DELETE FROM u WHERE id % 4 = 1;
     UPDATE dim SET lim = lim + 1`,
    30 * MINUTE,
  ],
  ['', 10 * MINUTE],
  [
    "DELETE FROM t WHERE id % 8 = 2; UPDATE u SET v = v + 2, ts = ts - interval '1 hour', done = NULL WHERE id % 2 = 0",
    HOUR,
  ],
  ['', 2 * HOUR],
  ['', 2 * DAY],
  ['', 30 * DAY],
  ['', 400 * DAY],
];

export interface Entry {
  /** With several, they are registered together, as profiles that differ only in their constants. */
  query: string | string[];
  key?: string[];
  reruns?: boolean;
}

/** Registers all the queries at once, and compares each with PostgreSQL as the tables change and time passes. */
export function checkCatalogue(catalogue: Record<string, string | Entry>) {
  const [db, clock] = [new Database(), new ManualClock()];
  const entries = Object.entries(catalogue).map(([title, given]) => {
    const entry = typeof given === 'string' ? { query: given } : given;
    return { ...entry, title, profiles: [entry.query].flat().map((query, i) => ({ name: `${title} ${i}`, query })) };
  });
  const faults = new Map<string, string>();

  before('live through the history', async () => {
    await db.open();
    await db.sql(clock.freeze(`${SCHEMA}; ${insert('t', 1, 8, 3)}; ${insert('u', 1, 6, 5)}`));
    await db.start({ clock: clock.read });
    const profiles = entries.flatMap((entry) => entry.profiles);
    await db.sql(
      `INSERT INTO argus.profiles (name, query, backfill) SELECT *, true
       FROM json_to_recordset($1) AS p (name text, query text)`,
      [JSON.stringify(profiles)],
    );
    for (const [step, [statement, wait]] of HISTORY.entries()) {
      if (statement) await db.sql(clock.freeze(statement));
      clock.advance(wait);
      await db.sync();
      for (const { name, query } of entries.flatMap((entry) => (entry.reruns ? [] : entry.profiles))) {
        const difference = faults.get(name) ?? (await db.difference(name, clock.freeze(query)));
        if (difference && !faults.has(name)) faults.set(name, `at step ${step}: ${difference}`);
      }
    }
  });
  after('drop the database', () => db.close());

  for (const { title, profiles, key, reruns } of entries) {
    it(title, async () => {
      for (const { name } of profiles) {
        const status = await db.status(name);
        expect([status.state, status.strategy], status.error ?? status.reason ?? name).to.deep.equal([
          'active',
          reruns ? 'rerun' : 'incremental',
        ]);
        expect(faults.get(name), name).to.equal(undefined);
        if (key) expect(status.key).to.deep.equal(key);
      }
    });
  }
}
