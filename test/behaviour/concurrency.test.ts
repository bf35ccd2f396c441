import { expect } from 'chai';
import { refusal } from '../support/refusal.js';
import { expectAgreement, expectOpen, story } from '../tools/expectations.js';
import { LARGE, TOTALS, useEngine } from '../tools/fixtures.js';

describe('concurrent transactions', () => {
  const db = useEngine();

  async function begin(statements: string) {
    const client = await db.connect();
    await client.query(`BEGIN; ${statements}`);
    return client;
  }

  it('alert once each when they commit out of order, and the later does not wait', async () => {
    await db.add('large', LARGE);
    await db.sync();
    const slow = await begin('INSERT INTO t VALUES (1, 1, 20)');
    await db.sql('INSERT INTO t VALUES (2, 1, 20)');
    expect(await story(db, 'large', 'id')).to.eql(['raised 2']);
    await slow.query('COMMIT');
    expect(await story(db, 'large', 'id')).to.eql(['raised 2', 'raised 1']);
  });

  it('join rows that neither could see of the other', async () => {
    await db.add('pairs', 'SELECT t.id FROM t JOIN u USING (k)');
    const writers = [await begin('INSERT INTO t VALUES (1, 1, 0)'), await begin('INSERT INTO u VALUES (1, 1, 0)')];
    await Promise.all(writers.map((writer) => writer.query('COMMIT')));
    expect(await story(db, 'pairs', 'id')).to.eql(['raised 1']);
  });

  it('leave two of four equal rows when each deletes one', async () => {
    await db.sql('CREATE TABLE bag AS SELECT 1 AS v FROM generate_series(1, 4)');
    await db.add('bag', 'SELECT v FROM bag');
    await db.sync();
    const deleteOne = 'DELETE FROM bag WHERE ctid = (SELECT ctid FROM bag LIMIT 1 FOR UPDATE SKIP LOCKED)';
    for (const writer of [await begin(deleteOne), await begin(deleteOne)]) await writer.query('COMMIT');
    await expectOpen(db, 'bag', [{ v: 1 }, { v: 1 }]);
  });

  for (const backfill of [true, false]) {
    it(`count once a row in flight while a profile is added, ${backfill ? 'with' : 'without'} backfill`, async () => {
      await db.sql(`SELECT argus.watch('t')`);
      const writer = await begin('INSERT INTO t VALUES (1, 1, 20)');
      await db.add('totals', TOTALS, { backfill });
      await expectOpen(db, 'totals', []);
      await writer.query('COMMIT');
      expect(await story(db, 'totals', 'total')).to.eql(['raised 20']);
    });
  }

  it('count a row in flight when a new profile reads a column that no other did', async () => {
    await db.add('large', LARGE);
    await db.sync();
    const writer = await begin('INSERT INTO t VALUES (1, 7, 20)');
    await db.add('totals', TOTALS);
    await writer.query('COMMIT');
    await expectOpen(db, 'totals', [{ k: 7, total: 20 }]);
  });

  it('count a row from a snapshot older than the capture', async () => {
    const writer = await begin('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    await db.add('large', LARGE, {});
    await db.sync();
    await writer.query('INSERT INTO t VALUES (1, 1, 20); COMMIT');
    await expectOpen(db, 'large', [{ id: 1, v: 20 }]);
  });

  it('are not left queueing behind a first profile that cannot have its lock', async () => {
    const long = await begin('INSERT INTO t VALUES (1, 1, 20)');
    const other = await db.connect();
    const refused = refusal(db.add('large', LARGE), /lock/i);
    await other.query('INSERT INTO t VALUES (2, 1, 20)');
    await refused;
    await long.query('COMMIT');
    await db.add('large', LARGE);
    await expectAgreement(db, 'large');
  });

  it('that hold what pg_dump holds stop no profile from being added, served or deleted', async () => {
    await db.add('first', TOTALS);
    await db.sync();
    const tables = await db.sql(
      `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
       WHERE tableowner = current_user AND schemaname !~ '^pg_'`,
    );
    const dump = await begin(
      `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1;
       LOCK ${tables.map(({ name }) => name)} IN ACCESS SHARE MODE`,
    );
    await db.add('second', 'SELECT t.id FROM t JOIN u USING (k)');
    await db.sql(`DELETE FROM argus.profiles WHERE name = 'first'`);
    await db.sql('INSERT INTO t VALUES (1, 1, 20); INSERT INTO u VALUES (1, 1, 20)');
    await expectOpen(db, 'second', [{ id: 1 }]);
    await dump.query('COMMIT');
  });
});
