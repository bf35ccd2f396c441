import { expect } from 'chai';
import { install } from '../src/schema/install.js';
import { uninstall } from '../src/schema/uninstall.js';
import { useDatabase } from './support/database.js';
import { refusal } from './support/refusal.js';

describe('install', () => {
  const db = useDatabase();

  it('survives several starts at once', async () => {
    await Promise.all([install(db.url), install(db.url), install(db.url)]);
    expect(await db.sql('SELECT count(*)::int AS n FROM argus.settings')).to.eql([{ n: 1 }]);
  });

  it('needs no lock when it is up to date', async () => {
    await db.install();
    const other = await db.connect();
    await other.query('BEGIN; LOCK argus.profiles, argus.alerts, argus_private.changes');
    await db.install();
  });

  it('applies changed definitions as the installer, whoever upgrades, and keeps grants', async () => {
    await db.install();
    const reader = await db.createRole(`${db.name}_reader`);
    await db.sql('SELECT argus.grant_reader($1)', [reader]);
    await db.sql(`DROP FUNCTION argus.unwatch; UPDATE argus_private.installation SET definitions = 'older'`);
    await install(db.adminUrl);
    expect(await db.sql(`SELECT proowner::regrole::text AS owner FROM pg_proc WHERE proname = 'unwatch'`)).to.eql([
      { owner: db.owner },
    ]);
    await db.add('p', 'SELECT 1 AS one');
    expect((await (await db.connect(reader)).query('SELECT name FROM argus.profiles')).rows).to.eql([{ name: 'p' }]);
  });

  it('refuses a newer schema, another role, and a role that may not create schemas', async () => {
    const stranger = await db.createRole(`${db.name}_stranger`);
    await refusal(install(db.urlFor(stranger)), /GRANT CREATE ON DATABASE/);
    await db.install();
    await refusal(install(db.urlFor(stranger)), /was installed .* by the role/);
    await db.sql(`INSERT INTO argus_private.migrations VALUES ('999_future', '2999-01-01T00:00:00.000Z')`);
    await refusal(db.install(), /newer Argus schema/);
  });

  it('gives nobody access, whatever the default privileges', async () => {
    const role = await db.createRole(`${db.name}_other`);
    await db.sql(
      ['SCHEMAS', 'TABLES', 'FUNCTIONS']
        .map((kind) => `ALTER DEFAULT PRIVILEGES GRANT ALL ON ${kind} TO ${role}`)
        .join(';'),
    );
    await db.install();
    const [rights] = await db.sql(
      `SELECT has_schema_privilege($1, 'argus', 'USAGE') AS public,
         has_schema_privilege($1, 'argus_private', 'USAGE') AS private,
              has_table_privilege($1, 'argus.alerts', 'SELECT') AS alerts,
              has_function_privilege($1, 'argus.grant_reader(regrole)', 'EXECUTE') AS grants`,
      [role],
    );
    expect(rights).to.eql({ public: false, private: false, alerts: false, grants: false });
  });

  it('has no definer function that is public or follows the search path', async () => {
    await db.install();
    await db.sql('CREATE TABLE t (id int)');
    await db.add('p', 'SELECT id FROM t');
    const loose = await db.sql(`
      SELECT oid::regprocedure::text FROM pg_proc WHERE prosecdef AND pronamespace::regnamespace::text LIKE 'argus%'
        AND (has_function_privilege('public', oid, 'EXECUTE')
             OR NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false))`);
    expect(loose).to.eql([]);
  });
});

describe('uninstall', () => {
  const db = useDatabase();
  const census = () =>
    db.sql(`SELECT (SELECT count(*) FROM pg_namespace WHERE nspname !~ 'temp') AS schemas, (
      SELECT count(*) FROM pg_class) AS relations,
                   (SELECT count(*) FROM pg_proc) AS functions, (SELECT count(*) FROM pg_trigger) AS triggers`);

  it("removes every trace, also from other roles' tables", async () => {
    const admin = await db.connect('postgres');
    const analyst = await db.createRole(`${db.name}_analyst`);
    await admin.query(`CREATE TABLE theirs (id int); GRANT SELECT, TRIGGER ON theirs TO ${db.owner}, ${analyst}`);
    const before = await census();
    await db.install();
    await db.sql('SELECT argus.grant_analyst($1)', [analyst]);
    await (
      await db.connect(analyst)
    ).query(`INSERT INTO argus.profiles (name, query) VALUES ('p', 'SELECT id FROM theirs')`);
    await uninstall(db.url);
    expect(await census()).to.eql(before);
    await uninstall(db.url);
    await db.install();
  });

  it("names the user's own objects that would go with it, and drops nothing", async () => {
    await db.install();
    await db.sql(`
      CREATE TABLE t (id int); SELECT argus.watch('t');
      CREATE VIEW open_alerts AS SELECT * FROM argus.alerts;
      CREATE TABLE tickets (alert bigint REFERENCES argus.alerts);
      CREATE TABLE argus.notes (note text);
      CREATE FUNCTION page() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
      CREATE TRIGGER pager AFTER INSERT ON argus.alert_events EXECUTE FUNCTION page()`);
    const before = await census();
    const { message } = await refusal(uninstall(db.url), /would also drop/);
    for (const name of ['view public.open_alerts', 'tickets_alert_fkey', 'table argus.notes', 'trigger pager'])
      expect(message).to.include(name);
    expect(await census()).to.eql(before);
  });
});

describe('sync, with no engine', () => {
  const db = useDatabase();
  beforeEach(() => db.install());

  it('says that none is running', () => refusal(db.sql('CALL argus.sync()'), /no engine is running/));

  it('times out when the leader does not answer', async () => {
    await (await db.connect()).query('SELECT pg_advisory_lock(1095911251, 1)');
    await refusal(db.sql(`CALL argus.sync('0.1 s')`), /timed out/);
  });

  it('can be called many times in a transaction, until that writes', async () => {
    await db.sql(`CREATE TABLE t (id int); SELECT setval('argus_private.sync_done', 1000)`);
    await db.sql('BEGIN');
    for (let i = 0; i < 40; i++) await db.sql('CALL argus.sync()');
    await db.sql('INSERT INTO t VALUES (1)');
    await refusal(db.sql('CALL argus.sync()'), /has written/);
    await db.sql('ROLLBACK');
    await refusal(db.sql('BEGIN ISOLATION LEVEL REPEATABLE READ; CALL argus.sync()'), /one snapshot/);
  });

  it('is open to any role that may use the schema', async () => {
    const role = await db.createRole(`${db.name}_consumer`);
    const consumer = await db.connect(role);
    await refusal(consumer.query('CALL argus.sync()'), /permission denied/);
    await db.sql(`GRANT USAGE ON SCHEMA argus TO ${role}; SELECT setval('argus_private.sync_done', 1000)`);
    await consumer.query('CALL argus.sync()');
  });
});
