import { expect } from 'chai';
import { expectAgreement, expectFailure, expectRecovery, story } from '../tools/expectations.js';
import { LARGE, TOTALS, useSharedEngine } from '../tools/fixtures.js';

interface Case {
  query: string;
  key?: string[];
  change: string;
  /** The kinds of the events that the change adds. */
  adds: string[];
  /** The key that the status shows, where it is made of output columns. */
  shown?: string[];
}

const RAISE_V = 'UPDATE t SET v = v + 1 WHERE id = 1';
const REPLACED = ['resolved', 'raised'];

// Each starts from t = (1, 1, 20), (2, NULL, 20) and u = (1, 1, 0), (2, 1, 0).
const CASES: Record<string, Case> = {
  'a given key updates in place': {
    query: 'SELECT k, v FROM t',
    key: ['k'],
    change: RAISE_V,
    adds: ['updated'],
    shown: ['k'],
  },
  'a given key outranks the primary key': {
    query: 'SELECT id, k FROM t',
    key: ['k'],
    change: 'UPDATE t SET id = 9 WHERE id = 1',
    adds: ['updated'],
  },
  'NULLs in a key are equal': {
    query: 'SELECT k, v FROM t',
    key: ['k'],
    change: 'UPDATE t SET v = 30 WHERE k IS NULL',
    adds: ['updated'],
  },
  'GROUP BY values are the key': {
    query: TOTALS,
    change: 'INSERT INTO t VALUES (3, 1, 4)',
    adds: ['updated'],
    shown: ['k'],
  },
  'GROUP BY values are the key even if not selected': {
    query: 'SELECT sum(v) FROM t GROUP BY k',
    change: RAISE_V,
    adds: ['updated'],
  },
  'an unselected group that changes is another alert': {
    query: 'SELECT sum(v) FROM t GROUP BY k',
    change: 'UPDATE t SET k = 2 WHERE id = 1',
    adds: REPLACED,
  },
  'a total with no GROUP BY is one alert': { query: 'SELECT sum(v) FROM t', change: RAISE_V, adds: ['updated'] },
  'a selected primary key is the key': { query: LARGE, change: RAISE_V, adds: ['updated'], shown: ['id'] },
  'a primary key is the key under another name': {
    query: 'SELECT id AS n, v FROM t',
    change: RAISE_V,
    adds: ['updated'],
    shown: ['n'],
  },
  'a primary key that changes is another alert': {
    query: LARGE,
    change: 'UPDATE t SET id = 9 WHERE id = 1',
    adds: REPLACED,
  },
  'the primary keys of a join are the key': {
    query: 'SELECT t.id, u.id AS partner, t.v FROM t JOIN u USING (k)',
    change: RAISE_V,
    adds: ['updated', 'updated'],
    shown: ['id', 'partner'],
  },
  'one primary key is enough in a join to another': {
    query: 'SELECT t.id, u.v FROM t JOIN u ON u.id = t.k',
    change: 'UPDATE u SET v = 1',
    adds: ['updated'],
  },
  'a primary key that a join repeats is not the key': {
    query: 'SELECT t.id, t.v FROM t JOIN u USING (k)',
    change: RAISE_V,
    adds: [...REPLACED, ...REPLACED],
  },
  'otherwise the whole row is the key': { query: 'SELECT k, v FROM t', change: RAISE_V, adds: REPLACED },
  'a duplicate that comes is one more alert': {
    query: 'SELECT v FROM t',
    change: 'INSERT INTO t VALUES (3, 1, 20)',
    adds: ['raised'],
  },
  'a duplicate that goes is one alert less': {
    query: 'SELECT v FROM t',
    change: 'DELETE FROM t WHERE id = 1',
    adds: ['resolved'],
  },
  'an update to an unused column changes nothing': { query: LARGE, change: 'UPDATE t SET k = 5', adds: [] },
  'changes that cancel out change nothing': {
    query: TOTALS,
    change: 'DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 1, 20)',
    adds: [],
  },
  'reloading a table changes nothing': {
    query: LARGE,
    change: 'TRUNCATE t; INSERT INTO t VALUES (1, 1, 20), (2, NULL, 20)',
    adds: [],
  },
};

describe('alert keys', () => {
  const db = useSharedEngine();
  beforeEach(() => db.sql('INSERT INTO t VALUES (1, 1, 20), (2, NULL, 20); INSERT INTO u VALUES (1, 1, 0), (2, 1, 0)'));

  for (const [name, { query, key, change, adds, shown }] of Object.entries(CASES)) {
    it(name, async () => {
      await db.add(name, query, { backfill: true, key });
      const before = await story(db, name);
      await db.sql(change);
      expect((await story(db, name)).slice(before.length)).to.have.members(adds);
      await expectAgreement(db, name);
      if (shown) expect((await db.status(name)).key).to.have.members(shown);
    });
  }

  it('a duplicate of a given key fails the profile, until it goes', async () => {
    await db.add('duplicate', 'SELECT k, v FROM t', { backfill: true, key: ['k'] });
    await db.sync();
    await db.sql('INSERT INTO t VALUES (3, NULL, 30)');
    await expectFailure(db, 'duplicate', /key/i);
    await db.sql('DELETE FROM t WHERE id = 2');
    await expectRecovery(db, 'duplicate');
  });
});
