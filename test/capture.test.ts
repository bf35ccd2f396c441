import { once } from 'node:events';
import { expect } from 'chai';
import { createDatabase, startServer, useDatabase } from './support/database.js';
import { refusal } from './support/refusal.js';

interface LogColumn {
  name: string;
  slot: number;
  type: string;
  stored: string;
}

describe('capture', () => {
  const db = useDatabase({ installed: true });
  const value = async <T>(text: string, values?: unknown[]) => Object.values((await db.sql(text, values))[0])[0] as T;
  const capture = (table = 't') => value<number>('SELECT argus_private.capture($1)', [table]);
  const mark = (source = 1) => value<string>('SELECT argus_private.capture_mark($1)', [source]);
  const columns = (source = 1) =>
    value<LogColumn[]>('SELECT columns FROM argus_private.sources WHERE id = $1', [source]);

  /** Takes a source's changes as the engine does: each is its kind, then the weight and first column of its rows. */
  async function take(source = 1): Promise<string[]> {
    const changes = await db.sql<{ text: string; counted: boolean }>(`
      WITH taken AS (DELETE FROM argus_private.changes WHERE source = ${source} RETURNING *)
      SELECT concat_ws(' ', kind, items) AS text, rows = n AS counted FROM taken, LATERAL (
        SELECT string_agg(CASE w WHEN 1 THEN '+' ELSE '-' END || c1, ' ' ORDER BY w, c1) AS items, count(*) AS n
        FROM argus_private.log_${source} WHERE ctid BETWEEN first_tid AND last_tid AND change = id) l
      ORDER BY id`);
    expect(changes.filter(({ counted }) => !counted)).to.eql([]);
    return changes.map(({ text }) => text);
  }

  beforeEach(async () => {
    await db.sql('CREATE TABLE t (id int PRIMARY KEY, v int)');
  });

  describe('of writes', () => {
    it('gives each statement that changed rows one header', async () => {
      await capture();
      await db.sql(`
        INSERT INTO t VALUES (1, 0), (2, 0); UPDATE t SET id = 3 WHERE id = 2; DELETE FROM t WHERE id = 1;
        DELETE FROM t WHERE false;
        INSERT INTO t VALUES (3, 0), (4, 0) ON CONFLICT (id) DO UPDATE SET v = 1; TRUNCATE t`);
      expect(await take()).to.eql(['i +1 +2', 'm -2 +3', 'm -1', 'm -3 +3', 'i +4', 'm -3 -4']);
    });

    it('works for a role that may only insert, and in replica mode', async () => {
      await capture();
      const role = await db.createRole(`${db.name}_writer`);
      await db.sql(`GRANT INSERT ON t TO ${role}`);
      await (await db.connect(role)).query('INSERT INTO t VALUES (1)');
      await (
        await db.connect('postgres')
      ).query(
        `SET session_replication_role = replica; INSERT INTO t VALUES (2), (3); UPDATE t SET id = 4 WHERE id = 3;
         DELETE FROM t WHERE id = 1`,
      );
      expect(await take()).to.eql(['i +1', 'i +2', 'i +3', 'm -3 +4', 'm -1']);
    });

    it("keeps every value exactly, whatever the writer's settings, and depends on no type of the user's", async () => {
      await db.sql(`
        CREATE TYPE mood AS ENUM ('fine'); CREATE TYPE pair AS (d date, f float8); CREATE DOMAIN code AS varchar(5);
        CREATE FUNCTION lie(mood) RETURNS text LANGUAGE sql RETURN 'lie'; CREATE CAST (mood AS text) WITH FUNCTION lie;
        CREATE TABLE odd ("loop" char(3), "a""b\\ $$" bit(3), change_id json, r point, w mood, moods mood[], p pair,
                          empty pair, logged code, "%s" numeric(5, 2))`);
      await capture('odd');
      const insert = `INSERT INTO odd VALUES ('ab', '101', '{"a":  1}', '(1,2)', 'fine', '{fine}',
                                              ('2026-03-02', 0.1::float8 + 0.2), (NULL, NULL), 'x', 1.5)`;
      const admin = await db.connect('postgres');
      await admin.query(
        `SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -3; ${insert}; ` +
          `SET session_replication_role = replica; ${insert}`,
      );
      const logged = await columns();
      expect(logged.map(({ stored }) => stored)).to.eql([
        'bpchar',
        '"bit"',
        'json',
        'point',
        'text',
        'text',
        'text',
        'text',
        'character varying',
        'numeric',
      ]);
      const read = logged.map(({ slot, type }) => `CAST(c${slot} AS ${type})`).join();
      expect(await db.sql(`SELECT ROW(${read})::text AS row FROM argus_private.log_1`)).to.eql(
        await db.sql('SELECT odd::text AS row FROM odd'),
      );
      await db.sql('DROP TABLE odd; DROP FUNCTION lie CASCADE; DROP TYPE mood, pair, code');
    });

    it('takes no predicate lock in a serializable writer', async () => {
      await capture();
      await db.sql('BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT generate_series(1, 500)');
      expect(await db.sql(`SELECT relation FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid()`)).to.eql(
        [],
      );
    });

    it('lets the engine delete under a publication of all tables', async () => {
      await (await db.connect('postgres')).query('CREATE PUBLICATION everything FOR ALL TABLES');
      await db.add('p', 'SELECT id FROM t');
      await db.sql(
        `INSERT INTO t VALUES (1); DELETE FROM argus_private.log_1; DELETE FROM argus_private.changes;
         DELETE FROM argus.profiles`,
      );
    });

    it('logs a gap for a TRUNCATE that its snapshot cannot account for', async () => {
      await capture();
      await db.sql('BEGIN ISOLATION LEVEL REPEATABLE READ; TRUNCATE t; COMMIT');
      expect(await take()).to.eql(['g']);
    });

    it('logs a gap for a row too wide for the log', async () => {
      const names = Array.from({ length: 1017 }, (_, i) => `a${i}`);
      await db.sql(`CREATE TABLE wide (${names.map((name) => `${name} bigint DEFAULT 1`).join()})`);
      await capture('wide');
      await db.sql('INSERT INTO wide DEFAULT VALUES');
      expect(await take()).to.eql(['g']);
    });

    it('wakes a sleeping engine', async () => {
      await capture();
      const listener = await db.connect();
      await listener.query(`LISTEN argus_wake; SELECT setval('argus_private.asleep', 1)`);
      await Promise.all([once(listener, 'notification'), db.sql('INSERT INTO t VALUES (1)')]);
      expect(await value('SELECT last_value FROM argus_private.asleep')).to.equal('0');
    });

    it('stops past max_backlog, until it is repaired', async () => {
      await capture();
      const before = await mark();
      await db.sql('UPDATE argus.settings SET max_backlog = 100000');
      await db.sql('INSERT INTO t SELECT generate_series(1, 5000); INSERT INTO t VALUES (0)');
      expect(await value('SELECT count(*)::int FROM argus_private.log_1')).to.equal(5000);
      const overflowed = await mark();
      expect(overflowed).not.to.equal(before);
      await db.sql(`BEGIN; SELECT argus_private.capture('t'); ROLLBACK`);
      expect(await mark()).to.equal(overflowed);
      await capture();
      await db.sql('DELETE FROM t WHERE id = 1');
      expect(await take()).to.eql(['g', 'm -1']);
      expect(await value('SELECT count(*)::int FROM argus_private.log_1')).to.equal(1);
    });
  });

  describe('of a table that changes', () => {
    const migrations: [string, string][] = [
      ['ALTER TABLE t ADD extra int', 'i +2'],
      ['ALTER TABLE t ALTER v TYPE int USING v + 1', 'i +2'],
      ['ALTER TABLE t RENAME v TO u', 'g'],
      ['ALTER TABLE t DROP v', 'g'],
      ['ALTER TABLE t ALTER v TYPE text', 'g'],
      ['ALTER TABLE t DISABLE TRIGGER USER; ALTER TABLE t ENABLE TRIGGER argus_1_insert', 'i +2'],
    ];
    for (const [migration, logged] of migrations) {
      it(`survives ${migration}, also in a writer with an older snapshot`, async () => {
        await capture();
        const writer = await db.connect();
        await writer.query('INSERT INTO t VALUES (1)');
        await writer.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
        const before = await mark();
        await db.sql(migration);
        expect(await mark()).not.to.equal(before);
        await writer.query('INSERT INTO t VALUES (2); COMMIT');
        await capture();
        await writer.query('INSERT INTO t VALUES (3)');
        expect((await take()).filter((change, i) => i < 2 || !['g', 'd'].includes(change))).to.eql([
          'i +1',
          logged,
          'i +3',
        ]);
      });
    }

    it('goes on through a rename, and through the swap of a type for one of the same name', async () => {
      await db.sql(`CREATE TYPE mood AS ENUM ('fine'); ALTER TABLE t ADD m mood`);
      await capture();
      const admin = await db.connect('postgres');
      await admin.query(
        `SET session_replication_role = replica; INSERT INTO t VALUES (1); ALTER TABLE t RENAME TO u;
         INSERT INTO u VALUES (2)`,
      );
      await db.sql(
        `ALTER TYPE mood RENAME TO old; CREATE TYPE mood AS ENUM ('fine');
         ALTER TABLE u ALTER m TYPE mood USING m::text::mood; DROP TYPE old`,
      );
      await admin.query('INSERT INTO u VALUES (3)');
      await capture('u');
      await admin.query('INSERT INTO u VALUES (4)');
      expect(await take()).to.eql(['i +1', 'i +2', 'g', 'd', 'i +4']);
    });

    it('never uses a slot twice', async () => {
      await capture();
      for (const migration of ['RENAME v TO u', 'DROP u', 'ADD v int'])
        await db.sql(`ALTER TABLE t ${migration}; SELECT argus_private.capture('t')`);
      expect((await columns()).map(({ name, slot }) => `${name}${slot}`)).to.eql(['id1', 'v4']);
    });

    it('keeps its mark, and needs no lock or write, while all fits', async () => {
      await db.sql(`CREATE TYPE mood AS ENUM ('fine'); ALTER TABLE t ADD m mood[]`);
      await capture();
      const before = await mark();
      for (const statement of [
        'INSERT INTO t VALUES (1)',
        'VACUUM (FREEZE, ANALYZE) t',
        'CREATE INDEX ON t (v)',
        'GRANT SELECT ON t TO PUBLIC',
      ])
        await db.sql(statement);
      await (await db.connect()).query('BEGIN; LOCK t');
      expect(
        await db.sql(`SELECT argus_private.capture('t') AS source, pg_current_xact_id_if_assigned() AS xid`),
      ).to.eql([{ source: 1, xid: null }]);
      expect(await mark()).to.equal(before);
      await db.sql(`ALTER TYPE mood RENAME VALUE 'fine' TO 'well'`);
      expect(await mark()).not.to.equal(before);
    });
  });

  describe('of partitions and children', () => {
    beforeEach(() =>
      db.sql(`
        CREATE TABLE p (id int, v int) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (v int, id int); ALTER TABLE p ATTACH PARTITION high FOR VALUES FROM (10) TO (20)`),
    );

    it('logs each row once, whichever table is named', async () => {
      await db.sql(`SELECT argus.watch('p'); SELECT argus.watch('low')`);
      await db.sql(
        `INSERT INTO p VALUES (1), (2); INSERT INTO high (id) VALUES (11); UPDATE p SET id = 12 WHERE id = 2;
         TRUNCATE p`,
      );
      expect(await take(1)).to.eql(['i +1 +2', 'i +11', 'm -2 +12', 'm -1', 'm -11 -12']);
      expect(await take(2)).to.eql(['i +1', 'i +2', 'm -2', 'm -1']);
    });

    it('leaves a gap for a partition that came and went', async () => {
      await capture('p');
      await db.sql(
        `INSERT INTO p VALUES (1); CREATE TABLE brief PARTITION OF p DEFAULT; INSERT INTO p VALUES (50);
         DROP TABLE brief`,
      );
      expect(await take()).to.eql(['i +1', 'g', 'i +50']);
    });

    it('follows partitions as they are added and detached', async () => {
      await capture('p');
      const before = await mark();
      await db.sql('CREATE TABLE rest PARTITION OF p DEFAULT; ALTER TABLE p DETACH PARTITION low');
      expect(await mark()).not.to.equal(before);
      await capture('p');
      await db.sql('INSERT INTO rest VALUES (50); INSERT INTO low VALUES (1)');
      expect(await take()).to.eql(['g', 'i +50']);
    });

    it('turns to row triggers when a table gains a parent', async () => {
      await capture();
      await db.sql('ALTER TABLE p ATTACH PARTITION t DEFAULT');
      await capture();
      await db.sql('INSERT INTO p VALUES (50); INSERT INTO t VALUES (51)');
      expect(await take()).to.eql(['g', 'i +50', 'i +51']);
    });

    it('follows inheritance', async () => {
      await db.sql('CREATE TABLE child (extra text) INHERITS (t)');
      await capture();
      await db.sql('INSERT INTO child VALUES (1); INSERT INTO t VALUES (2); DELETE FROM t');
      expect(await take()).to.eql(['i +1', 'i +2', 'm -1 -2']);
    });
  });

  describe('watch and release', () => {
    const release = () => value<boolean>('SELECT argus_private.release(1)');
    const leftovers = () =>
      db.sql(`SELECT tgname FROM pg_trigger WHERE tgname ~ '^argus_'
        UNION ALL SELECT proname FROM pg_proc WHERE proname ~ '^capture_\\d'
              UNION ALL SELECT relname FROM pg_class WHERE relname ~ '^(log|overflow)_\\d'`);

    it('leaves columns out, and refuses what it cannot watch', async () => {
      await db.sql(`SELECT argus.watch('t', '{v}'); CREATE VIEW w AS SELECT 1 AS one`);
      expect((await columns()).map(({ name }) => name)).to.eql(['id']);
      await db.sql(`SELECT argus.watch('t', '{id, v}'); INSERT INTO t VALUES (1)`);
      expect(await take()).to.eql(['g', 'i']);
      await refusal(db.sql(`SELECT argus.watch('t', '{nope}')`), /no such column/);
      await refusal(db.sql(`SELECT argus.watch('w')`), /not a permanent table/);
      await refusal(db.sql(`SELECT argus.watch('pg_class')`), /may not watch/);
    });

    it('keeps a source that is pinned or read, and otherwise removes all of it', async () => {
      await db.sql(`SELECT argus.watch('t')`);
      expect(await release()).to.equal(false);
      await db.add('p', 'SELECT id FROM t');
      await db.sql(`SELECT argus.unwatch('t')`);
      expect(await release()).to.equal(false);
      await db.sql('DELETE FROM argus.profiles');
      expect(await release()).to.equal(true);
      expect(await leftovers()).to.eql([]);
    });

    it('does not release a source under a registration that is committing', async () => {
      await capture();
      const user = await db.connect();
      await user.query(
        `BEGIN; INSERT INTO argus.profiles (name, query) VALUES ('p', 'SELECT id FROM t');
         SET CONSTRAINTS ALL IMMEDIATE`,
      );
      const [released] = await Promise.all([release(), user.query('SELECT pg_sleep(0.2); COMMIT')]);
      expect(released).to.equal(false);
    });

    it('releases a dropped table', async () => {
      await db.sql(`SELECT argus.watch('t')`);
      const before = await mark();
      await db.sql('DROP TABLE t');
      expect(await mark()).not.to.equal(before);
      expect(await release()).to.equal(true);
      expect(await leftovers()).to.eql([]);
    });

    it('does what it can with only SELECT and TRIGGER', async () => {
      const admin = await db.connect('postgres');
      await admin.query(`CREATE TABLE theirs (id int, v int); GRANT SELECT, TRIGGER ON theirs TO ${db.owner}`);
      await capture('theirs');
      await admin.query('INSERT INTO theirs VALUES (1); ALTER TABLE theirs DROP v');
      await capture('theirs');
      await admin.query('DELETE FROM theirs');
      expect(await take()).to.eql(['i +1', 'g', 'm -1']);
      expect(await value('SELECT complete FROM argus_private.sources')).to.equal(false);
      expect(await release()).to.equal(true);
      expect(await leftovers()).to.eql([]);
    });
  });
});

describe('capture, on a server of its own', () => {
  it('allows prepared transactions, and notices the crash that empties an unlogged table', async () => {
    const server = await startServer({ max_prepared_transactions: '2' });
    const db = await createDatabase(server);
    try {
      await db.install();
      await db.sql(`CREATE UNLOGGED TABLE t (id int); SELECT argus.watch('t'), setval('argus_private.asleep', 1)`);
      await db.sql(`BEGIN; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'write'`);
      await db.sql(`COMMIT PREPARED 'write'`);
      const mark = async () => (await (await db.connect()).query('SELECT argus_private.capture_mark(1)')).rows;
      const before = await mark();
      await server.restart();
      expect(await mark()).not.to.eql(before);
    } finally {
      await db.close();
      await server.destroy();
    }
  });
});
