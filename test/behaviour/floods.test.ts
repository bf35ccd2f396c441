import { expect } from 'chai';
import { expectAgreement, expectFailure, expectOpen, expectRecovery } from '../tools/expectations.js';
import { LARGE, RECURSIVE, useSharedEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const PIECE = 10;
const FLOOD = 'INSERT INTO t SELECT i, 1, 20 FROM generate_series(1, 95) i';
const PATTERN = `
  SELECT id, v FROM t
  MATCH_RECOGNIZE (PARTITION BY k ORDER BY id MEASURES a.id AS id, a.v AS v PATTERN (a) DEFINE a AS a.v > 10)`;

describe('a flood of matches', () => {
  const db = useSharedEngine();
  beforeEach(() => db.sql(`UPDATE argus.settings SET max_alerts_per_step = ${PIECE}`));

  /** The number of events of each kind, after checking that no transaction wrote more than a piece. */
  async function tally(name: string) {
    await db.sync();
    const rows = await db.sql<{ kind: string; count: number; most: number }>(
      `SELECT kind, sum(n)::int AS count, max(n)::int AS most
       FROM (SELECT kind, count(*) AS n FROM argus.alert_events WHERE profile = $1 GROUP BY kind, xmin::text) AS e
       GROUP BY kind`,
      [name],
    );
    for (const { most } of rows) expect(most).to.be.at.most(PIECE);
    return Object.fromEntries(rows.map(({ kind, count }) => [kind, count]));
  }

  /** Keeps the queues from being drained while `work` runs, by making the first piece wait for a lock. */
  async function whileQueued(name: string, work: () => Promise<unknown>) {
    const holder = await db.connect();
    await holder.query('BEGIN; LOCK argus_private.event_order');
    await db.sql(FLOOD);
    await eventually(async () => expect(await db.status(name)).to.include({ queued: '95' }));
    await work();
    await holder.query('COMMIT');
  }

  for (const [name, query] of Object.entries({ incremental: LARGE, rerun: RECURSIVE, pattern: PATTERN })) {
    it(`is raised, updated and resolved in pieces: ${name}`, async () => {
      await db.add(name, query, { key: ['id'] });
      await db.sync();
      await db.sql(FLOOD);
      expect(await tally(name)).to.eql({ raised: 95 });
      await db.sql('UPDATE t SET v = 30');
      await expectAgreement(db, name, LARGE);
      await db.sql('DELETE FROM argus.profiles');
      expect(await tally(name)).to.eql({ raised: 95, updated: 95, resolved: 95 });
    });
  }

  it('comes of a backfill, and of an edit', async () => {
    await db.sql(FLOOD);
    await db.add('edited', LARGE);
    expect(await tally('edited')).to.eql({ raised: 95 });
    await db.sql(`UPDATE argus.profiles SET query = query || ' AND id <= 5'`);
    expect(await tally('edited')).to.eql({ raised: 95, resolved: 90 });
  });

  it('is cut even where all rows are alike', async () => {
    await db.sql('CREATE TABLE keyless (v int); INSERT INTO keyless SELECT 1 FROM generate_series(1, 35)');
    await db.add('alike', 'SELECT v FROM keyless');
    expect(await tally('alike')).to.eql({ raised: 35 });
  });

  it('of old rows stays silent', async () => {
    await db.sql(FLOOD);
    await db.add('silent', LARGE, {});
    await db.sql('INSERT INTO t VALUES (100, 1, 20); DELETE FROM t WHERE id = 1');
    await expectOpen(db, 'silent', [{ id: 100, v: 20 }]);
    expect(await db.status('silent')).to.include({ suppressed: '94', queued: '0' });
  });

  it('keeps later changes behind it, through a restart, a rename and an edit', async () => {
    await db.add('before', LARGE);
    await db.sync();
    await whileQueued('before', async () => {
      await db.sql('DELETE FROM t WHERE id <= 3');
      await eventually(async () => expect(await db.status('before')).to.include({ queued: '98' }));
      await db.stop();
      await db.sql(`UPDATE argus.profiles SET name = 'after', query = query || ' AND id <= 50'`);
    });
    await db.start();
    await expectAgreement(db, 'after');
    const alerts = await db.alerts('after');
    expect(new Set(alerts.filter(({ open }) => open).map(({ data }) => data.id)).size).to.equal(47);
    expect(await db.sql(`SELECT FROM argus.alerts WHERE profile IN ('before', 'after')`)).to.have.length(95);
  });

  it('with a duplicate key fails the profile, which recovers', async () => {
    db.expects('limit');
    await db.add('doubled', 'SELECT v FROM t', { key: ['v'], backfill: true });
    await db.sync();
    await db.sql('INSERT INTO t SELECT i, 1, least(i, 30) FROM generate_series(1, 31) i');
    await expectFailure(db, 'doubled', /duplicate key/);
    await db.sql('DELETE FROM t WHERE id = 31');
    await expectRecovery(db, 'doubled');
  });
});
