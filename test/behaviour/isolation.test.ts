import { expect } from 'chai';
import { expectAgreement, expectFailure, expectOpen, openRows } from '../tools/expectations.js';
import { LARGE, letPass, RECURSIVE, TOTALS, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const RUNAWAY = `WITH RECURSIVE r (n) AS (SELECT v FROM u
  UNION ALL SELECT n FROM r, generate_series(1, 100000) AS g WHERE g = 1) SELECT count(*) AS n FROM r`;

describe('one profile or table in trouble', () => {
  const db = useEngine();
  const soon = (name: string, count: number) =>
    eventually(async () => expect(await openRows(db, name)).to.have.length(count), 4000);

  it('does not hold up the profiles that share a lane with a reader of a locked table', async () => {
    db.expects('lock');
    await db.sql('INSERT INTO u SELECT g, g, g FROM generate_series(1, 20000) AS g; ANALYZE u');
    await db.add('p', LARGE);
    await db.add('joined', 'SELECT t.id, u.v FROM t JOIN u ON u.id = t.k');
    await db.sync();
    const locker = await db.connect();
    await locker.query('BEGIN; LOCK TABLE u');
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await soon('p', 1);
    await locker.query('COMMIT');
    await expectAgreement(db, 'joined');
  });

  it('starts a new profile while others wait for a locked table', async () => {
    await db.stop();
    for (let i = 0; i < 8; i++) await db.add(`waiting ${i}`, `SELECT id FROM u WHERE v > ${i}`);
    await db.sql('INSERT INTO t VALUES (1, 1, 20); INSERT INTO u VALUES (1, 1, 20)');
    await db.add('p', LARGE);
    const locker = await db.connect();
    await locker.query('BEGIN; LOCK TABLE u');
    await db.start();
    await soon('p', 1);
    await locker.query('COMMIT');
    await expectAgreement(db, 'waiting 3');
  });

  it('starts a new profile beside several runaway ones, and stops those as soon as they are deleted', async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 20); INSERT INTO u VALUES (1, 1, 20)');
    for (let i = 0; i < 3; i++) await db.add(`runaway ${i}`, RUNAWAY);
    await letPass(db, '0.3 s');
    await db.add('p', LARGE);
    await soon('p', 1);
    await db.sql(`DELETE FROM argus.profiles WHERE name <> 'p'`);
    await db.sql(`CALL argus.sync('4 s')`);
  });

  for (const code of ['08001', '40001']) {
    it(`fails a profile whose function keeps raising SQLSTATE ${code}, and no other`, async () => {
      await db.sql(
        `CREATE FUNCTION remote() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE 'the other server is down'
         USING ERRCODE = '${code}'; END $$`,
      );
      await db.add('bad', 'SELECT remote() AS n FROM t');
      await db.add('p', LARGE);
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await db.sql(`CALL argus.sync('15 s')`);
      await expectFailure(db, 'bad', /other server is down/);
      await expectOpen(db, 'p', [{ id: 1, v: 20 }]);
    });
  }

  it('lets sync return while a reader keeps the triggers of a deleted profile in place', async () => {
    await db.add('p', LARGE);
    await db.sync();
    await (await db.connect()).query('BEGIN; SELECT FROM t');
    await db.sql('DELETE FROM argus.profiles');
    await db.sql(`CALL argus.sync('1.5 s')`);
  });

  it('uses no transition tables, which a foreign partition would refuse, where one could be attached', async () => {
    await (
      await db.connect('postgres')
    ).query(`CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER elsewhere FOREIGN DATA WRAPPER nowhere`);
    await db.sql(
      `CREATE TABLE parts (id int, v int) PARTITION BY RANGE (id);
       CREATE TABLE near PARTITION OF parts FOR VALUES FROM (0) TO (10)`,
    );
    await db.add('p', 'SELECT id, v FROM parts');
    await db.sql('INSERT INTO parts VALUES (1, 1)');
    await expectAgreement(db, 'p');
    expect(
      await db.sql(`SELECT tgname FROM pg_trigger WHERE tgrelid = 'parts'::regclass AND tgnewtable IS NOT NULL`),
    ).to.eql([]);
  });

  it('shows in argus.health, which a reader may see', async () => {
    const reader = await db.createRole(`${db.name}_reader`);
    await db.sql(`SELECT argus.grant_reader('${reader}')`);
    await db.add('bad', 'SELECT 1 / v AS n FROM t');
    await db.sql('INSERT INTO t VALUES (1, 1, 0)');
    await expectFailure(db, 'bad', /division by zero/);
    const { rows } = await (await db.connect(reader)).query('SELECT running, failed::integer FROM argus.health');
    expect(rows).to.eql([{ running: true, failed: 1 }]);
  });

  it('takes limits that are too long for a statement timeout', async () => {
    await db.sql(`UPDATE argus.settings SET max_step_time = '1 year', max_build_time = '1 year'`);
    await db.add('p', RECURSIVE);
    await expectAgreement(db, 'p');
  });
});

describe('sync on a database that is never quiet', () => {
  const db = useEngine();

  /** Runs `check` while another connection repeats a statement. */
  async function beside(statement: (i: number) => string, check: () => Promise<unknown>) {
    const client = await db.connect();
    const done = new AbortController();
    const repeating = (async () => {
      for (let i = 1; !done.signal.aborted; i++) await client.query(statement(i));
    })();
    await check().finally(() => done.abort());
    await repeating;
  }

  async function syncThrice() {
    await letPass(db, '0.3 s');
    for (let i = 0; i < 3; i++) await db.sql(`CALL argus.sync('5 s')`);
  }

  it('returns, and timers report, though every step is followed by another', async () => {
    await db.sql(`
      CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.05); RETURN NULL; END';
      CREATE TRIGGER dawdle AFTER INSERT ON argus.alert_events EXECUTE FUNCTION dawdle()`);
    await db.add('p', LARGE);
    await db.add('timer', LARGE, { backfill: true, every: '200 ms' });
    await db.sync();
    await beside(
      (i) => `INSERT INTO t VALUES (${i}, 1, 20); SELECT pg_sleep(0.005)`,
      async () => {
        await eventually(async () => expect(await openRows(db, 'timer')).not.to.eql([]), 4000);
        await syncThrice();
      },
    );
  });

  it('returns under steady registrations', () =>
    beside((i) => `INSERT INTO argus.profiles (name, query) VALUES ('p${i}', '${TOTALS}${i}')`, syncThrice));

  it('returns under steady edits', async () => {
    await db.add('p', TOTALS, {});
    await beside((i) => `UPDATE argus.profiles SET query = '${TOTALS}${i}'; SELECT pg_sleep(0.05)`, syncThrice);
  });

  it('follows a profile on argus.alert_events within one call', async () => {
    await db.add('p', LARGE);
    await db.add('echo', `SELECT seq FROM argus.alert_events WHERE profile = 'p'`);
    await db.sync();
    for (let i = 1; i <= 10; i++) {
      await db.sql(`INSERT INTO t VALUES (${i}, 1, 20)`);
      await db.sync();
      expect(await openRows(db, 'echo')).to.have.length(i);
    }
  });
});
