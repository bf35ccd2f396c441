import { expect } from 'chai';
import pg from 'pg';
import { type Database, useDatabase } from '../support/database.js';
import { addBook, bookOf, expectBook, planOf } from '../tools/book.js';
import { expectFailure } from '../tools/expectations.js';
import { serverVersion, skip } from '../tools/fixtures.js';

const TABLE = 'CREATE TABLE t (id serial PRIMARY KEY, v int, s text, tags text[], j jsonb)';

/** The index is used only where there are a few rules. */
const filters = (...conditions: string[]) =>
  bookOf(
    'rule',
    [...conditions, 'id = -1', 'id = -2', 'id = -3'].map((condition) => `SELECT id FROM t WHERE ${condition}`),
  );

const several = (count: number, make: (i: number) => string) => Array.from({ length: count }, (_, i) => make(i));

/** AND and OR by turns, with the last term innermost. */
const nested = (depth: number, term: (i: number) => string, and: string, or: string) =>
  `${several(depth, (i) => `${term(i)} ${i % 2 ? and : or} (`).join('')}${term(depth)}${')'.repeat(depth)}`;

/** Puts a test's database in place of one with another encoding. */
async function encodeAs(db: Database, encoding: string) {
  const client = new pg.Client(Object.assign(new URL(db.adminUrl), { pathname: 'postgres' }).href);
  await client.connect();
  try {
    await client.query(`DROP DATABASE ${db.name}`);
    await client.query(
      `CREATE DATABASE ${db.name} OWNER ${db.owner} TEMPLATE template0 LOCALE 'C' ENCODING ${encoding}`,
    );
  } finally {
    await client.end();
  }
}

describe('rules in the predicate index', () => {
  const db = useDatabase({ installed: true });

  /** The rows are there once as history, and then come again as changes. */
  async function expectMatches(book: Record<string, string>, insert: string) {
    await db.sql(insert);
    await db.start();
    await addBook(db, book);
    await expectBook(db, book);
    await db.sql(insert);
    await expectBook(db, book);
  }

  it('find infinite intervals', async function () {
    if ((await serverVersion(db)) < 17) skip(this, 'needs PostgreSQL 17');
    await db.sql(`${TABLE}; ALTER TABLE t ADD d interval`);
    const book = filters(`d < interval '1 day'`, `d > interval '1 year'`, `d >= interval '-infinity'`);
    await expectMatches(book, `INSERT INTO t (d) VALUES ('-infinity'), ('infinity'), ('2 days')`);
  });

  it('do not fail on rows that their own guards exclude, and fail alone on others', async () => {
    await db.sql(TABLE);
    const book = filters(
      'v <> 0 AND 100 / v = 20',
      'v = 0 OR 100 / v > 30',
      `s ~ '^[0-9]+$' AND CAST(s AS integer) + abs(id) - abs(id) = 7`,
      `CASE WHEN jsonb_typeof(j) = 'array' THEN jsonb_array_length(j) = 1 END`,
      `s LIKE '%x%'`,
    );
    await expectMatches(book, `INSERT INTO t (v, s, j) VALUES (0, 'x', '1'), (5, '7', '[1]'), (2, NULL, '{}')`);
    // Enough steps for a feature that failed to be tried again.
    for (let step = 0; step < 18; step++) {
      await db.sql(`INSERT INTO t (v, s) VALUES (${step % 2 ? `0, 'x'` : `5, '7'`})`);
      await db.sync();
    }
    await db.add('unguarded', 'SELECT id FROM t WHERE 100 / (v - 9) = 1');
    await db.sync();
    await db.sql(`INSERT INTO t (v, s) VALUES (9, 'x')`);
    await expectFailure(db, 'unguarded', /zero/);
    await expectBook(db, book);
  });

  it('find what lies at the far end of a text that is too long to search', async () => {
    await db.sql(TABLE);
    const long = 'a'.repeat(200);
    const book = filters(
      `s LIKE '%needle'`,
      `s ILIKE '%NEEDLE%' AND v = 1`,
      `v = 2 AND s ~ 'x(needle|pin)$'`,
      `s LIKE '${long}1%'`,
      `s LIKE '${long}2%'`,
      `s = chr(2)`,
      `tags && '{needle}'`,
      `j @> '{"a": ["needle"]}'`,
    );
    await expectMatches(
      book,
      `INSERT INTO t (v, s, tags, j)
       SELECT v, s || 'needle', ARRAY[s, 'needle'], jsonb_build_object('a', ARRAY[s, 'needle'])
       FROM (VALUES (1, repeat('x', 40000)), (2, repeat('éx', 20000)), (3, '${long}1')) AS _ (v, s);
       INSERT INTO t (s) VALUES (chr(2)), ('');
       INSERT INTO t (v, s) SELECT i % 3, 'hay' FROM generate_series(1, 2000) i`,
    );
  });

  for (const [encoding, word] of Object.entries({ LATIN1: 'Éé', EUC_JP: '日本', SQL_ASCII: 'Éé' })) {
    it(`match in a database whose encoding is ${encoding}`, async () => {
      await encodeAs(db, encoding);
      await db.sql(TABLE);
      const book = filters(
        `s LIKE '%caf${word}s%'`,
        `s ILIKE 'CAF${word}%'`,
        `s LIKE '%${word}'`,
        `s ~* 'AF(${word}|e)s'`,
        `strpos(s, '${word}s') > 0`,
        `s IN ('caf${word}', 'tea')`,
        `tags @> '{caf${word}}'`,
        `j @> '{"${word}": "caf${word}"}'`,
        `to_tsvector('simple', s) @@ plainto_tsquery('simple', 'caf${word}')`,
      );
      await expectMatches(
        book,
        `INSERT INTO t (s, tags, j) SELECT s, ARRAY[s], jsonb_build_object('${word}', s)
         FROM unnest('{caf${word}, caf${word}s, cafes, tea, NULL}'::text[]) AS s`,
      );
      expect(await planOf(db, 'rule_1')).to.include('index-text');
    });
  }

  it('fold case by the collation that ILIKE uses', async function () {
    if ((await db.sql(`SELECT FROM pg_collation WHERE collname = 'tr-x-icu'`)).length === 0) skip(this, 'no ICU');
    await db.sql(`${TABLE}; ALTER TABLE t ALTER s TYPE text COLLATE "tr-x-icu"`);
    const book = filters(
      `s ILIKE '%ırmak%'`,
      `s ILIKE '%İRMAK%'`,
      `s ILIKE '%irmak%' COLLATE "default"`,
      `s ILIKE '%irmak%' COLLATE "C"`,
      `s LIKE '%IRMAK%'`,
      `s ~* 'irmak'`,
    );
    await expectMatches(book, `INSERT INTO t (s) VALUES ('IRMAK'), ('İRMAK'), ('ırmak'), ('irmak'), ('IRMAK é')`);
  });

  it('negate a comparison of a type that has no order', async () => {
    await db.sql(`${TABLE}; ALTER TABLE t ADD c circle, ADD p point`);
    const book = filters(`NOT c < circle '<(0,0),2>'`, `NOT p <> point '(1,1)'`);
    await expectMatches(book, `INSERT INTO t (c, p) VALUES ('<(0,0),NaN>', '(1,1)'), ('<(0,0),1>', '(1,2)')`);
  });

  it('may be very deep or very wide', async () => {
    await db.sql(TABLE);
    const book = filters(
      `to_tsvector('simple', s) @@ tsquery '${nested(4000, (i) => (i % 2 ? 'w' : `w${i}`), '&', '|')}'`,
      nested(250, (i) => (i % 2 ? 'v > 0' : `v = ${i}`), 'AND', 'OR'),
      several(100, (i) => `j ->> 'k${i}' = 'x'`).join(' OR '),
      `s LIKE ANY ('{${several(5000, (i) => `%w${i}`).join()}}')`,
      `j @> '{${several(2000, (i) => `"k${i}": "x"`).join()}}'`,
      `j @> '${'['.repeat(100)}1${']'.repeat(100)}'`,
      `s ~ '${'('.repeat(60)}w${')'.repeat(60)}'`,
    );
    await expectMatches(
      book,
      `INSERT INTO t (v, s, j) VALUES (250, 'w w4000', '${'['.repeat(100)}1${']'.repeat(100)}'), (3, 'x', '{}'),
         (4, 'w2', (SELECT jsonb_object_agg('k' || i, 'x') FROM generate_series(0, 2000) i))`,
    );
  });
});
