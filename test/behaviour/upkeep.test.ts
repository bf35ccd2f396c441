import { expect } from 'chai';
import { expectAgreement, expectFailure, expectOpen } from '../tools/expectations.js';
import { LARGE, letPass, TOTALS, useEngine } from '../tools/fixtures.js';
import { footprint, health } from '../tools/footprint.js';
import { eventually } from '../tools/wait.js';

describe('upkeep', () => {
  const db = useEngine();

  /** Leaves one resolved alert and one open one. */
  async function raiseAndResolve() {
    await db.add('large', LARGE);
    await db.sql('INSERT INTO t VALUES (1, 1, 20), (2, 1, 20)');
    await db.sync();
    await db.sql('DELETE FROM t WHERE id = 1');
    await db.sync();
  }

  it('retention removes resolved alerts and their events once they are old enough, and no open alert', async () => {
    await raiseAndResolve();
    const [resolved] = (await db.alerts('large')).filter(({ open }) => !open);
    await db.sql('INSERT INTO t VALUES (3, 1, 20)');
    await db.sync();
    await db.sql('DELETE FROM t WHERE id = 3');
    await db.sync();
    await db.stop();
    await db.sql(`
      UPDATE argus.settings SET retention = '1 day';
      UPDATE argus.alerts SET raised_at = raised_at - interval '2 days';
      UPDATE argus.alerts SET resolved_at = resolved_at - interval '2 days' WHERE id = ${resolved.id};
      UPDATE argus.alert_events SET at = at - interval '2 days' WHERE alert_id = ${resolved.id}`);
    await db.start();
    await eventually(async () => {
      expect((await db.alerts('large')).map(({ data }) => data.id)).to.have.members([2, 3]);
      expect((await db.events('large')).map(({ data }) => data.id)).to.have.members([2, 3, 3]);
    });
    await expectOpen(db, 'large', [{ id: 2, v: 20 }]);
  });

  it('everything is kept by default', async () => {
    await raiseAndResolve();
    await db.stop();
    await db.sql(`
      UPDATE argus.alerts SET resolved_at = resolved_at - interval '10 years';
      UPDATE argus.alert_events SET at = at - interval '10 years'`);
    await db.start();
    await db.sync();
    expect(await db.alerts('large')).to.have.length(2);
    expect(await db.events('large')).to.have.length(3);
  });

  it('argus.health counts profiles, and shows a backlog while no engine runs', async () => {
    const expectHealth = (wanted: Record<string, number>) =>
      eventually(async () => {
        const row = await health(db);
        for (const [column, value] of Object.entries(wanted)) expect(Number(row[column]), column).to.equal(value);
      });
    await db.sql('INSERT INTO t VALUES (1, 1, 0)');
    await db.add('active', LARGE);
    await db.add('paused', LARGE, { enabled: false });
    await db.add('failed', 'SELECT 1 / v AS r FROM t');
    await expectFailure(db, 'failed', /zero/);
    await expectHealth({ running: 1, active: 1, paused: 1, failed: 1, pending: 0, backlog_rows: 0 });
    expect((await health(db)).heartbeat).to.be.a('date');

    await db.stop();
    await db.add('pending', LARGE);
    await db.sql('INSERT INTO t SELECT generate_series(2, 11), 1, 1');
    await expectHealth({ running: 0, pending: 1, backlog_rows: 10 });
    expect(await db.sql(`SELECT lag > '0' AS late, log_bytes > 0 AS logged FROM argus.health`)).to.eql([
      { late: true, logged: true },
    ]);
  });

  it('an idle engine writes nothing', async () => {
    await raiseAndResolve();
    await db.add('far off', `SELECT id FROM t WHERE timestamptz '2100-01-01' + v * interval '1 day' < now()`);
    await db.sync();
    await eventually(async () => {
      const { lastWriter, rows } = await footprint(db);
      await letPass(db, '1.5 seconds');
      expect(await footprint(db)).to.include({ lastWriter, rows });
    }, 10_000);
  });

  it(
    '20,000 statements in a transaction, and steps under an old snapshot, ' +
      'leave the log empty and the catalog as it was',
    async () => {
      const catalog = () => db.sql(`SELECT count(*), max(oid) FROM pg_class WHERE relpersistence <> 't'`);
      await db.add('totals', TOTALS);
      await db.sql('INSERT INTO t VALUES (0, 0, 20)');
      await db.sync();
      const before = await catalog();
      const reader = await db.connect();
      await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t');

      await db.sql('DO $$ BEGIN FOR i IN 1..20000 LOOP INSERT INTO t VALUES (i, i % 5, 1); END LOOP; END $$');
      for (let step = 0; step < 20; step++) {
        await db.sql('UPDATE t SET v = v + 1 WHERE id = 0');
        await db.sync();
      }
      await expectAgreement(db, 'totals');
      expect(Number((await health(db)).backlog_rows)).to.equal(0);
      expect(await catalog()).to.eql(before);
    },
  );
});
