import { expect } from 'chai';
import { expectFailure, expectOpen } from '../tools/expectations.js';
import { LARGE, RECURSIVE, TOTALS, useSharedEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const PATTERN = `
  SELECT id, v FROM t
  MATCH_RECOGNIZE (PARTITION BY k ORDER BY id MEASURES a.id AS id, a.v AS v PATTERN (a) DEFINE a AS a.v > 10)`;

const LATE_START = /old rows cannot be told from new/;

describe('a profile without backfill whose first computation fails', () => {
  const db = useSharedEngine();
  beforeEach(() =>
    db.sql(`UPDATE argus.settings SET max_matches = DEFAULT, max_build_time = DEFAULT, max_backlog = DEFAULT;
      INSERT INTO t SELECT i, i, 20 FROM generate_series(1, 300) i`),
  );

  async function logRows(table: string) {
    const [{ id }] = await db.sql<{ id: number }>(
      'SELECT id FROM argus_private.sources WHERE relation = $1::regclass',
      [table],
    );
    return (await db.sql(`SELECT FROM argus_private.log_${id}`)).length;
  }

  async function failOnMatches(name: string, query: string) {
    await db.sql('UPDATE argus.settings SET max_matches = 100');
    await db.add(name, query, {});
    await expectFailure(db, name, /max_matches/);
  }

  /** A write has it retried soon. */
  async function recover(name: string, rows: Record<string, unknown>[]) {
    await db.sql('UPDATE argus.settings SET max_matches = DEFAULT, max_build_time = DEFAULT');
    await db.sql('UPDATE t SET v = v WHERE id = 3');
    await eventually(() => expectOpen(db, name, rows));
    expect(await db.alerts(name)).to.have.length(rows.length);
  }

  const CASES = {
    aggregate: { query: TOTALS, row: { k: 301, total: 20 } },
    rerun: { query: RECURSIVE, row: { id: 301, v: 20 } },
    pattern: { query: PATTERN, row: { id: 301, v: 20 } },
  };
  for (const [name, { query, row }] of Object.entries(CASES)) {
    it(`alerts only on the new row once the limit is raised: ${name}`, async () => {
      await failOnMatches(name, query);
      await db.sql('INSERT INTO t VALUES (301, 301, 20); DELETE FROM t WHERE id = 1');
      await recover(name, [row]);
    });
  }

  it('does so after running out of time', async () => {
    await db.sql(`UPDATE argus.settings SET max_build_time = '1 ms'`);
    await db.add('late', `${LARGE} AND length(repeat('x', 50000 + id)) > 0`, {});
    await expectFailure(db, 'late', /max_build_time/);
    await db.sql('INSERT INTO t VALUES (301, 1, 20)');
    await recover('late', [{ id: 301, v: 20 }]);
  });

  it('keeps only the net changes of its own tables, through a restart', async () => {
    await db.add('neighbour', 'SELECT id FROM u WHERE v < 0');
    await failOnMatches('pinned', LARGE);
    for (let round = 0; round < 4; round++) {
      await db.sql(`UPDATE t SET v = ${round % 2 ? 20 : 0}; INSERT INTO u VALUES (${round}, 1, 1)`);
      await db.sync();
    }
    await db.sql('INSERT INTO t VALUES (301, 1, 20)');
    await eventually(async () => expect([await logRows('t'), await logRows('u')]).to.eql([1, 0]));
    await db.stop();
    await db.start();
    await recover('pinned', [{ id: 301, v: 20 }]);
    await eventually(async () => expect(await logRows('t')).to.equal(0));
  });

  it('moves its start rather than fill the log, and alerts only on what comes after', async () => {
    db.expects(LATE_START);
    await failOnMatches('bulky', LARGE);
    await db.sql('UPDATE argus.settings SET max_backlog = 500000');
    for (const first of [1000, 3000]) {
      await db.sql(`INSERT INTO t SELECT i, 1, 0 FROM generate_series(${first}, ${first + 1499}) i`);
      await db.sync();
    }
    await eventually(async () => expect(await logRows('t')).to.equal(0));
    await db.sql('UPDATE argus.settings SET max_backlog = DEFAULT; INSERT INTO t VALUES (301, 1, 20)');
    await recover('bulky', [{ id: 301, v: 20 }]);
  });

  it('alerts only on the rows after a gap', async () => {
    db.expects(LATE_START, 'schema', /not captured/);
    for (const [name, { query }] of Object.entries(CASES)) await failOnMatches(`gap_${name}`, query);
    await db.sql('ALTER TABLE t ALTER v TYPE int USING v + 1');
    await db.sync();
    await db.sql('INSERT INTO t VALUES (301, 301, 20)');
    for (const [name, { row }] of Object.entries(CASES)) await recover(`gap_${name}`, [row]);
  });

  it('keeps the old rows of a rerun through a gap, once it has them', async () => {
    db.expects('schema', /not captured/);
    await db.sql('UPDATE argus.settings SET max_matches = 300');
    await db.stop();
    await db.add('known', RECURSIVE, { key: ['id'] });
    await db.sql('INSERT INTO t VALUES (301, 1, 20)');
    await db.start();
    await expectFailure(db, 'known', /max_matches/);
    await db.sql('ALTER TABLE t ALTER v TYPE int USING v + 1');
    await db.sync();
    await recover('known', [{ id: 301, v: 21 }]);
  });

  it('hides no new row of a rerun that cannot be put in the past', async () => {
    await db.stop();
    const once = 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1)';
    await db.add('by_key', `${once} SELECT id, v FROM t, r WHERE id > 299 GROUP BY id`, {});
    await db.sql('INSERT INTO t VALUES (301, 1, 20)');
    await db.start();
    await db.sync();
    expect((await db.alerts('by_key')).map(({ data }) => data)).to.deep.include({ id: 301, v: 20 });
  });

  it('is not one that was built, and then sent back before its first step', async () => {
    db.expects('schema', 'crash', /not captured/);
    await db.add('built', TOTALS, {});
    await db.sync();
    await db.stop();
    await db.sql('UPDATE argus.settings SET max_matches = 100; DELETE FROM argus_private.intact');
    db.expectsFailure('built', /max_matches/);
    await db.start();
    await expectFailure(db, 'built', /max_matches/);
    await db.sql('INSERT INTO t VALUES (301, 301, 20)');
    await db.sync();
    await db.sql('ALTER TABLE t ALTER v TYPE int USING v + 0');
    await db.sync();
    await recover('built', [{ k: 301, total: 20 }]);
  });

  it('tells old from new by the rows that remain, whatever its query', async () => {
    const queries = {
      mended_aggregate: 'SELECT k AS id FROM t GROUP BY k HAVING 100 / sum(v) > 1',
      mended_rerun: `SELECT id FROM (${RECURSIVE.replace('v > 10', '100 / v > 1')}) AS x`,
      mended_pattern: PATTERN.replace('id, v', 'id').replace('a.v > 10', '100 / a.v > 1'),
    };
    await db.sql('UPDATE t SET v = 0 WHERE id = 1');
    for (const [name, query] of Object.entries(queries)) {
      await db.add(name, query, {});
      await expectFailure(db, name, /division by zero/);
    }
    await db.sql('INSERT INTO t VALUES (301, 301, 20); UPDATE t SET v = 20 WHERE id = 1');
    for (const name of Object.keys(queries)) await recover(name, [{ id: 1 }, { id: 301 }]);
  });

  it('takes all as old if the rows that remain fail too', async () => {
    db.expects(LATE_START);
    const shares = 'SELECT id FROM t WHERE v / (SELECT count(*) FROM u) > 1';
    const queries = { late_plan: shares, late_rerun: `${shares} AND id IN (SELECT id FROM (${RECURSIVE}) AS x)` };
    for (const [name, query] of Object.entries(queries)) {
      await db.add(name, query, {});
      await expectFailure(db, name, /division by zero/);
    }
    await db.sql('INSERT INTO u VALUES (1, 1, 1)');
    for (const name of Object.keys(queries)) await recover(name, []);
    await db.sql('INSERT INTO t VALUES (301, 1, 20)');
    for (const name of Object.keys(queries)) await expectOpen(db, name, [{ id: 301 }]);
  });

  it('on an old row recovers when that row is mended, and the other old rows stay silent', async () => {
    await db.sql('UPDATE t SET v = 0 WHERE id = 1');
    await db.add('poisoned', 'SELECT id FROM t WHERE 100 / v > 1', {});
    await expectFailure(db, 'poisoned', /division by zero/);
    await db.sql('INSERT INTO t VALUES (301, 1, 20); UPDATE t SET v = 20 WHERE id = 1');
    await recover('poisoned', [{ id: 1 }, { id: 301 }]);
  });
});
