import { expect } from 'chai';
import { formatMetrics } from '../../src/monitor/metrics.js';
import { readHealth } from '../../src/monitor/health.js';
import { expectAgreement, expectFailure, story } from '../tools/expectations.js';
import { LARGE, letPass, TOTALS, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

describe('a rebuild', () => {
  const db = useEngine();
  const repairsOf = (name: string) =>
    db.sql('SELECT repairs::int, repair_cause FROM argus.profile_status WHERE name = $1', [name]);

  it('is counted with its cause in the status, the health and the metrics, and an edit is none', async () => {
    await db.add('faulty', 'SELECT id FROM t WHERE 100 / v > 1');
    await db.add('other', 'SELECT id FROM u');
    await db.sync();
    await db.sql(`UPDATE argus.profiles SET query = 'SELECT id, v FROM u' WHERE name = 'other'`);
    await db.sql('INSERT INTO t VALUES (1, 1, 0)');
    await expectFailure(db, 'faulty', /division by zero/);
    expect(await repairsOf('faulty')).to.eql([{ repairs: 1, repair_cause: 'error' }]);
    expect(await repairsOf('other')).to.eql([{ repairs: 0, repair_cause: null }]);

    await db.sql(`DELETE FROM argus.profiles WHERE name = 'faulty'`);
    await db.sync();
    const health = await readHealth((await db.connect()) as never);
    expect(health).to.deep.include({ repairs: 1, repairs_by_cause: { error: 1 } });
    expect(formatMetrics(health)).to.include('argus_repairs_total{cause="error"} 1\n');
  });

  it('follows a change of a table, or the loss of unlogged state, and says so', async () => {
    db.expects('schema', 'gap', 'crash');
    await db.add('totals', TOTALS);
    await db.sync();
    await db.sql('ALTER TABLE t ALTER v TYPE bigint');
    await expectAgreement(db, 'totals');
    expect((await repairsOf('totals'))[0]).to.include({ repair_cause: 'schema' });
    await db.stop();
    await db.sql('DELETE FROM argus_private.intact');
    await db.start();
    await expectAgreement(db, 'totals');
    expect((await repairsOf('totals'))[0]).to.include({ repair_cause: 'crash' });
  });

  it('follows damage to its state, and names what the step found', async () => {
    db.expects(/a removed row was not in its memory/);
    await db.sql('INSERT INTO t VALUES (1, 1, 20), (2, 1, 30)');
    await db.add('highest', 'SELECT k, max(v) FROM t GROUP BY k');
    await db.sync();
    const tables = await db.sql(
      `SELECT oid::regclass AS name FROM pg_class WHERE relkind = 'r' AND relname ~ '^state_'`,
    );
    await db.sql(`${tables.map(({ name }) => `DELETE FROM ${String(name)};`).join(' ')} DELETE FROM t WHERE id = 2`);
    await expectAgreement(db, 'highest');
    expect(await repairsOf('highest')).to.eql([{ repairs: 1, repair_cause: 'error' }]);
  });

  it('follows a replaced view though the record of its readers is being tidied, and the engine goes on', async () => {
    db.expects('schema');
    await db.sql(`CREATE VIEW large AS ${LARGE}; INSERT INTO t VALUES (1, 1, 5)`);
    await db.add('viewed', 'SELECT id FROM large');
    await db.sync();
    const tidier = await db.connect();
    await tidier.query('BEGIN; UPDATE argus_private.dependencies SET mark = mark');
    await db.sql('CREATE OR REPLACE VIEW large AS SELECT id, v FROM t');
    const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`;
    await eventually(async () => expect(await db.sql(waiting)).not.to.be.empty);
    await tidier.query('COMMIT');
    await expectAgreement(db, 'viewed');
  });

  it("follows no TRUNCATE, VACUUM FULL or table's first stream, but does a rewrite that comes with one", async () => {
    await db.add('totals', TOTALS);
    await db.sync();
    for (const statement of [
      'INSERT INTO t VALUES (1, 1, 20)',
      'TRUNCATE t; INSERT INTO t VALUES (2, 2, 20)',
      'VACUUM FULL t',
      `INSERT INTO argus.streams (name, query) VALUES ('counts', 'SELECT count(*) OVER () AS n FROM t')`,
      'INSERT INTO t VALUES (3, 2, 20)',
    ]) {
      await db.sql(statement);
      await expectAgreement(db, 'totals');
    }
    expect(await repairsOf('totals')).to.eql([{ repairs: 0, repair_cause: null }]);
    db.expects('schema');
    await db.sql('TRUNCATE t; INSERT INTO t VALUES (4, 4, 20); ALTER TABLE t ALTER v TYPE int USING v + 1');
    await expectAgreement(db, 'totals');
  });

  it('of the profiles beside a culprit goes on through their backlog, and loses no burst', async () => {
    // A user's trigger raises an error that names no profile, so the whole lane is suspected.
    await db.sql(`
      CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no thanks'; END $$;
      CREATE TRIGGER refuse BEFORE INSERT ON argus.alerts FOR EACH ROW WHEN (NEW.profile = 'culprit')
        EXECUTE FUNCTION refuse()`);
    await db.add('culprit', 'SELECT id FROM t WHERE v < 0');
    await db.add('bystander', LARGE, {});
    await db.sync();
    await db.stop();
    for (const write of ['INSERT INTO t VALUES (1, 1, -1)', 'INSERT INTO t VALUES (2, 1, 20)']) {
      await db.sql(write);
      await letPass(db, '0.6 s');
    }
    await db.sql('DELETE FROM t WHERE id = 2');
    await letPass(db, '0.5 s');
    await db.start();
    await expectFailure(db, 'culprit', /no thanks/);
    expect((await repairsOf('bystander'))[0]).to.include({ repairs: 1 });
    expect(await story(db, 'bystander', 'id')).to.eql(['raised 2', 'resolved 2']);
  });
});
