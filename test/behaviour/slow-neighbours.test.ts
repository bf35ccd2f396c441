// A slow profile waits on a lock that the test holds.
// So its neighbours' alerts can only come if they do not wait for it.
import { expect } from 'chai';
import { addBook, bookOf, expectBook } from '../tools/book.js';
import { expectAgreement, openRows } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const STALL = `
  CREATE FUNCTION stall(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
  BEGIN
    WHILE n = 666 AND NOT pg_try_advisory_xact_lock_shared(666) LOOP PERFORM pg_sleep(0.01); END LOOP;
    RETURN n;
  END $$;
  CREATE FUNCTION dawdle(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
  BEGIN
    IF n = 666 THEN PERFORM pg_sleep(0.4); END IF;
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
  'a node that starts late in the step': [
    ['SELECT k, sum(stall(top)) FROM (SELECT k, max(dawdle(v)) AS top FROM t GROUP BY k) AS x GROUP BY k'],
    [],
  ],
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

/** It gives the rows of LARGE. */
const matched = (condition = 'v > 10') =>
  `t MATCH_RECOGNIZE (ORDER BY id MEASURES a.id AS id, a.v AS v PATTERN (a) DEFINE a AS ${condition})`;

const PATTERN_CASES: Record<string, [slow: string, quick: string]> = {
  'a condition': [`SELECT id, v FROM ${matched('stall(v) > 10')}`, `SELECT id, v FROM ${matched()}`],
  'the query around one': [`SELECT id, stall(v) AS v FROM ${matched()}`, `SELECT id, v FROM ${matched()}`],
  'a query over all the output of one': [
    `SELECT id, max(stall(v)) AS v FROM ${matched()} GROUP BY id`,
    `SELECT id, max(v) AS v FROM ${matched()} GROUP BY id`,
  ],
};

describe('patterns that share a feed with slow ones', () => {
  const db = useEngine();
  const agrees = (name: string, query = LARGE) =>
    eventually(async () => expect(await db.difference(name, query)).to.equal(undefined));
  beforeEach(() => db.sql(`${STALL}; UPDATE argus.settings SET max_step_time = '1 minute'`));

  for (const [title, [slow, quick]] of Object.entries(PATTERN_CASES)) {
    it(`do not wait for ${title}, which still loses no alert`, async () => {
      await addBook(db, { quick, slow });
      await db.sync();
      expect(await db.sql('SELECT FROM argus_private.feeds')).to.have.length(1);
      const locker = await db.connect();
      await locker.query('SELECT pg_advisory_lock(666)');
      for (const id of [1, 2]) {
        await db.sql(`INSERT INTO t VALUES (${id}, 1, 666)`);
        await agrees('quick');
      }
      expect(await openRows(db, 'slow')).to.eql([]);
      await locker.query('SELECT pg_advisory_unlock(666)');
      await expectAgreement(db, 'slow', LARGE);
    });
  }

  const [slow, quick] = PATTERN_CASES['a query over all the output of one'];

  it('keep no other table’s alerts waiting while they are built', async () => {
    const other = LARGE.replace('FROM t', 'FROM u');
    await db.sql('INSERT INTO t VALUES (1, 1, 666)');
    await db.add('other', other);
    await db.sync();
    const locker = await db.connect();
    await locker.query('SELECT pg_advisory_lock(666)');
    await addBook(db, { quick, slow });
    const stalled = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`;
    await eventually(async () => expect(await db.sql(stalled)).to.have.length(1));
    await db.sql('INSERT INTO u VALUES (1, 1, 20)');
    await agrees('other', other);
    await locker.query('SELECT pg_advisory_unlock(666)');
    for (const name of ['quick', 'slow']) await expectAgreement(db, name, LARGE);
  });

  it('are not merged with one whose query would hold them up', async () => {
    // It is slow only where others wait for it, and its time limit is short.
    await db.sql(`
      CREATE FUNCTION stall_later(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
      BEGIN
        RETURN CASE WHEN current_setting('statement_timeout')::interval > '5 s' THEN n ELSE public.stall(n) END;
      END $$;
      INSERT INTO t VALUES (1, 1, 666)`);
    await db.add('quick', quick);
    await db.sync();
    await (await db.connect()).query('SELECT pg_advisory_lock(666)');
    await db.add('slow', slow.replace('stall', 'stall_later'));
    const apart = 'SELECT name FROM argus_private.runs WHERE apart';
    await eventually(async () => expect(await db.sql(apart)).to.eql([{ name: 'slow' }]));
    await db.sql('INSERT INTO t VALUES (2, 1, 20)');
    await agrees('quick');
  });
});
