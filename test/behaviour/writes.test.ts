import { execFileSync } from 'node:child_process';
import { asSuperuser } from '../tools/connections.js';
import { expectOpen } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';
import { postgresProgram } from '../tools/programs.js';
import { playScenarios } from '../tools/scenarios.js';

describe('ways of writing', () => {
  playScenarios({
    'TRUNCATE, then INSERT in the same transaction': {
      given: 'INSERT INTO t VALUES (1, 1, 0), (2, 2, 0); INSERT INTO u VALUES (1, 1, 0), (2, 2, 0)',
      query: 'SELECT id FROM t WHERE NOT EXISTS (SELECT FROM u WHERE u.k = t.k)',
      steps: [
        ['BEGIN; TRUNCATE u; INSERT INTO u VALUES (3, 2, 0); COMMIT', 1],
        ['BEGIN; INSERT INTO u VALUES (4, 1, 0); TRUNCATE u; COMMIT', 2],
        ['BEGIN; TRUNCATE t; ROLLBACK', 2],
        ['TRUNCATE t, u', 0],
      ],
    },
    upsert: {
      given: 'INSERT INTO t VALUES (1, 1, 5)',
      query: LARGE,
      steps: [
        ['INSERT INTO t VALUES (1, 1, 20), (2, 1, 20) ON CONFLICT (id) DO UPDATE SET v = excluded.v', 2],
        ['INSERT INTO t VALUES (1, 1, 30) ON CONFLICT DO NOTHING', 2],
      ],
    },
    MERGE: {
      since: 15,
      given: 'INSERT INTO t VALUES (1, 1, 20), (2, 1, 5); INSERT INTO u VALUES (1, 1, NULL), (2, 1, 30), (3, 1, 40)',
      query: LARGE,
      steps: [
        [
          `MERGE INTO t USING u ON t.id = u.id
           WHEN MATCHED AND u.v IS NULL THEN DELETE
           WHEN MATCHED THEN UPDATE SET v = u.v
           WHEN NOT MATCHED THEN INSERT VALUES (u.id, u.k, u.v)`,
          2,
        ],
      ],
    },
    'a writable CTE': {
      given: 'INSERT INTO t VALUES (1, 1, 20), (2, 1, 5)',
      query: LARGE,
      steps: [
        [
          `WITH gone AS (DELETE FROM t WHERE id = 1 RETURNING *), raised AS (UPDATE t SET v = 50 WHERE id = 2)
           INSERT INTO t SELECT id + 10, k, v FROM gone`,
          2,
        ],
      ],
    },
    'a savepoint that is rolled back': {
      query: LARGE,
      steps: [
        [
          'BEGIN; INSERT INTO t VALUES (1, 1, 20); SAVEPOINT s; INSERT INTO t VALUES (2, 1, 20); ROLLBACK TO s; COMMIT',
          1,
        ],
      ],
    },
    'a cascade from a foreign key': {
      given: `
        ALTER TABLE t ADD FOREIGN KEY (k) REFERENCES u ON DELETE CASCADE ON UPDATE CASCADE;
        INSERT INTO u VALUES (1), (2); INSERT INTO t VALUES (1, 1, 20), (2, 2, 20)`,
      query: 'SELECT id, k FROM t',
      steps: [
        ['UPDATE u SET id = id + 10', 2],
        ['DELETE FROM u WHERE id = 11', 1],
        ['TRUNCATE u CASCADE', 0],
      ],
    },
    "the application's own triggers": {
      given: `
        CREATE FUNCTION double() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v := NEW.v * 2; RETURN NEW; END';
        CREATE FUNCTION revise() RETURNS trigger
        LANGUAGE plpgsql AS 'BEGIN UPDATE t SET v = v + 1 WHERE id = NEW.id; RETURN NULL; END';
        CREATE TRIGGER double BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION double();
        CREATE TRIGGER revise AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION revise()`,
      query: LARGE,
      steps: [['INSERT INTO t VALUES (1, 1, 4), (2, 1, 5), (3, 1, 6)', 2]],
    },
    'a generated column': {
      given: 'ALTER TABLE t ADD twice int GENERATED ALWAYS AS (v * 2) STORED',
      query: 'SELECT id, twice FROM t WHERE twice > 10',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 6)', 1],
        ['UPDATE t SET v = 5', 0],
      ],
    },
    'a deferred primary key that two rows swap': {
      given: `CREATE TABLE seats (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v int);
         INSERT INTO seats VALUES (1, 20), (2, 30)`,
      query: 'SELECT id, v FROM seats',
      steps: [['UPDATE seats SET id = 2 WHERE v = 20; UPDATE seats SET id = 1 WHERE v = 30', 2]],
    },
  });
});

describe('writers', () => {
  const db = useEngine();
  beforeEach(() => db.add('large', LARGE));
  const expectTheRow = () => expectOpen(db, 'large', [{ id: 1, v: 20 }]);

  it('COPY after a dropped column', async function () {
    db.expects('schema', 'gap');
    const psql = postgresProgram(this, 'psql');
    await db.sql('ALTER TABLE t DROP k');
    execFileSync(psql, ['--no-psqlrc', '--command=COPY t FROM STDIN', db.url], { input: '1\t20\n2\t5\n' });
    await expectTheRow();
  });

  it('one that sets session_replication_role', async () => {
    await asSuperuser(db, 'SET session_replication_role = replica; INSERT INTO t VALUES (1, 1, 5), (2, 1, 20)');
    await asSuperuser(db, 'SET session_replication_role = replica; UPDATE t SET v = 20; DELETE FROM t WHERE id = 2');
    await expectTheRow();
  });

  it('one that may only INSERT', async () => {
    const clerk = await db.createRole(`${db.name}_clerk`);
    await db.sql(`GRANT INSERT ON t TO ${clerk}`);
    await (await db.connect(clerk)).query('INSERT INTO t VALUES (1, 1, 20)');
    await expectTheRow();
  });

  it('one that is serializable, with an empty search path', async () => {
    const writer = await db.connect();
    await writer.query(
      `SET search_path = ''; BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO public.t VALUES (1, 1, 20); COMMIT`,
    );
    await expectTheRow();
  });
});
