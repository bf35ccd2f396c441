import { expect } from 'chai';
import { expectOpen, story } from '../tools/expectations.js';
import { LARGE, RECURSIVE, TOTALS, useEngine } from '../tools/fixtures.js';

describe('without backfill', () => {
  const db = useEngine();
  beforeEach(() => db.sql('INSERT INTO t VALUES (1, 1, 20)'));
  const suppressed = async () => Number((await db.status('p')).suppressed);

  for (const [strategy, query] of Object.entries({ incremental: LARGE, rerun: RECURSIVE })) {
    describe(`a profile that is ${strategy}`, () => {
      const add = () => db.add('p', query, { key: ['id'] });

      it('keeps an old key silent through updates, until it leaves and comes back', async () => {
        await add();
        await db.sql('UPDATE t SET v = 30; INSERT INTO t VALUES (2, 1, 20)');
        expect(await story(db, 'p', 'id')).to.eql(['raised 2']);
        expect(await suppressed()).to.equal(1);
        await db.sql('UPDATE t SET v = 0 WHERE id = 1');
        expect(await story(db, 'p', 'id')).to.eql(['raised 2']);
        expect(await suppressed()).to.equal(0);
        await db.sql('UPDATE t SET v = 40 WHERE id = 1');
        expect(await story(db, 'p', 'id')).to.eql(['raised 2', 'raised 1']);
      });

      it('raises the silent rows when backfill is set later', async () => {
        await add();
        await db.sql('UPDATE t SET v = 30');
        await expectOpen(db, 'p', []);
        await db.sql('UPDATE argus.profiles SET backfill = true');
        expect(await story(db, 'p', 'id', 'v')).to.eql(['raised 1 30']);
        expect(await suppressed()).to.equal(0);
      });

      it('starts at its own commit, with no engine running', async () => {
        await db.stop();
        const analyst = await db.connect();
        await db.sql(`SELECT argus.watch('t')`);
        await analyst.query('BEGIN');
        await analyst.query(`INSERT INTO argus.profiles (name, query, key) VALUES ('p', $1, '{id}')`, [query]);
        await db.sql('INSERT INTO t VALUES (2, 1, 20)');
        await analyst.query('COMMIT');
        await db.sql('INSERT INTO t VALUES (3, 1, 20)');
        expect(await db.status('p')).to.include({ state: 'pending' });
        await db.start();
        expect(await story(db, 'p', 'id')).to.eql(['raised 3']);
        expect(await db.status('p')).to.include({ strategy });
      });
    });
  }

  it('an old group stays silent as it grows, and old rows count towards a new one', async () => {
    await db.sql('INSERT INTO t VALUES (2, 2, 6)');
    await db.stop();
    await db.add('p', TOTALS, {});
    await db.sql('INSERT INTO t VALUES (3, 1, 6), (4, 2, 6)');
    await db.start();
    await expectOpen(db, 'p', [{ k: 2, total: 12 }]);
  });

  it('an old row alerts when another table makes it match', async () => {
    await db.add('p', 'SELECT t.id FROM t JOIN u USING (k)', {});
    await db.sql('INSERT INTO u VALUES (1, 1, 0)');
    await expectOpen(db, 'p', [{ id: 1 }]);
  });

  it('rows written in the transaction that registers it are old', async () => {
    await db.sql('BEGIN; INSERT INTO t VALUES (2, 1, 20)');
    await db.add('p', LARGE, {});
    await db.sql('INSERT INTO t VALUES (3, 1, 20); COMMIT');
    await expectOpen(db, 'p', []);
    expect(await suppressed()).to.equal(3);
  });

  it('profiles of one shape each have their own start', async () => {
    await db.stop();
    await db.add('early', LARGE, {});
    await db.sql('INSERT INTO t VALUES (2, 1, 20)');
    await db.add('late', LARGE, {});
    await db.sql('INSERT INTO t VALUES (3, 1, 30)');
    await db.start();
    await expectOpen(db, 'early', [
      { id: 2, v: 20 },
      { id: 3, v: 30 },
    ]);
    await expectOpen(db, 'late', [{ id: 3, v: 30 }]);
  });

  it('of identical rows, one with an alert leaves first, but a resumed profile keeps its alerts', async () => {
    for (const name of ['running', 'resumed']) await db.add(name, 'SELECT v FROM t', {});
    await db.sql('INSERT INTO t VALUES (2, 1, 20)');
    await db.sync();
    await db.sql(`UPDATE argus.profiles SET enabled = false WHERE name = 'resumed'`);
    await db.sync();
    await db.sql('DELETE FROM t WHERE id = 1');
    await db.sql('UPDATE argus.profiles SET enabled = true');
    expect(await story(db, 'running', 'v')).to.eql(['raised 20', 'resolved 20']);
    expect(await story(db, 'resumed', 'v')).to.eql(['raised 20']);
    expect(await db.status('running')).to.include({ suppressed: '1' });
    expect(await db.status('resumed')).to.include({ suppressed: '0' });
  });

  it('silence lasts through a restart and a pause', async () => {
    await db.add('p', LARGE, {});
    for (const enabled of [false, true]) {
      await db.sync();
      await db.stop();
      await db.sql('UPDATE argus.profiles SET enabled = $1', [enabled]);
      await db.start();
    }
    await expectOpen(db, 'p', []);
    expect(await suppressed()).to.equal(1);
  });
});
