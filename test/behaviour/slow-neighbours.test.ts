// A slow profile waits on a lock that the test holds, so its neighbours' alerts can only come if they do not wait for it.
import { expect } from 'chai';
import { addBook, bookOf, expectBook } from '../tools/book.js';
import { openRows } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const STALL = `
  CREATE FUNCTION stall(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
  BEGIN
    WHILE n = 666 AND NOT pg_try_advisory_xact_lock_shared(666) LOOP PERFORM pg_sleep(0.01); END LOOP;
    RETURN n;
  END $$`;

const FILTERS = Array.from({ length: 20 }, (_, i) => `SELECT id FROM t WHERE k = ${i} AND v > ${i}`);
const JOINS = Array.from(
  { length: 6 },
  (_, i) => `SELECT t.id FROM t JOIN u USING (k) WHERE t.v${' + 0'.repeat(i)} > 1`,
);

const CASES: Record<string, [slow: string[], quick: string[]]> = {
  'a filter': [['SELECT id FROM t WHERE stall(v) > 100'], []],
  'a term of the predicate index': [['SELECT id FROM t WHERE stall(v) = 666'], FILTERS],
  'an output, among many filters': [['SELECT id, stall(v) FROM t WHERE k = 1'], FILTERS],
  'three joins': [
    ['+', '-', '*'].map((op) => `SELECT t.id FROM t, u WHERE stall(t.v ${op} u.v ${op === '*' ? '+ 666' : ''}) > 1`),
    [],
  ],
  'an aggregate': [['SELECT k, sum(stall(v)) FROM t GROUP BY k'], ['SELECT k, count(*) FROM t GROUP BY k']],
  'one member of a family': [['SELECT t.id, stall(t.v + u.v) FROM t JOIN u USING (k)'], JOINS],
};

describe('profiles that share a lane with slow ones', () => {
  const db = useEngine();

  for (const [title, [slow, quick]] of Object.entries(CASES)) {
    it(`do not wait for ${title}, which still loses no alert`, async () => {
      await db.sql(`${STALL}; INSERT INTO u VALUES (1, 1, 0); UPDATE argus.settings SET max_step_time = '1 minute'`);
      const neighbours = bookOf('quick', [LARGE, ...quick]);
      const book = { ...neighbours, ...bookOf('slow', slow) };
      await addBook(db, book);
      await db.sync();
      const locker = await db.connect();
      await locker.query('SELECT pg_advisory_lock(666)');
      for (const id of [1, 2]) {
        await db.sql(`INSERT INTO t VALUES (${id}, 1, 666)`);
        for (const [name, query] of Object.entries(neighbours))
          await eventually(async () => expect(await db.difference(name, query)).to.equal(undefined));
      }
      expect(await openRows(db, 'slow_1')).to.eql([]);
      await locker.query('SELECT pg_advisory_unlock(666)');
      await expectBook(db, book);
    });
  }
});
