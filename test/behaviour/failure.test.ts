import { expect } from 'chai';
import { addBook, bookOf, expectBook, planOf } from '../tools/book.js';
import { expectAgreement, expectFailure, expectOpen, expectRecovery, story } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';
import { playScenarios } from '../tools/scenarios.js';

const ZERO = 'INSERT INTO t VALUES (2, 1, 0)';

describe('a run-time error', () => {
  const db = useEngine();

  // Each pair shares what it can. Only the first of it meets an error once the row (2, 1, 0) is there.
  const CASES: Record<string, [faulty: string, sound: string, cause: RegExp]> = {
    'in a filter': ['SELECT id FROM t WHERE 100 / v > 1', LARGE, /division by zero/],
    'for one constant of a shape': [
      'SELECT id FROM t WHERE 100 / (v - 0) > 1',
      'SELECT id FROM t WHERE 100 / (v - 1) > 1',
      /division by zero/,
    ],
    'above a shared join': [
      'SELECT a.id, 100 / b.v AS r FROM t a JOIN t b USING (k)',
      'SELECT a.id, b.v FROM t a JOIN t b USING (k)',
      /division by zero/,
    ],
    'inside a shared aggregate': [
      'SELECT k, sum(100 / v) FROM t GROUP BY k',
      'SELECT k, sum(v) FROM t GROUP BY k',
      /division by zero/,
    ],
    'in a scalar subquery with two rows': [
      'SELECT (SELECT b.v FROM t b WHERE b.k = a.k) FROM t a',
      LARGE,
      /more than one row/,
    ],
  };

  for (const [title, [faulty, sound, cause]] of Object.entries(CASES)) {
    it(`${title} fails that profile alone, which catches up when the cause is gone`, async () => {
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await db.add('faulty', faulty);
      await db.add('sound', sound);
      await expectAgreement(db, 'faulty');
      await db.sql(ZERO);
      await expectFailure(db, 'faulty', cause);
      await db.sql('INSERT INTO t VALUES (3, 3, 30)');
      await expectAgreement(db, 'sound');
      await db.sql('DELETE FROM t WHERE id = 2');
      await expectRecovery(db, 'faulty');
      expect(await db.status('faulty')).to.include({ error: null });
    });
  }

  it('repeats no alert and loses none', async () => {
    await db.add('p', 'SELECT id FROM t WHERE 100 / v > 1', {});
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await db.sync();
    await db.sql(`${ZERO}; INSERT INTO t VALUES (3, 1, 20)`);
    await expectFailure(db, 'p', /division by zero/);
    await db.sql('DELETE FROM t WHERE v = 0');
    await expectRecovery(db, 'p');
    expect(await story(db, 'p', 'id')).to.eql(['raised 1', 'raised 3']);
  });

  it('in old rows fails a new profile, and an edit mends it', async () => {
    await db.sql(`${ZERO}; INSERT INTO t VALUES (3, 1, 20)`);
    await db.add('p', 'SELECT id FROM t WHERE 100 / v > 1');
    await expectFailure(db, 'p', /division by zero/);
    await db.sql(`UPDATE argus.profiles SET query = 'SELECT id FROM t WHERE 100 / nullif(v, 0) > 1'`);
    await expectOpen(db, 'p', [{ id: 3 }]);
  });

  it('does not come of a row that was mended in its own transaction, in a family', async () => {
    const conditions = ['<> 1', '> 2', '>= 3', '< 4', '<= 5', '= 5'];
    const totals = (condition: string) => `SELECT k, sum(100 / v) FROM t WHERE 100 / v ${condition} GROUP BY k`;
    const book = bookOf('total', conditions.map(totals));
    await addBook(db, book);
    await db.sync();
    expect(await planOf(db, 'total_1')).to.match(/share-aggregates/);
    await db.sql(`${ZERO}; INSERT INTO t VALUES (3, 2, 50); UPDATE t SET v = 20 WHERE v = 0`);
    await expectBook(db, book);
  });

  it('does not come of sharing a cast whose guards differ', async () => {
    await db.sql('CREATE TABLE facts (kind text, val text)');
    const kinds = ['num', 'count', 'size'];
    for (const kind of kinds) await db.add(kind, `SELECT val FROM facts WHERE kind = '${kind}' AND val::int > 5`);
    await db.sync();
    await db.sql(`INSERT INTO facts VALUES ('word', 'abc'), ('num', '7'), ('count', '3')`);
    for (const kind of kinds) await expectAgreement(db, kind);
  });
});

describe('no new error is raised', () => {
  const FACTS = 'CREATE TABLE facts (k int, kind text, val text)';
  const MIXED = `INSERT INTO facts VALUES (1, 'word', 'abc'), (1, 'num', '7'); INSERT INTO t VALUES (1, 1, 7)`;

  playScenarios({
    'by a cast behind a guard': {
      given: FACTS,
      query: `SELECT val FROM facts WHERE kind = 'num' AND val::int > 5`,
      steps: [[MIXED, 1]],
    },
    'by a cast in a join condition': {
      given: FACTS,
      query: `SELECT t.id FROM t JOIN facts f ON f.kind = 'num' AND f.val::int = t.v WHERE t.v > 5`,
      steps: [[MIXED, 1]],
    },
    'by a cast in a filtered aggregate': {
      given: FACTS,
      query: `SELECT k, sum(val::int) FILTER (WHERE kind = 'num') FROM facts GROUP BY k`,
      steps: [[MIXED, 1]],
    },
    'by a subquery in a branch that is not taken': {
      query: 'SELECT id, CASE WHEN v <> 0 THEN (SELECT max(100 / t.v + u.v) FROM u) END AS r FROM t',
      steps: [
        [`INSERT INTO u VALUES (1, 1, 1); ${ZERO}`, 1],
        ['UPDATE t SET v = 5; INSERT INTO t VALUES (3, 1, 0)', 2],
      ],
    },
    'by subqueries in later branches, one of them written twice': {
      given: 'INSERT INTO u VALUES (1, 1, 1), (2, 1, 30)',
      query: `
        SELECT id, CASE WHEN v = 0 THEN -1
                        WHEN EXISTS (SELECT FROM u WHERE u.k = t.k AND u.v > 100 / t.v)
                          THEN (SELECT count(*) FROM u WHERE u.v < 100 / t.v)
                        ELSE 10 * (SELECT count(*) FROM u WHERE u.v < 100 / t.v) END AS r
        FROM t`,
      steps: [
        [`${ZERO}; INSERT INTO t VALUES (3, 1, 2), (4, 1, 10), (5, 1, NULL)`, 4],
        ['UPDATE t SET v = 10 - v; UPDATE u SET v = v + 10', 4],
      ],
    },
    'by a subquery that reads nothing of the row, in a branch that no row takes': {
      query: 'SELECT id, CASE WHEN v <> 0 THEN (SELECT max(100 / u.v) FROM u) END AS r FROM t',
      mayRerun: true,
      // Its one value is kept for any row that may come, so the profile falls back on its query.
      expects: [/^(profiles will be rebuilt|a plan raised an error).*division by zero/],
      steps: [[`INSERT INTO u VALUES (1, 1, 0); ${ZERO}`, 1]],
    },
    'by a row that never outlived its transaction': {
      query: 'SELECT id FROM t WHERE 100 / v > 1',
      steps: [
        [`${ZERO}; UPDATE t SET v = 20`, 1],
        ['INSERT INTO t VALUES (3, 1, 20)', 2],
        ['UPDATE t SET v = 0; DELETE FROM t WHERE id = 2; UPDATE t SET v = 20', 1],
      ],
    },
    'by such a row below a join and an aggregate': {
      given: 'INSERT INTO u VALUES (1, 1, 1)',
      query: 'SELECT u.id, sum(100 / t.v) FROM t JOIN u USING (k) GROUP BY u.id HAVING sum(100 / t.v) > 4',
      steps: [
        [`${ZERO}; UPDATE t SET v = 20; INSERT INTO u VALUES (2, 1, 1)`, 2],
        ['UPDATE t SET v = 0; UPDATE t SET v = 50', 0],
      ],
    },
    'by an old row and a new row that never existed together': {
      given: 'INSERT INTO t VALUES (1, 1, 5); INSERT INTO u VALUES (1, 1, 6)',
      query: 'SELECT t.id, 100 / (t.v - u.v) AS r FROM t JOIN u USING (k)',
      steps: [['UPDATE t SET v = 6; UPDATE u SET v = 5', 1]],
    },
  });
});
