import { expect } from 'chai';
import { useDatabase } from '../support/database.js';
import { addBook, bookOf, expectBook } from '../tools/book.js';
import { expectFailure } from '../tools/expectations.js';

const several = (make: (i: number) => string) => Array.from({ length: 6 }, (_, i) => make(i + 1));

const FILTERS = bookOf(
  'filter',
  several((i) => `SELECT id FROM t WHERE s LIKE '%word${i}%'${' AND v > 0'.repeat(i)}`),
);
const TOTAL = { total: 'SELECT k, sum(100 / v) FROM t WHERE k > 0 GROUP BY k HAVING count(*) >= 3' };
const JOIN = { pair: `SELECT a.id, b.id AS other FROM t a JOIN t b ON a.k = -b.k WHERE a.k > 0` };

describe('small steps that match nothing', () => {
  const db = useDatabase({ installed: true });

  const valueOf = async (query: string) => Object.values((await db.sql(query))[0] ?? {})[0];

  /** Returns whether the engine's last step was a quiet one. */
  async function insert(values: string) {
    await db.sql(`INSERT INTO t (k, v, s) VALUES (${values})`);
    await db.sync();
    return valueOf(`SELECT query LIKE '%"quiet"%' FROM pg_stat_activity
      WHERE datname = current_database() AND application_name = 'argus steps' AND query <> 'SELECT'
      ORDER BY query_start DESC LIMIT 1`);
  }

  async function calmDown(book: Record<string, string>, values: (i: number) => string) {
    await db.sql('CREATE TABLE t (id serial PRIMARY KEY, k int, v int, s text)');
    await db.start();
    await addBook(db, book);
    let quiet = 0;
    for (let i = 1; i <= 12; i++) if (await insert(values(i))) quiet++;
    expect(quiet).to.be.greaterThan(0);
  }

  it('do not hide the row that a filter wants, or its removal', async () => {
    await calmDown(FILTERS, () => `0, 1, 'nothing'`);
    await insert(`0, 1, 'a word3'`);
    await expectBook(db, FILTERS);
    for (let i = 0; i < 4; i++) await insert(`0, 1, 'nothing'`);
    await db.sql(`DELETE FROM t WHERE s = 'a word3'`);
    await expectBook(db, FILTERS);
    expect(await valueOf('SELECT count(resolved_at)::int FROM argus.alerts')).to.equal(1);
  });

  it('keep their state, and leave none of it behind when they turn out to match', async () => {
    await calmDown(JOIN, (i) => `${i}, 1, ''`);
    for (const k of [-12, 100, 101, 102, 12, -100]) await insert(`${k}, 1, ''`);
    await expectBook(db, JOIN);
    expect(await valueOf('SELECT count(*)::int FROM argus.alerts')).to.equal(3);
  });

  it('lay an error to its profile', async () => {
    await calmDown(TOTAL, () => `0, 1, ''`);
    await insert(`1, 0, ''`);
    await expectFailure(db, 'total', /division by zero/);
  });
});
