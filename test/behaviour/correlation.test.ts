import { expect } from 'chai';
import { expectOpen, expectTurnedDown } from '../tools/expectations.js';
import { useEngine } from '../tools/fixtures.js';

const CYCLE = /cycle|itself|its own/i;

const openIn = (profile: string) =>
  `SELECT (data ->> 'k')::int AS k FROM argus.alerts WHERE profile = '${profile}' AND resolved_at IS NULL`;

describe('a profile that reads argus.alerts', () => {
  const db = useEngine();
  beforeEach(async () => {
    await db.add('in t', 'SELECT id, k FROM t');
    await db.add('in u', 'SELECT id, k FROM u');
  });

  it('follows the alerts of others within one sync, through several levels', async () => {
    await db.add('both', `${openIn('in t')} INTERSECT ${openIn('in u')}`);
    await db.add('escalated', `SELECT count(*) FROM (${openIn('both')}) b HAVING count(*) > 0`);
    await db.sql('INSERT INTO t VALUES (1, 1, 0), (2, 2, 0); INSERT INTO u VALUES (1, 2, 0)');
    await expectOpen(db, 'escalated', [{ count: 1 }]);
    await expectOpen(db, 'both', [{ k: 2 }]);
    expect(await db.status('both')).to.include({ strategy: 'incremental' });
    await db.sql('UPDATE u SET k = 3');
    await expectOpen(db, 'escalated', []);
  });

  it('can count resolved alerts, to find a key that flaps', async () => {
    await db.add(
      'flapping',
      `SELECT data -> 'k' AS k FROM argus.alerts WHERE profile = 'in t' GROUP BY 1 HAVING count(resolved_at) >= 2`,
    );
    for (const statement of Array(2).fill(['INSERT INTO t VALUES (1, 1, 0)', 'DELETE FROM t']).flat()) {
      await expectOpen(db, 'flapping', []);
      await db.sql(statement);
    }
    await expectOpen(db, 'flapping', [{ k: 1 }]);
  });

  it('sees the alerts of a deleted profile resolve', async () => {
    await db.add('echo', openIn('in t'));
    await db.sql('INSERT INTO t VALUES (1, 1, 0)');
    await expectOpen(db, 'echo', [{ k: 1 }]);
    await db.sql(`DELETE FROM argus.profiles WHERE name = 'in t'`);
    await expectOpen(db, 'echo', []);
  });

  it('is refused if it reads its own', async () => {
    await expectTurnedDown(db, 'self', db.add('self', openIn('self')), CYCLE);
  });

  it('is refused if an edit closes a cycle', async () => {
    await db.add('first', openIn('in t'));
    await db.add('second', openIn('first'));
    await db.sync();
    const edit = db.sql(`UPDATE argus.profiles SET query = $1 WHERE name = 'first'`, [openIn('second')]);
    await expectTurnedDown(db, 'first', edit, CYCLE);
  });
});
