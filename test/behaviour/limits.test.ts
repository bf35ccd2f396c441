import { expectFailure, expectOpen, expectRecovery } from '../tools/expectations.js';
import { useEngine } from '../tools/fixtures.js';

// Each query is harmless on an empty table and passes its limit on 3,000 rows.
const LIMITS = {
  matches: { setting: 'max_matches = 100', query: 'SELECT id FROM t', cause: /max_matches/ },
  state: {
    setting: 'max_state_rows = 100',
    query: 'SELECT v FROM t GROUP BY v HAVING count(*) > 1',
    cause: /max_state_rows/,
  },
  time: {
    setting: `max_step_time = '1 second', max_build_time = '1 second'`,
    query: 'SELECT a.id FROM t a, t b, t c WHERE a.v + b.v + c.v < 0',
    cause: /max_(step|build)_time/,
  },
};

describe('a profile that passes its limit', () => {
  const db = useEngine();

  for (const [limit, { setting, query, cause }] of Object.entries(LIMITS)) {
    it(`on ${limit} fails alone, names the setting, and recovers`, async () => {
      await db.sql(`UPDATE argus.settings SET ${setting}`);
      await db.add('greedy', query);
      await db.add('modest', 'SELECT id FROM t WHERE v = 7');
      await db.sync();
      await db.sql('INSERT INTO t SELECT i, 1, i FROM generate_series(1, 3000) i');
      await expectFailure(db, 'greedy', cause);
      await expectOpen(db, 'modest', [{ id: 7 }]);
      await db.sql('DELETE FROM t WHERE id > 10');
      await expectRecovery(db, 'greedy');
    });
  }

  it('recovers when the limit is raised', async () => {
    await db.sql('UPDATE argus.settings SET max_matches = 2; INSERT INTO t SELECT generate_series(1, 5)');
    await db.add('greedy', 'SELECT id FROM t');
    await expectFailure(db, 'greedy', /max_matches/);
    await db.sql('UPDATE argus.settings SET max_matches = DEFAULT');
    await expectRecovery(db, 'greedy');
  });
});
