import { expect } from 'chai';
import { startConsole } from '../../src/console/index.js';
import { Visitor } from '../console/fixture.js';
import { type Database, useDatabase } from '../support/database.js';
import { buildPage } from '../support/page.js';
import { addBook, bookOf, expectBook, planOf } from '../tools/book.js';
import { ManualClock, SECOND } from '../tools/clock.js';
import { expectAgreement, expectFailure, expectRecovery } from '../tools/expectations.js';
import { brokenHistories } from '../tools/history.js';
import { Random } from '../tools/random.js';
import { eventually } from '../tools/wait.js';

const TABLES = `
  CREATE TABLE t (id int PRIMARY KEY, k int, v int, x numeric, at timestamptz);
  CREATE TABLE u (k int PRIMARY KEY, w int);
  INSERT INTO u SELECT i, i % 4 FROM generate_series(0, 9) i`;

const JOIN = 'FROM t JOIN u USING (k)';
const JOINS = bookOf(
  'join',
  ['v > 5', 'v < 3 AND w = 1', 'v = 4 OR w = 2', 'v <> w', 'x IS NULL', 'v BETWEEN w AND 6'].map(
    (filter) => `SELECT id, w ${JOIN} WHERE ${filter}`,
  ),
);

const TOTALS = bookOf('total', [
  'SELECT k, count(*) AS n FROM t WHERE v <> 1 GROUP BY k HAVING count(*) >= 5',
  'SELECT k FROM t WHERE v <> 2 OR x > 0 GROUP BY k HAVING sum(x) > 20',
  'SELECT k, max(x) FROM t WHERE id <> 3 GROUP BY k HAVING max(x) >= 9',
  'SELECT k FROM t WHERE v IS NOT NULL GROUP BY k HAVING min(x) < -2',
  'SELECT k FROM t GROUP BY k HAVING count(DISTINCT v) > 4',
  'SELECT k FROM t GROUP BY k HAVING count(*) FILTER (WHERE v > 2) = 5 OR sum(v) > 40',
]);

const WINDOWS = [
  `at > now() - interval '10 seconds' AND v <> 1`,
  `at >= now() - interval '3 seconds'`,
  `now() - at < interval '7.5 seconds' AND (v > 2 OR x > 0)`,
  `at + interval '20 seconds' > now() AND v IS NOT NULL`,
  `now() - interval '5 seconds' <= at AND id <> 3`,
];

/** Each kind of family has its expiry in another place. */
const SLIDING = {
  filters: WINDOWS.map((window) => `SELECT id, v FROM t WHERE ${window}`),
  joins: WINDOWS.map((window) => `SELECT id, w ${JOIN} WHERE ${window}`),
  groups: WINDOWS.map((window) => `SELECT k, sum(x), max(v) FROM t WHERE ${window} GROUP BY k`),
  thresholds: WINDOWS.map(
    (window, i) => `SELECT k, count(*) FROM t WHERE ${window} GROUP BY k HAVING count(*) > ${2 + i} OR sum(x) > 15`,
  ),
};
const SLIDING_BOOK = Object.fromEntries(
  Object.entries(SLIDING).flatMap(([kind, queries]) => Object.entries(bookOf(kind, queries))),
);

/** Writes to `t`. Its times lie on half seconds, as the clock does, so that rows meet the very edges of windows. */
class Writer {
  readonly random = new Random(13);
  readonly clock = new ManualClock();
  readonly asRun = (query: string) => this.clock.freeze(query);
  #ids = 0;

  constructor(readonly db: Database) {}

  #values() {
    const { random } = this;
    const sometimes = (odd: string[], usual: string | number) => (random.chance(0.08) ? random.pick(odd) : usual);
    const at = new Date(this.clock.now + random.between(-24, 4) * 500).toISOString();
    return [
      sometimes(['NULL'], random.between(0, 11)),
      sometimes(['NULL'], random.between(0, 9)),
      sometimes(['NULL', `'NaN'`, `'Infinity'`, `'-Infinity'`], random.between(-3, 9)),
      sometimes(['NULL', `'infinity'`, `'-infinity'`], `'${at}'`),
    ].join(', ');
  }

  async change() {
    const { random } = this;
    const some = () => `id % 9 = ${random.between(0, 8)}`;
    await this.db.sql(`
      INSERT INTO t VALUES ${random.several(20, 40, () => `(${++this.#ids}, ${this.#values()})`).join(', ')};
      UPDATE t SET (k, v, x, at) = (${this.#values()}) WHERE id = ${random.between(1, this.#ids)};
      UPDATE t SET at = at + interval '${random.between(-6, 12)} seconds' WHERE ${some()};
      UPDATE t SET k = (k + 1) % 12, v = 9 - v WHERE ${some()};
      DELETE FROM t WHERE ${some()};
      UPDATE u SET w = (w + 1) % 4 WHERE k = ${random.between(0, 9)}`);
  }
}

describe('a family of rules', () => {
  const db = useDatabase({ installed: true });
  let writer: Writer;
  const start = () => db.start({ clock: writer.clock.read });
  const events = () => db.sql('SELECT seq, kind FROM argus.alert_events ORDER BY seq');
  /** PostgreSQL itself cannot subtract an infinite time before version 17, so the oracle adds instead. */
  const asRun = (query: string) => writer.asRun(query.replace(/now\(\) - at < (interval '.*?')/, 'at + $1 > now()'));

  beforeEach('start an engine', async () => {
    writer = new Writer(db);
    await db.sql(TABLES);
    await start();
  });

  it('keeps sliding windows right under updates, deletes, ticks and a restart', async () => {
    const book = { ...SLIDING_BOOK, ...JOINS, ...TOTALS };
    await writer.change();
    await addBook(db, book);
    await expectBook(db, book, asRun);
    for (const kind of Object.keys(SLIDING)) expect(await planOf(db, `${kind}_1`)).to.include('share-windows');
    for (const name of ['thresholds_1', 'total_1']) expect(await planOf(db, name)).to.match(/n\d+ gate/);

    for (const seconds of [0.5, 0, 2.5, 7]) {
      writer.clock.advance(seconds * SECOND);
      if (seconds !== 2.5) await writer.change();
      await expectBook(db, book, asRun);
    }

    const before = await events();
    await db.stop();
    await start();
    await db.sync();
    expect(await events()).to.eql(before);

    await db.stop();
    await writer.change();
    writer.clock.advance(1.5 * SECOND);
    await start();
    await expectBook(db, book, asRun);
    expect(await planOf(db, 'thresholds_1')).to.include('share-windows');
    writer.clock.advance(60 * SECOND);
    await expectBook(db, book, asRun);
    expect(await brokenHistories(db)).to.eql([]);
  });

  it('compacts a second whose rows keep changing, also once part of it has expired', async () => {
    const book = bookOf('groups', SLIDING.groups);
    await addBook(db, book);
    await db.sql(
      `INSERT INTO t SELECT i, i % 3, 5, 1, $1::timestamptz + i * interval '20 ms' FROM generate_series(1, 40) i`,
      [writer.clock.read()],
    );
    await db.sync();
    const packs = await db.sql<{ name: string }>(`
      SELECT attrelid::regclass::text AS name FROM pg_attribute
      WHERE attname = 'net' AND attrelid::regclass::text ~ 'state_'`);
    expect(packs).to.have.length(1);
    const stored = async () => (await db.sql(`SELECT coalesce(sum(size), 0)::int AS n FROM ${packs[0].name}`))[0].n;
    const first = (await stored()) as number;

    writer.clock.advance(3.3 * SECOND);
    for (let round = 0; round < 5; round++) {
      await db.sql('UPDATE t SET x = x + 1');
      await db.sync();
      expect(await stored()).to.be.at.most(3 * first);
    }
    await db.sql('DELETE FROM t WHERE id % 4 = 0');
    for (const seconds of [0.2, 2, 20]) {
      writer.clock.advance(seconds * SECOND);
      await expectBook(db, book, asRun);
    }
    expect(await stored()).to.equal(0);
  });

  it('lets a group through whose total passes a threshold only once it is rounded', async () => {
    const book = bookOf('rounded', [
      'SELECT k FROM t WHERE v <> 1 GROUP BY k HAVING sum(x)::bigint >= 100',
      'SELECT k FROM t WHERE v <> 2 OR x > 0 GROUP BY k HAVING max(x)::bigint >= 100',
      'SELECT k FROM t WHERE id <> 3 GROUP BY k HAVING min(x)::bigint <= -100',
      'SELECT k FROM t GROUP BY k HAVING count(*) >= 3.4::bigint',
      'SELECT k FROM t GROUP BY k HAVING sum(x)::numeric(9, 0) >= 100',
      ...['v > 0', 'v IS NOT NULL', 'id > k', 'v <> k', 'x <> 0', 'id + v > 0', 'v <> 7 AND id <> 70'].map(
        (filter) => `SELECT k FROM t WHERE ${filter} GROUP BY k HAVING count(*) > 8`,
      ),
    ]);
    await addBook(db, book);
    await db.sync();
    await db.sql('INSERT INTO t VALUES (1, 1, 5, 99.6), (2, 2, 5, -99.6), (4, 3, 5, 1), (5, 3, 5, 1), (6, 3, 5, 1)');
    await expectBook(db, book);
    expect(await planOf(db, 'rounded_6')).to.match(/n\d+ gate/);
  });

  it('tests no FILTER on rows that the join leaves out', async () => {
    const book = bookOf(
      'filtered',
      ['v = 0', 'id = 1', 'id < 2 AND v = 0', 'x = 1', 'x = 1 AND id = 1'].map(
        (filter) => `SELECT w ${JOIN} WHERE ${filter} GROUP BY w HAVING count(*) FILTER (WHERE 10 / v > 1) >= 1`,
      ),
    );
    await db.sql('INSERT INTO t SELECT i, i % 9, i, i FROM generate_series(10, 200) i; ANALYZE t, u');
    await addBook(db, book);
    await db.sync();
    await db.sql('INSERT INTO t VALUES (1, 99, 0, 1), (2, 1, 2, 1)');
    await expectBook(db, book);
    expect(await planOf(db, 'filtered_1')).to.include('t is filtered first');
  });

  it('filters a table first if a sample shows that the planner expects too many rows', async () => {
    const book = bookOf(
      'rare',
      ['v', 'id', 'v + id', 'v * 2', 'id * 3'].map((value) => `SELECT id ${JOIN} WHERE abs(${value}) % 1000 > 997`),
    );
    await db.sql('INSERT INTO t SELECT i, i % 9, i FROM generate_series(1, 6000) i; ANALYZE t, u');
    await addBook(db, book);
    await expectBook(db, book);
    expect(await planOf(db, 'rare_1')).to.include('t is filtered first');
  });

  it('computes nothing for a rule on rows that are outside its own window', async () => {
    const book = {
      ...bookOf('groups', SLIDING.groups),
      ratio: `SELECT k, sum(10 / v) FROM t WHERE at > now() - interval '2 seconds' GROUP BY k`,
      ...bookOf(
        'daily',
        [1, 2, 3, 4, 5].map(
          (n) =>
            `SELECT k, sum(10 / (v - 7)) FROM t WHERE at > now() - interval '1 day'
             AND id + ${'k + '.repeat(n)} 0 = 9 GROUP BY k`,
        ),
      ),
      ...bookOf(
        'joins',
        ['10 / v + abs(id) - abs(k) > 1', 'v = 5', 'v = 2 AND x = 1', 'id = 2', 'id + v = 7'].map(
          (filter, i) => `SELECT id, w ${JOIN} WHERE at > now() - interval '${2 + i} seconds' AND x = 1 AND ${filter}`,
        ),
      ),
    };
    const insert = (id: number, v: number, age: string) =>
      db.sql('INSERT INTO t VALUES ($1, 1, $2, 1, $3::timestamptz - $4::interval)', [id, v, writer.clock.read(), age]);
    await insert(1, 0, '4 seconds');
    await insert(2, 5, '1 second');
    await insert(8, 7, '2 days');
    await addBook(db, book);
    await expectBook(db, book, asRun);
    await insert(3, 0, '4 seconds');
    await insert(7, 7, '2 days');
    await expectBook(db, book, asRun);
    for (const name of ['ratio', 'daily_1', 'joins_1']) expect(await planOf(db, name)).to.include('share-windows');
    await db.sql('UPDATE t SET v = 2 WHERE id = 2; DELETE FROM t WHERE id = 1');
    for (const seconds of [0.5, 0.5, 20]) {
      writer.clock.advance(seconds * SECOND);
      await expectBook(db, book, asRun);
    }
  });

  for (const [part, query] of Object.entries({
    filter: 'SELECT k FROM t WHERE 10 / v > 1 GROUP BY k HAVING count(*) > 2',
    argument: 'SELECT k, sum(10 / v) FROM t GROUP BY k HAVING count(*) > 2',
    output: 'SELECT k, 10 / min(v) AS ratio FROM t GROUP BY k HAVING count(*) > 2',
  })) {
    it(`goes on when one rule's ${part} fails, and takes that rule back`, async () => {
      await db.sql('INSERT INTO t SELECT i, i % 3, 1 + i % 7, i FROM generate_series(1, 30) i');
      await addBook(db, { ...TOTALS, faulty: query });
      await db.sync();
      expect(await planOf(db, 'faulty')).to.include('share-aggregates');
      await db.sql('INSERT INTO t VALUES (31, 1, 0, 50)');
      await expectFailure(db, 'faulty', /zero/);
      await db.sql('UPDATE t SET x = x - 20 WHERE k = 2');
      await expectBook(db, TOTALS);
      expect(await db.sql(`SELECT FROM argus.alert_events WHERE kind = 'resolved' AND data ->> 'k' <> '2'`)).to.eql([]);
      await db.sql('DELETE FROM t WHERE id = 31');
      await expectRecovery(db, 'faulty');
    });
  }

  it('is formed of rules that came one by one, and raises no alert again', async () => {
    const book = { ...JOINS, ...TOTALS };
    await writer.change();
    await writer.change();
    for (const [name, query] of Object.entries(book)) {
      await db.add(name, query, { backfill: name !== 'join_1' });
      await db.sync();
    }
    const before = await events();
    await eventually(async () => {
      expect(await planOf(db, 'join_1')).to.include('share-joins');
      expect(await planOf(db, 'total_1')).to.include('share-aggregates');
    });
    await db.sync();
    expect(await events()).to.eql(before);
    expect(await db.alerts('join_1')).to.eql([]);

    await db.sql('INSERT INTO t VALUES (1000, 1, 9)');
    await expectAgreement(db, 'join_1', `${JOINS.join_1} AND id = 1000`);
    await db.sql(`DELETE FROM argus.profiles WHERE name = 'join_1'`);
    await writer.change();
    await expectBook(db, Object.fromEntries(Object.entries(book).slice(1)));
  });

  it('names the rules that made it in `argus explain` and in the network of the console', async () => {
    await db.sql('ALTER TABLE t ADD memo text, ADD tags text[]');
    const book = {
      ...bookOf('joins', SLIDING.joins),
      ...TOTALS,
      mixed: `SELECT id FROM t WHERE v > 1 AND (memo LIKE '%gift%' OR tags && '{new}')`,
    };
    await addBook(db, book);
    await Promise.all([db.sync(), buildPage()]);
    const visitor = new Visitor(db.owner, await startConsole({ databaseUrl: db.url }));
    try {
      for (const [profile, rules] of Object.entries({
        joins_1: ['share-joins', 'share-windows', 'share-scans'],
        total_1: ['share-aggregates'],
        mixed: ['predicate-index', 'index-branches', 'index-text', 'index-containers', 'combine-terms'],
      })) {
        const [plan, network] = [await planOf(db, profile), JSON.stringify(await visitor.get('network', { profile }))];
        for (const rule of rules) {
          expect(plan, `the plan of ${profile}`).to.include(rule);
          expect(network, `the network of ${profile}`).to.include(rule);
        }
      }
    } finally {
      await visitor.server.stop();
    }
  });
});
