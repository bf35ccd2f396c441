import { expect } from 'chai';
import { verify } from '../../src/inspection/verify.js';
import { expectAgreement, expectOpen } from '../tools/expectations.js';
import { LARGE, TOTALS, useEngine } from '../tools/fixtures.js';

describe('verify', () => {
  const db = useEngine();
  const differences = async (options = {}) =>
    (await verify(db.url, options)).filter(({ missing, extra }) => missing + extra > 0);

  beforeEach(async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 20), (2, 2, 20)');
    await db.add('large', LARGE);
    await db.add('totals', TOTALS);
    await db.add('silent', LARGE, {});
    await db.sync();
  });

  it('finds nothing wrong with silent rows, a paused profile or a fresh write', async () => {
    await db.sql(`UPDATE argus.profiles SET enabled = false WHERE name = 'totals'; INSERT INTO t VALUES (3, 3, 20)`);
    expect(await differences()).to.eql([]);
  });

  const FIRST = `profile = 'large' AND data ->> 'id' = '1'`;
  const DAMAGE = {
    'an alert that was deleted': { statement: `DELETE FROM argus.alerts WHERE ${FIRST}`, missing: 1, extra: 0 },
    'an alert that was resolved by hand': {
      statement: `UPDATE argus.alerts SET resolved_at = now() WHERE ${FIRST}`,
      missing: 1,
      extra: 0,
    },
    'an alert whose data was changed': {
      statement: `UPDATE argus.alerts SET data = data || '{"v": 0}' WHERE ${FIRST}`,
      missing: 1,
      extra: 1,
    },
  };

  for (const [title, { statement, missing, extra }] of Object.entries(DAMAGE)) {
    it(`reports ${title}, and repairs it only when asked`, async () => {
      db.expects('verify');
      await db.sql(statement);
      expect(await differences({ name: 'totals' })).to.eql([]);
      expect(await differences()).to.eql([{ name: 'large', missing, extra }]);
      expect(await differences({ name: 'large' })).to.have.length(1);
      await verify(db.url, { repair: true });
      await expectAgreement(db, 'large');
      await expectOpen(db, 'silent', []);
      expect(await differences()).to.eql([]);
    });
  }

  it('repairs intermediate state that missed a change', async () => {
    db.expects('verify');
    await db.stop();
    await db.sql('UPDATE t SET v = 30 WHERE id = 1');
    // Empties the log, as if the write had never been captured.
    const logs = await db.sql(`SELECT 'argus_private.log_' || id AS name FROM argus_private.sources`);
    await db.sql(`TRUNCATE argus_private.changes, ${logs.map(({ name }) => name)}`);
    await db.start();
    expect(await differences({ name: 'totals' })).to.have.length(1);
    await verify(db.url, { name: 'totals', repair: true });
    await db.sql('INSERT INTO t VALUES (3, 1, 1)');
    await expectAgreement(db, 'totals');
  });
});
