import { expect } from 'chai';
import { expectAgreement, story } from '../tools/expectations.js';
import { LARGE, letPass, TOTALS, useEngine } from '../tools/fixtures.js';
import { footprint, health } from '../tools/footprint.js';

describe('after downtime', () => {
  const db = useEngine();

  async function stopWith(profiles: Record<string, string>) {
    for (const [name, query] of Object.entries(profiles)) await db.add(name, query);
    await db.sync();
    await db.stop();
  }

  it('a burst that came and went is raised and then resolved', async () => {
    await db.sql('CREATE TABLE logins (k int, at timestamptz DEFAULT now())');
    await stopWith({
      deleted: LARGE,
      expired: `SELECT k FROM logins WHERE at > now() - interval '2 seconds' GROUP BY k HAVING count(*) >= 3`,
    });
    await db.sql('INSERT INTO t VALUES (1, 1, 20); INSERT INTO logins VALUES (1), (1), (1)');
    await letPass(db, '3 seconds');
    await db.sql('DELETE FROM t');
    await db.start();
    for (const name of ['deleted', 'expired']) expect(await story(db, name), name).to.eql(['raised', 'resolved']);
  });

  it('no half of a transaction is ever seen', async () => {
    await stopWith({
      unbalanced: 'SELECT sum(v) FROM (SELECT v FROM t UNION ALL SELECT v FROM u) s HAVING sum(v) <> 0',
    });
    for (let batch = 0; batch < 3; batch++) {
      const ids = `generate_series(${batch * 20_000 + 1}, ${(batch + 1) * 20_000})`;
      await db.sql(`INSERT INTO t SELECT ${ids}, 1, 1; INSERT INTO u SELECT ${ids}, 1, -1`);
    }
    await db.start();
    expect(await story(db, 'unbalanced')).to.eql([]);
    expect(await health(db)).to.include({ last_gap: null });
  });

  it('a backlog past max_backlog has stopped growing, and the gap is mended and reported', async () => {
    db.expects('gap');
    await db.sql('UPDATE argus.settings SET max_backlog = 200000; INSERT INTO t VALUES (0, 0, 20)');
    await stopWith({ totals: TOTALS, first: `${LARGE} AND id = 0` });
    async function growth(firstBatch: number) {
      const before = await footprint(db);
      for (let batch = firstBatch; batch < firstBatch + 20; batch++) {
        await db.sql('INSERT INTO t SELECT $1 * 2000 + i, 1 + i % 5, 1 FROM generate_series(1, 2000) i', [batch]);
      }
      return (await footprint(db)).bytes - before.bytes;
    }
    await growth(0);
    expect(await growth(20)).to.be.below(200_000);

    await db.start();
    await expectAgreement(db, 'totals');
    expect(await story(db, 'first')).to.eql(['raised']);
    expect((await health(db)).last_gap).not.to.equal(null);
    await db.sql('DELETE FROM t WHERE id = 1');
    await expectAgreement(db, 'totals');
  });
});
