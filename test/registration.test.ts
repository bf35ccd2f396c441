import { expect } from 'chai';
import type pg from 'pg';
import { useDatabase } from './support/database.js';
import { refusal } from './support/refusal.js';

interface Analysis {
  definition: string;
  columns: string[];
  context: Record<string, string>;
  relations: string[];
  tables: string[];
  functions: string[];
  opaque: string | null;
  blind: boolean;
  clock: boolean;
}

describe('registration', () => {
  const db = useDatabase({ installed: true });
  let serial = 0;

  async function register(query: string, client?: pg.Client): Promise<Analysis & { id: string }> {
    const statement = 'INSERT INTO argus.profiles (name, query) VALUES ($1, $2) RETURNING id, analysis';
    const values = [`p${++serial}`, query];
    const [row] = (client ? (await client.query(statement, values)).rows : await db.sql(statement, values)) as {
      id: string;
      analysis: Analysis;
    }[];
    return { id: row.id, ...row.analysis };
  }

  async function analyst(suffix = 'analyst'): Promise<{ role: string; client: pg.Client }> {
    const role = await db.createRole(`${db.name}_${suffix}`);
    await db.sql(
      `SELECT argus.grant_analyst('${role}'); GRANT SELECT ON t TO ${role}; CREATE SCHEMA ${suffix};
       GRANT ALL ON SCHEMA ${suffix} TO ${role}`,
    );
    return { role, client: await db.connect(role) };
  }

  const column = async (text: string, values?: unknown[]) =>
    (await db.sql(text, values)).map((row) => Object.values(row)[0]);
  const runAsOwner = (id: string, query: string) => column('SELECT argus_private.run_as_owner($1, $2)', [id, query]);
  const reanalyze = async (id: string) => (await column('SELECT argus_private.reanalyze($1)', [id]))[0] as Analysis;

  beforeEach(async () => {
    await db.sql('CREATE TABLE t (id int PRIMARY KEY, k int, note text, at timestamptz)');
  });

  describe('of many profiles in one statement', () => {
    const INSERT = `
      INSERT INTO argus.profiles (name, query) SELECT gen_random_uuid(), unnest($1::text[]) RETURNING analysis`;

    it('analyses each as it would be alone', async () => {
      await db.sql(`
        CREATE TABLE t1 (k int); CREATE TABLE t2 (k int); CREATE TABLE "t 1" (k int); CREATE TABLE "t 2" (k int);
        CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 1;
        CREATE FUNCTION f(bigint) RETURNS int STABLE LANGUAGE sql RETURN 1;
        CREATE FUNCTION f(numeric) RETURNS int IMMUTABLE LANGUAGE sql RETURN 1`);
      const queries = [
        ...['t1', 't2', 'ONLY t2', '"t 1"', '"t 2"'].map((table) => `SELECT k FROM ${table}`),
        ...['1', '22', '5000000000', '1.5', '1e3'].map((value) => `SELECT k FROM t WHERE k > f(${value})`),
        ...['2020-01-01', '2021-02-03', 'now'].map((day) => `SELECT k FROM t WHERE at > '${day}'::text::date`),
        ...['1', '2'].map((value) => `SELECT (k, ${value}) AS pair FROM t`),
      ];
      const alone = [];
      for (const query of queries) alone.push(...(await column(INSERT, [[query]])));
      expect(await column(INSERT, [queries])).to.eql(alone);
      expect(await column('SELECT count(*)::int FROM argus_private.verdicts')).to.eql([0]);
    });

    it('checks each, and remembers nothing for the next statement', async () => {
      await refusal(db.sql(INSERT, [['SELECT k + 1 / 1 FROM t', 'SELECT k + 1 / 0 FROM t']]), /division by zero/);
      const client = await db.connect();
      await client.query('BEGIN; CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 1');
      await register('SELECT f(k + 1) FROM t', client);
      await client.query('ALTER FUNCTION f VOLATILE');
      await refusal(register('SELECT f(k + 2) FROM t', client), /volatile/);
      await client.query('ROLLBACK');
    });
  });

  describe('checks', () => {
    it('refuses a bad query with its cause and a remedy, and stores nothing', async () => {
      await db.sql(
        `CREATE TEMP TABLE scratch (id int); CREATE VIEW dice AS SELECT random() AS r;
         CREATE VIEW locking AS SELECT id FROM t FOR SHARE`,
      );
      const cases: [string, RegExp][] = [
        ['SELEC 1', /syntax error/],
        ['SELECT nope FROM t', /"nope" does not exist/],
        ['SELECT id, k AS id FROM t', /two output columns/],
        ['SELECT (id, k) AS id, id FROM t', /two output columns/],
        ['SELECT 1 AS a; DROP TABLE t', /second statement/],
        ['DELETE FROM t', /no write/],
        ['DELETE FROM t RETURNING id', /writes/],
        ['WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone', /writes/],
        ['SELECT id INTO u FROM t', /single SELECT/],
        ['EXPLAIN ANALYZE DELETE FROM t', /syntax error/],
        ['SELECT id FROM t FOR UPDATE', /row lock/],
        ['SELECT id FROM locking', /row lock/],
        ['SELECT id FROM t WHERE random() < 0.5', /random\(\), which is volatile/],
        ['SELECT r FROM dice', /volatile/],
        [`SELECT id FROM t WHERE at > 'now'`, /'now' would freeze/],
        [
          `SELECT id FROM t WHERE note = 'now' AND at > timestamp 'Yesterday 10:00' AND at < now()`,
          /'Yesterday' would freeze/,
        ],
        [`SELECT id FROM t WHERE at <@ '[today,)'::tstzrange`, /would freeze/],
        [`SELECT (id, k) AS pair FROM t WHERE at > 'now'`, /would freeze/],
        ['SELECT id FROM scratch', /temporary/],
        ['SELECT name FROM argus.profiles', /own state/],
        ['SELECT id FROM argus_private.changes', /own state/],
        ['SELECT id FROM t WHERE id = $1', /parameter/],
        [' ; ', /empty/],
        ['-- nothing', /single SELECT/],
        [`SELECT '${'x'.repeat(1 << 20)}' AS x`, /limit/],
      ];
      for (const [query, cause] of cases) {
        const error = await refusal(db.add('bad', query), cause);
        expect(error.message).to.match(/^profile "bad": /);
        expect(error.hint).to.have.length.above(10);
      }
      expect(
        await column(
          'SELECT count(*)::int FROM argus.profiles UNION ALL SELECT count(*)::int FROM argus_private.sources',
        ),
      ).to.eql([0, 0]);
    });

    it('refuses bad values in the other columns', async () => {
      for (const key of [[], ['nope'], [null], ['id', 'id']])
        await refusal(db.add('bad', 'SELECT id FROM t', { key }), /"key"/);
      await refusal(db.add('bad', 'SELECT id FROM t', { every: '0' }), /"every"/);
      await refusal(db.add('', 'SELECT id FROM t'), /no name/);
      await refusal(db.sql(`INSERT INTO argus.profiles (name) VALUES ('bad')`), /empty/);
    });

    it('accepts text as editors leave it, and time words that are not times', async () => {
      for (const query of [
        '\uFEFFSELECT id\r\nFROM t;\r\n-- done; really\r\n/* now */',
        `SELECT id FROM t AS today WHERE note IN ('now', 'tomorrow') AND today.at < now() -- yesterday`,
        '(SELECT id FROM t) UNION SELECT 1;;',
      ]) {
        expect(await register(query)).to.deep.include({ columns: ['id'], opaque: null });
      }
    });

    it('accepts an anonymous record, which no view can hold', async () => {
      const analysis = await register('SELECT id, (k, note) AS "a pair" FROM t; -- done');
      expect(analysis.columns).to.eql(['id', 'a pair']);
      expect(analysis.opaque).to.match(/output column/);
      await db.sql('INSERT INTO t VALUES (1, 2)');
      expect(await runAsOwner(analysis.id, `SELECT to_jsonb(q) FROM (${analysis.definition}) q`)).to.eql([
        { id: 1, 'a pair': { f1: 2, f2: null } },
      ]);
    });

    it('refuses cycles through alerts, and accepts chains', async () => {
      const reading = (condition: string) => `SELECT a.id FROM argus.alerts a WHERE ${condition}`;
      await refusal(db.add('self', 'SELECT id FROM argus.alerts'), /"self".*cycle/);
      await refusal(db.add('self', reading(`profile LIKE 'se%'`)), /cycle/);
      await refusal(db.add('self', `SELECT seq FROM argus.alert_events WHERE profile = 'self'`), /cycle/);
      await db.add('a', reading(`profile = 'b'`));
      await db.add(
        'b',
        `SELECT count(*) FROM argus.alerts JOIN t USING (id)
         WHERE profile IN ('c', 'x') AND note <> 'FROM argus.alerts x'`,
      );
      await refusal(db.add('c', reading(`profile = 'a'`)), /cycle/);
      await db.sql(`CREATE VIEW "Alerts of a" AS ${reading(`profile = 'a'`)}`);
      await db.add('d', 'SELECT id FROM "Alerts of a"');
      await refusal(db.sql(`UPDATE argus.profiles SET name = 'c' WHERE name = 'd'`), /cycle/);
      expect(await column('SELECT relation::text FROM argus_private.sources ORDER BY 1')).to.eql(['argus.alerts', 't']);
    });
  });

  describe('analysis', () => {
    it('resolves names and times as the registering connection does, through views', async () => {
      await db.sql(`
        CREATE SCHEMA "My app"; CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 2 * $1;
        CREATE VIEW "My app".v AS SELECT twice(k) AS k, at FROM t;
        SET search_path = "My app", missing, public; SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Tokyo';
        SET quote_all_identifiers = on`);
      const { id, ...analysis } = await register(`SELECT k FROM v WHERE at > '02/03/2026'`);
      expect(analysis).to.deep.include({
        relations: ['"My app".v', 'public.t'],
        tables: ['public.t'],
        functions: ['public.twice(integer)'],
        opaque: null,
      });
      expect(analysis.context).to.include({
        search_path: '"My app", public',
        TimeZone: 'Asia/Tokyo',
        DateStyle: 'SQL, DMY',
      });
      expect(analysis.definition).to.include('FROM "My app".v').and.to.include('2026-03-02 00:00:00+09');
      await db.sql('RESET ALL');
      expect(await reanalyze(id)).to.eql(analysis);
      expect(await runAsOwner(id, `SELECT to_jsonb(current_setting('TimeZone'))`)).to.eql(['Asia/Tokyo']);
    });

    it('tells what is opaque, and what is blind', async () => {
      await db.sql(`
        CREATE MATERIALIZED VIEW m AS SELECT 1 AS id; CREATE SEQUENCE s;
        CREATE FUNCTION lookup(int) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t';
        CREATE AGGREGATE looking(*) (sfunc = int8inc, stype = int8, initcond = 0);
        CREATE TABLE secured (id int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE TABLE parent (id int); CREATE TABLE child () INHERITS (parent);
        SELECT argus.watch('t', without => '{note}')`);
      await (await db.connect('postgres')).query(`CREATE TABLE theirs (id int); GRANT SELECT ON theirs TO ${db.owner}`);
      const cases: [string, RegExp, boolean][] = [
        ['SELECT id FROM m', /materialized view/, true],
        ['SELECT last_value FROM s', /sequence/, true],
        ['SELECT pid FROM pg_locks', /system catalog/, true],
        ['SELECT id FROM t TABLESAMPLE SYSTEM (5)', /TABLESAMPLE/, true],
        ['SELECT ctid AS place FROM t', /system column/, true],
        ['SELECT id FROM secured', /row security/, true],
        ['SELECT id FROM theirs', /triggers/, true],
        ['SELECT lookup(id) FROM t', /lookup/, true],
        ['SELECT current_user AS who', /current role/, true],
        [`SELECT current_setting('work_mem') AS x`, /current_setting/, true],
        [`SELECT id FROM t WHERE at < 'now'::text::timestamptz`, /present time/, true],
        ['SELECT id FROM ONLY parent', /ONLY/, false],
        ['SELECT note FROM t', /note .* not logged/, false],
        ['SELECT to_jsonb(t) FROM t', /not logged/, false],
        ['SELECT note FROM t WHERE at < now()', /not logged/, true],
      ];
      for (const [query, reason, blind] of cases) {
        const analysis = await register(query);
        expect(analysis.opaque, query).to.match(reason);
        expect(analysis.blind, query).to.equal(blind);
      }
      const ordinary = await register(`
        SELECT to_char(at, 'YYYY'), date_trunc('day', at + interval '1 day'), concat(k, id), format('%s', k), age(at),
               current_date,
               (SELECT looking(*) FROM parent, jsonb_to_recordset(to_jsonb(k)) AS r (a int)) FROM t JOIN parent
                 USING (id)`);
      expect(ordinary).to.include({ opaque: null, blind: false, clock: true });
    });

    it('follows a changed table on request, with no new version and no edit', async () => {
      const { id } = await register('SELECT * FROM t WHERE k > 0');
      await db.sql('ALTER TABLE t ADD extra int; DELETE FROM argus_private.edits');
      expect((await reanalyze(id)).columns).to.include('extra');
      expect(await db.sql(`SELECT version, analysis -> 'columns' ? 'extra' AS stored FROM argus.profiles`)).to.eql([
        { version: 1, stored: true },
      ]);
      expect(await column(`SELECT columns -> 4 ->> 'name' FROM argus_private.sources`)).to.eql(['extra']);
      expect(await db.sql('TABLE argus_private.edits')).to.eql([]);
      await db.sql('ALTER TABLE t DROP k');
      await refusal(reanalyze(id), /"k" does not exist/);
    });
  });

  describe('edits', () => {
    const takeEdits = () => column('DELETE FROM argus_private.edits RETURNING profile_id');

    it('are queued at commit, once for each profile, in replica mode too', async () => {
      const admin = await db.connect('postgres');
      await admin.query('SET session_replication_role = replica; BEGIN');
      const { id } = await register('SELECT id FROM t', admin);
      await admin.query(
        `UPDATE argus.profiles SET query = 'SELECT k FROM t'; UPDATE argus.profiles SET severity = 'high'`,
      );
      expect((await admin.query('TABLE argus_private.sources')).rows).to.eql([]);
      await admin.query('COMMIT');
      expect(await takeEdits()).to.eql([id]);
      expect(await column('SELECT version FROM argus.profiles')).to.eql([2]);
      await db.sql('UPDATE argus.profiles SET enabled = false');
      expect(await takeEdits()).to.eql([id]);
      await db.sql('TRUNCATE argus.profiles');
      expect(await takeEdits()).to.eql([id]);
    });

    it("start capture after the transaction's own deferred constraints", async () => {
      await db.sql('CREATE TABLE u (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED); BEGIN');
      await register('SELECT id FROM u');
      await db.sql('INSERT INTO u VALUES (1); INSERT INTO t VALUES (1); COMMIT');
      expect(await takeEdits()).to.have.length(1);
    });

    it('keep the present rows of an opaque profile, unless it backfills or fails', async () => {
      await db.sql('INSERT INTO t VALUES (1, 0), (2, 5); CREATE MATERIALIZED VIEW m AS SELECT * FROM t');
      await db.add('backfilled', 'SELECT id FROM m');
      await register('SELECT 10 / k AS x FROM m');
      await register('SELECT id FROM t');
      const { id } = await register('SELECT id AS q FROM m');
      const baseline = () => column(`SELECT data FROM argus_private.baselines ORDER BY 1`);
      expect(await baseline()).to.eql([{ q: 1 }, { q: 2 }]);
      await db.sql(`UPDATE argus.profiles SET query = 'SELECT k FROM m WHERE k > 0' WHERE id = $1`, [id]);
      expect(await baseline()).to.eql([{ k: 5 }]);
      await db.sql('DELETE FROM argus.profiles');
      expect(await baseline()).to.eql([]);
    });

    it('fail, storing nothing, while a write to a new table stays open', async () => {
      const writer = await db.connect();
      await writer.query('BEGIN; INSERT INTO t VALUES (1)');
      expect((await refusal(register('SELECT id FROM t'), /could not lock public.t/)).code).to.equal('55P03');
      expect(await db.sql('TABLE argus.profiles')).to.eql([]);
      await writer.query('COMMIT');
      await register('SELECT id FROM t');
      await writer.query('BEGIN; INSERT INTO t VALUES (2)');
      await register('SELECT k FROM t');
    });

    it('can come thousands at a time, and from several connections at once', async () => {
      const clients = await Promise.all([db.connect(), db.connect(), db.connect()]);
      await Promise.all(clients.map((client) => register('SELECT id FROM t', client)));
      await db.sql(
        `INSERT INTO argus.profiles (name, query) SELECT 'n' || n, 'SELECT id FROM t WHERE k = ' || n
         FROM generate_series(1, 3000) n`,
      );
      expect(await takeEdits()).to.have.length(3003);
    });
  });

  describe('rights', () => {
    it('ignores forged values of the columns that Argus fills', async () => {
      const { role, client } = await analyst();
      await client.query(
        `INSERT INTO argus.profiles (name, query, id, owner, version, analysis)
         VALUES ('p', 'SELECT id FROM t', 77, $1, 9, '{}')`,
        [db.owner],
      );
      await client.query(
        `UPDATE argus.profiles SET id = 78, owner = $1, version = 9, analysis = '{"home": "public"}'`,
        [db.owner],
      );
      await db.sql(`UPDATE argus.profiles SET analysis = '{}'`);
      expect(
        await db.sql(`SELECT id, owner::text, version, analysis -> 'columns' AS columns FROM argus.profiles`),
      ).to.eql([{ id: '1', owner: role, version: 1, columns: ['id'] }]);
    });

    it('needs the right to read, at registration and afterwards', async () => {
      const { role, client } = await analyst();
      await db.sql('CREATE TABLE secret (id int)');
      await refusal(register('SELECT id FROM secret WHERE false', client), /permission denied for table secret/);
      const { id, opaque } = await register('SELECT id FROM t', client);
      expect(opaque).to.equal(null);
      await db.sql(`REVOKE SELECT ON t FROM ${role}`);
      await refusal(reanalyze(id), /permission denied for table t/);
    });

    it('shows profiles and alerts to their owner and to readers, and lets only the owner edit', async () => {
      const [ann, bob] = [await analyst('ann'), await analyst('bob')];
      await register('SELECT id FROM t', ann.client);
      await db.sql(
        `INSERT INTO argus.alerts (id, profile, data, raised_at, updated_at, owner)
         VALUES (1, 'p', '{}', now(), now(), $1)`,
        [ann.role],
      );
      const seen = async ({ client }: typeof ann) =>
        (await client.query('SELECT FROM argus.profiles UNION ALL SELECT FROM argus.alerts')).rowCount;
      expect([await seen(ann), await seen(bob)]).to.eql([2, 0]);
      await db.sql('SELECT argus.grant_reader($1)', [bob.role]);
      expect(await seen(bob)).to.equal(2);
      expect((await bob.client.query('UPDATE argus.profiles SET enabled = false')).rowCount).to.equal(0);
      expect((await bob.client.query('DELETE FROM argus.profiles')).rowCount).to.equal(0);
      await db.sql(`GRANT TRUNCATE ON argus.profiles TO ${bob.role}`);
      await refusal(bob.client.query('TRUNCATE argus.profiles'), /only the role that installed/);
      await refusal(bob.client.query(`SELECT argus.watch('t')`), /permission denied/);
      await db.sql('SELECT argus.revoke_reader($1)', [bob.role]);
      expect(await seen(bob)).to.equal(0);
      await db.sql('SELECT argus.revoke_analyst($1)', [bob.role]);
      await refusal(seen(bob), /permission denied/);
    });

    it("lets a query be changed only by a role with its owner's rights, and checks it as the owner", async () => {
      const { role, client } = await analyst();
      const admin = await db.connect('postgres');
      await db.sql('CREATE TABLE secret (id int)');
      await register('SELECT id FROM t', client);
      await db.sql(`UPDATE argus.profiles SET enabled = false, key = '{id}'`);
      await refusal(
        db.sql(`UPDATE argus.profiles SET query = 'SELECT id FROM t WHERE k = 1'`),
        /only that role and its members/,
      );
      await refusal(admin.query(`UPDATE argus.profiles SET query = 'SELECT id FROM secret'`), /permission denied/);
      await admin.query(`UPDATE argus.profiles SET query = 'SELECT id FROM t WHERE k = 1'`);
      expect(await db.sql('SELECT owner::text, version FROM argus.profiles')).to.eql([{ owner: role, version: 3 }]);
    });

    it("keeps an analyst's own code, and whatever it could put code behind, away from the installer", async () => {
      const { role, client } = await analyst();
      await client.query(`
        CREATE FUNCTION analyst.ok(int) RETURNS boolean IMMUTABLE LANGUAGE sql RETURN true;
        CREATE VIEW analyst.mine AS SELECT id FROM t; GRANT SELECT ON analyst.mine TO PUBLIC;
        CREATE DOMAIN analyst.plain AS int`);
      await db.sql(`
        CREATE DOMAIN checked AS int CHECK (analyst.ok(VALUE)); CREATE TYPE holder AS (x checked[]);
        CREATE TYPE mood AS ENUM ('fine');
        CREATE VIEW barrier WITH (security_barrier) AS SELECT id FROM t; GRANT SELECT ON barrier TO ${role}`);
      const cases: [string, RegExp][] = [
        ['SELECT id FROM t WHERE analyst.ok(id)', /analyst.ok/],
        ['SELECT note::holder AS h FROM t', /domain public.checked/],
        ['SELECT id FROM analyst.mine', /can redefine view/],
        ['SELECT id::analyst.plain FROM t', /can redefine type/],
        ['SELECT id FROM barrier', /security barrier/],
      ];
      for (const [query, reason] of cases) expect((await register(query, client)).opaque, query).to.match(reason);
      expect((await register('SELECT note::mood AS m FROM t', client)).opaque).to.equal(null);
      expect((await register('SELECT id FROM barrier WHERE analyst.ok(id)')).opaque).to.equal(null);
    });

    it('runs a query as its owner, and lets it leave nothing behind', async () => {
      const { role, client } = await analyst();
      await client.query(
        `CREATE FUNCTION analyst.run(statement text) RETURNS int
         LANGUAGE plpgsql AS 'BEGIN EXECUTE statement; RETURN 1; END'`,
      );
      const { id } = await register('SELECT id FROM t', client);
      const attempt = (statement: string) => runAsOwner(id, `SELECT to_jsonb(analyst.run($x$${statement}$x$))`);
      expect(await runAsOwner(id, 'SELECT to_jsonb(current_user)')).to.eql([role]);
      await refusal(attempt('RESET ROLE'), /cannot set parameter "role"/);
      await refusal(attempt('CREATE TEMP TABLE t ()'), /read-only/);
      await attempt('SET search_path = analyst; PREPARE planted AS SELECT 1');
      await refusal(attempt('PREPARE planted AS SELECT 1; SELECT 1 / 0'), /division by zero/);
      expect(
        await db.sql(`SELECT current_schema, (SELECT count(*)::int FROM pg_prepared_statements) AS prepared`),
      ).to.eql([{ current_schema: 'public', prepared: 0 }]);
    });

    it('keeps the gateway from its owner, and stops using one that has changed', async () => {
      const { role, client } = await analyst();
      const { id } = await register('SELECT id FROM t', client);
      const [gateway] = await column('SELECT argus_private.gateway_of($1)', [role]);
      await refusal(client.query(`ALTER FUNCTION ${gateway} SECURITY INVOKER`), /permission denied for schema/);
      await (await db.connect('postgres')).query(`ALTER FUNCTION ${gateway} SECURITY INVOKER`);
      await refusal(runAsOwner(id, `SELECT '1'::jsonb`), /no longer run/);
      await client.query('UPDATE argus.profiles SET enabled = enabled');
      expect(await runAsOwner(id, 'SELECT to_jsonb(current_user)')).to.eql([role]);
      await db.sql(`DELETE FROM argus.profiles; SELECT argus.revoke_analyst('${role}')`);
      expect(await db.sql('SELECT FROM pg_proc WHERE proowner = $1::regrole', [role])).to.eql([]);
    });
  });
});
