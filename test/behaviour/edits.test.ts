import { expect } from 'chai';
import { expectFailure, expectOpen, openRows, story } from '../tools/expectations.js';
import { LARGE, letPass, RECURSIVE, useEngine } from '../tools/fixtures.js';

describe('edits that the engine hears of late', () => {
  const db = useEngine();
  const edit = (query: string) => db.sql(`UPDATE argus.profiles SET query = $1 WHERE name = 'p'`, [query]);

  for (const [strategy, query] of Object.entries({ incremental: LARGE, rerun: RECURSIVE })) {
    const wider = query.replace('v > 10', 'v > 5');

    it(`raises the rows that the old text had yet to see (${strategy})`, async () => {
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await db.add('p', query, {});
      await expectOpen(db, 'p', []);
      await db.stop();
      await db.sql('INSERT INTO t VALUES (2, 1, 20), (3, 1, 7)');
      await edit(wider);
      await db.start();
      await expectOpen(db, 'p', [{ id: 2, v: 20 }]);
    });

    it(`keeps for the resume what a paused profile missed before an edit (${strategy})`, async () => {
      await db.add('p', query, {});
      await db.sql('UPDATE argus.profiles SET enabled = false');
      await db.sync();
      await db.sql('INSERT INTO t VALUES (2, 1, 20), (3, 1, 7)');
      await edit(wider);
      expect(await story(db, 'p')).to.eql([]);
      await db.sql('UPDATE argus.profiles SET enabled = true');
      await expectOpen(db, 'p', [{ id: 2, v: 20 }]);
    });

    it(`raises nothing for a profile that was registered paused (${strategy})`, async () => {
      await db.stop();
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await db.add('p', query, { enabled: false });
      await db.sql('INSERT INTO t VALUES (2, 1, 20)');
      await db.start();
      expect(await story(db, 'p')).to.eql([]);
      await db.sql('UPDATE argus.profiles SET enabled = true');
      await expectOpen(db, 'p', [{ id: 2, v: 20 }]);
    });

    it(`raises a row that came due between registration and the engine's start (${strategy})`, async () => {
      await db.stop();
      await db.sql(
        `CREATE TABLE jobs (id int PRIMARY KEY, v int, due timestamptz);
         INSERT INTO jobs VALUES (1, 20, now() - interval '1 s'), (2, 20, now() + interval '1 s')`,
      );
      await db.add('p', query.replace('t WHERE v > 10', 'jobs WHERE due < now()'), {});
      await letPass(db, '1.1 s');
      await db.start();
      await expectOpen(db, 'p', [{ id: 2, v: 20 }]);
    });
  }

  for (const [title, change] of Object.entries({
    'a new column': 'ALTER TABLE t ADD c int',
    'a retyped column': 'ALTER TABLE t ALTER k TYPE bigint',
  })) {
    it(`keeps a profile's old rows silent though an earlier one has to be recomputed after ${title}`, async () => {
      db.expects('schema', 'gap');
      await db.stop();
      await db.add('early', 'SELECT id FROM t WHERE v < 0', {});
      await db.sql(change);
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await db.add('p', LARGE, {});
      await db.sql('INSERT INTO t VALUES (2, 1, 20)');
      await db.start();
      await expectOpen(db, 'p', [{ id: 2, v: 20 }]);
    });
  }

  it('replays a burst for a backfilled profile though another is registered after it', async () => {
    await db.stop();
    await db.add('p', LARGE);
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await letPass(db, '0.7 s');
    await db.sql('DELETE FROM t');
    await db.add('later', LARGE);
    await letPass(db, '1.1 s');
    await db.start();
    expect(await story(db, 'p', 'id')).to.eql(['raised 1', 'resolved 1']);
    expect(await story(db, 'later')).to.eql([]);
  });

  for (const [title, change] of Object.entries({
    edited: `UPDATE argus.profiles SET query = 'SELECT id FROM u'`,
    deleted: 'DELETE FROM argus.profiles',
  })) {
    it(`shows no row written after a right was revoked, though the profile has been ${title} since`, async () => {
      db.expects('schema');
      const analyst = await db.createRole(`${db.name}_analyst`);
      await db.sql(`SELECT argus.grant_analyst('${analyst}'); GRANT SELECT ON t, u TO ${analyst}`);
      const client = await db.connect(analyst);
      await client.query(`INSERT INTO argus.profiles (name, query) VALUES ('p', $1)`, [LARGE]);
      await db.sync();
      await db.stop();
      await db.sql(`REVOKE SELECT ON t FROM ${analyst}`);
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await client.query(change);
      await db.start();
      expect(await story(db, 'p')).to.eql([]);
    });
  }

  it('takes the edit of a timer profile whose unreported rows have a duplicate key', async () => {
    await db.add('p', 'SELECT k, v FROM t', { backfill: true, key: ['k'], every: '1 hour' });
    await db.sync();
    await db.sql('INSERT INTO t VALUES (1, 1, 20), (2, 1, 30)');
    await expectFailure(db, 'p', /duplicate key/);
    await db.sql(`UPDATE argus.profiles SET key = NULL`);
    await db.sql(`CALL argus.sync('5 s')`);
    expect(await openRows(db, 'p')).to.have.length(2);
  });
});
