import { expect } from 'chai';
import { expectAgreement } from '../tools/expectations.js';
import { useEngine } from '../tools/fixtures.js';
import { footprint } from '../tools/footprint.js';
import { eventually } from '../tools/wait.js';

/** Formats for PostgreSQL's `format`, which is given each profile's number. */
const SHAPES = {
  filter: 'SELECT id FROM t WHERE k = %1$s %% 10 AND v > %1$s',
  join: 'SELECT t.id, u.id AS partner FROM t JOIN u USING (k) WHERE t.v > %1$s AND u.v < %1$s + 5',
  total: 'SELECT k, sum(v) FROM t WHERE v <> %1$s GROUP BY k HAVING sum(v) > %1$s',
  absence: 'SELECT id FROM t WHERE v = %1$s AND NOT EXISTS (SELECT FROM u WHERE u.k = t.k AND u.v > %1$s)',
  window: 'SELECT id FROM (SELECT id, v - lag(v) OVER (PARTITION BY k ORDER BY id) AS rise FROM t) d WHERE rise > %1$s',
};

const ROWS = 'SELECT i, i % 10, i * 7 % 30 FROM generate_series(1, 30) i';

describe('sharing', () => {
  const db = useEngine();

  async function addFamily(shape: keyof typeof SHAPES, first: number, last: number) {
    await db.sql(
      `INSERT INTO argus.profiles (name, query, backfill) SELECT $1 || i, format($2, i), true
       FROM generate_series($3::int, $4) i`,
      [shape, SHAPES[shape], first, last],
    );
  }

  async function deleteAllAndExpect({ tables, rows }: { tables: number; rows: number }) {
    await db.sql('DELETE FROM argus.profiles');
    await db.sync();
    await eventually(async () => {
      const left = await footprint(db);
      expect(left.tables, 'tables').to.equal(tables);
      expect(left.rows, 'rows').to.be.at.most(rows + 10);
    });
  }

  for (const shape of Object.keys(SHAPES) as (keyof typeof SHAPES)[]) {
    it(`100 profiles of one ${shape} need no more tables than 5, and leave none`, async () => {
      await db.sql(`INSERT INTO t ${ROWS}; INSERT INTO u ${ROWS}`);
      const start = await footprint(db);
      await addFamily(shape, 1, 5);
      await db.sync();
      const { tables } = await footprint(db);
      await addFamily(shape, 6, 100);
      await db.sql('UPDATE t SET v = v + 1');
      for (const number of [1, 6, 22, 100]) await expectAgreement(db, shape + number);
      await eventually(async () => expect((await footprint(db)).tables).to.be.at.most(tables));
      await deleteAllAndExpect(start);
    });
  }

  it('5,000 profiles can be added and deleted repeatedly', async function () {
    this.timeout(180_000);
    await db.sql(`INSERT INTO t ${ROWS}`);
    const start = await footprint(db);
    for (let round = 0; round < 2; round++) {
      await addFamily('filter', 1, 4000);
      await addFamily('join', 1, 1000);
      await expectAgreement(db, 'filter1');
      expect(await db.sql(`SELECT state, count(*)::int FROM argus.profile_status GROUP BY state`)).to.eql([
        { state: 'active', count: 5000 },
      ]);
      await deleteAllAndExpect(start);
    }
  });

  const JOIN = 'SELECT t.id, u.id AS partner FROM t JOIN u USING (k)';
  const PAIR: Record<string, string> = { wide: `${JOIN} WHERE t.v > 5`, narrow: `${JOIN} WHERE t.v > 15 AND u.v < 20` };

  for (const order of [
    ['wide', 'narrow'],
    ['narrow', 'wide'],
  ]) {
    for (const [deleted, kept] of [order, order.toReversed()]) {
      it(`a join serves ${order.join(' then ')}, and ${kept} once ${deleted} is deleted`, async () => {
        await db.sql(`INSERT INTO t ${ROWS}; INSERT INTO u ${ROWS}`);
        const changeAndCheck = async (...names: string[]) => {
          await db.sql(
            'UPDATE t SET v = (v + 11) % 30 WHERE id % 2 = 0; UPDATE u SET k = (k + 1) % 10 WHERE id % 3 = 0',
          );
          for (const name of names) await expectAgreement(db, name);
        };
        for (const [index, name] of order.entries()) {
          await db.add(name, PAIR[name]);
          await changeAndCheck(...order.slice(0, index + 1));
        }
        await db.sql('DELETE FROM argus.profiles WHERE name = $1', [deleted]);
        await changeAndCheck(kept);
      });
    }
  }
});
