import { expect } from 'chai';
import { expectAgreement, expectOpen, openRows, story } from '../tools/expectations.js';
import { LARGE, RECURSIVE, useEngine } from '../tools/fixtures.js';

describe('a profile', () => {
  const db = useEngine();
  const set = (column: string, value: unknown) => db.sql(`UPDATE argus.profiles SET ${column} = $1`, [value]);

  /** Leaves alerts open for rows 1 and 2, in that order. Row 3 does not match. */
  async function raiseTwo(columns = {}) {
    await db.add('p', LARGE, columns);
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await db.sync();
    await db.sql('INSERT INTO t VALUES (2, 1, 30), (3, 1, 5)');
    await db.sync();
  }
  const sequel = async () => (await story(db, 'p', 'id')).slice(2);

  for (const [backfill, events] of [
    [false, ['resolved 2']],
    [true, ['resolved 2', 'raised 3']],
  ] as const) {
    it(
      `when edited keeps alerts that still match, ` + `and ${backfill ? 'raises' : 'silences'} old rows that newly do`,
      async () => {
        await raiseTwo({ backfill });
        await set('query', 'SELECT id, v FROM t WHERE v < 25');
        expect(await sequel()).to.have.members(events);
      },
    );
  }

  it('when edited with no engine running alerts on rows committed after the edit', async () => {
    await raiseTwo();
    await db.stop();
    await set('query', 'SELECT id, v FROM t WHERE v > 1');
    await db.sql('INSERT INTO t VALUES (4, 1, 5)');
    await db.start();
    expect(await sequel()).to.eql(['raised 4']);
  });

  it('when edited to show another column updates its alerts in place', async () => {
    await raiseTwo();
    await set('query', 'SELECT id, k, v FROM t WHERE v > 10');
    expect(await sequel()).to.have.members(['updated 1', 'updated 2']);
  });

  it('when edited to the other strategy and back keeps its alerts', async () => {
    await raiseTwo({ key: ['id'] });
    for (const [query, strategy] of [
      [RECURSIVE, 'rerun'],
      [LARGE, 'incremental'],
    ]) {
      await set('query', query);
      expect(await sequel()).to.eql([]);
      expect(await db.status('p')).to.include({ strategy });
    }
  });

  it('when given a severity and a description adds no event', async () => {
    await raiseTwo();
    await db.sql(`UPDATE argus.profiles SET severity = 'high', description = 'Large values'`);
    expect(await sequel()).to.eql([]);
  });

  it('when paused stands still, and then catches up with the present', async () => {
    await raiseTwo();
    await set('enabled', false);
    await db.sync();
    await db.sql('DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (4, 1, 40), (5, 1, 50)');
    expect(await sequel()).to.eql([]);
    expect(await db.status('p')).to.include({ state: 'paused' });
    await db.sql('DELETE FROM t WHERE id = 5');
    await set('enabled', true);
    expect(await sequel()).to.have.members(['resolved 1', 'raised 4']);
  });

  it('when registered paused raises nothing until it is enabled', async () => {
    await db.add('p', LARGE, { backfill: true, enabled: false });
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    expect(await story(db, 'p')).to.eql([]);
    await set('enabled', true);
    await expectOpen(db, 'p', [{ id: 1, v: 20 }]);
  });

  it('when renamed takes its open alerts along', async () => {
    await raiseTwo();
    const ids = async (name: string) => (await db.alerts(name)).map(({ id }) => id);
    const before = await ids('p');
    await set('name', 'q');
    await expectAgreement(db, 'q');
    expect(await ids('q')).to.eql(before);
    expect(await openRows(db, 'p')).to.eql([]);
  });

  it('when deleted resolves its alerts and keeps them', async () => {
    await raiseTwo();
    await db.sql('DELETE FROM argus.profiles; INSERT INTO t VALUES (4, 1, 40)');
    expect(await sequel()).to.have.members(['resolved 1', 'resolved 2']);
    expect((await db.alerts('p')).map(({ open }) => open)).to.eql([false, false]);
    expect(await db.status('p')).to.equal(undefined);
  });

  it('when deleted and registered again under its name starts afresh', async () => {
    await raiseTwo();
    await db.sql('BEGIN; DELETE FROM argus.profiles');
    await db.add('p', LARGE);
    await db.sql('COMMIT');
    await expectAgreement(db, 'p');
    expect((await db.alerts('p')).map(({ open }) => open)).to.eql([false, false, true, true]);
  });

  it('may end in a semicolon and hold comments', async () => {
    await db.add('p', `/* large; */ ${LARGE} -- above ten\n; -- done`);
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await expectOpen(db, 'p', [{ id: 1, v: 20 }]);
  });
});
