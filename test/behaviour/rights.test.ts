import { expect } from 'chai';
import { refusal } from '../support/refusal.js';
import { asSuperuser } from '../tools/connections.js';
import { expectFailure, expectOpen, expectRecovery, expectTurnedDown, openRows } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';

describe('rights', () => {
  const db = useEngine();
  beforeEach(() => db.sql('INSERT INTO t VALUES (1, 1, 20), (2, 2, 20); INSERT INTO u VALUES (1, 1, 777)'));

  /** A role with a schema of its own. `grants` run as the installing role, with % for the new role's name. */
  async function person(name: string, grants = '') {
    const role = await db.createRole(`${db.name}_${name}`);
    await asSuperuser(db, `CREATE SCHEMA AUTHORIZATION ${role}`);
    if (grants) await db.sql(grants.replaceAll('%', role));
    const client = await db.connect(role);
    const sql = async (text: string, values?: unknown[]) => (await client.query(text, values)).rows;
    return {
      role,
      sql,
      add: (query: string) =>
        sql('INSERT INTO argus.profiles (name, query, backfill) VALUES ($1, $2, true)', [name, query]),
      sees: async (relation: string, column: string) =>
        (await sql(`SELECT DISTINCT ${column} FROM argus.${relation}`)).map((row) => row[column]),
    };
  }
  const analyst = (name: string, privilege = 'SELECT ON t') =>
    person(name, `SELECT argus.grant_analyst('%'); GRANT ${privilege} TO %`);

  const RELATIONS = Object.entries({
    profiles: 'name',
    profile_status: 'name',
    alerts: 'profile',
    alert_events: 'profile',
  });

  it('a role has none until they are granted', async () => {
    const stranger = await person('stranger', 'GRANT SELECT ON t TO %');
    for (const [relation, column] of RELATIONS) await refusal(stranger.sees(relation, column), /permission denied/);
    await refusal(stranger.add(LARGE), /permission denied/);
  });

  it('a profile and its alerts are visible to its owner, to members and to readers', async () => {
    const [alice, bob, member] = [await analyst('alice'), await analyst('bob'), await person('member')];
    const reader = await person('reader', `SELECT argus.grant_reader('%')`);
    await asSuperuser(db, `GRANT ${alice.role} TO ${member.role}`);
    await alice.add(LARGE);
    await bob.add(LARGE);
    await alice.sql('CALL argus.sync()');
    for (const [viewer, names] of [
      [alice, ['alice']],
      [member, ['alice']],
      [bob, ['bob']],
      [reader, ['alice', 'bob']],
    ] as const) {
      for (const [relation, column] of RELATIONS) {
        expect(await viewer.sees(relation, column), `${relation} for ${viewer.role}`).to.have.members(names);
      }
    }
    await refusal(reader.add(LARGE), /permission denied/);
  });

  it("an analyst can change neither another's profile nor any alert", async () => {
    const [alice, bob] = [await analyst('alice'), await analyst('bob')];
    await alice.add(LARGE);
    expect(await bob.sql('UPDATE argus.profiles SET enabled = false RETURNING name')).to.eql([]);
    expect(await bob.sql('DELETE FROM argus.profiles RETURNING name')).to.eql([]);
    await refusal(alice.sql('DELETE FROM argus.alerts'), /permission denied/);
    await expectOpen(db, 'alice', [
      { id: 1, v: 20 },
      { id: 2, v: 20 },
    ]);
  });

  it('row policies give the same SQL different alerts, and a change of policy is followed', async () => {
    db.expects('schema');
    const [alice, bob] = [await analyst('alice'), await analyst('bob')];
    await db.sql(`
      ALTER TABLE t ENABLE ROW LEVEL SECURITY;
      CREATE POLICY a ON t TO ${alice.role} USING (k = 1);
      CREATE POLICY b ON t TO ${bob.role} USING (k = 2)`);
    await alice.add('SELECT sum(v) FROM t');
    await bob.add('SELECT sum(v) FROM t');
    await db.sql('INSERT INTO t VALUES (3, 2, 5)');
    await expectOpen(db, 'alice', [{ sum: 20 }]);
    await expectOpen(db, 'bob', [{ sum: 25 }]);
    await db.sql('ALTER POLICY b ON t USING (id = 3)');
    await expectOpen(db, 'bob', [{ sum: 5 }]);
  });

  it('row security that is switched on later hides new rows at once', async () => {
    db.expects('schema');
    const alice = await analyst('alice');
    await alice.add(LARGE);
    await db.sync();
    await db.sql(
      'ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY a ON t USING (k = 1); INSERT INTO t VALUES (3, 2, 30)',
    );
    await expectRecovery(db, 'alice', `${LARGE} AND k = 1`);
    expect((await db.events('alice')).map(({ data }) => data.id)).not.to.include(3);
  });

  it('a view is enough, with no right on its table', async () => {
    await db.sql('CREATE VIEW mine AS SELECT id FROM t WHERE k = 1');
    await (await analyst('alice', 'SELECT ON mine')).add('SELECT id FROM mine');
    await db.sql('INSERT INTO t VALUES (3, 1, 0), (4, 2, 0)');
    await expectOpen(db, 'alice', [{ id: 1 }, { id: 3 }]);
  });

  for (const privilege of ['SELECT ON t', 'SELECT (id, v) ON t']) {
    it(`revoking ${privilege} fails the profile before it shows another row, and granting it mends it`, async () => {
      db.expects('schema');
      const alice = await analyst('alice', privilege);
      await alice.add(LARGE);
      await db.add('shared', LARGE);
      await db.sync();
      await db.sql(`REVOKE ${privilege} FROM ${alice.role}; INSERT INTO t VALUES (3, 1, 30)`);
      await expectFailure(db, 'alice', /permission|privilege|may not/i);
      expect(await openRows(db, 'alice')).not.to.deep.include({ id: 3, v: 30 });
      expect(await openRows(db, 'shared')).to.deep.include({ id: 3, v: 30 });
      await db.sql(`GRANT ${privilege} TO ${alice.role}`);
      await expectRecovery(db, 'alice');
    });
  }

  it("a profile on argus.alerts sees only its owner's", async () => {
    await db.add('private', 'SELECT v FROM u');
    await (await analyst('alice')).add(`SELECT data FROM argus.alerts WHERE profile = 'private'`);
    await expectOpen(db, 'alice', []);
  });

  const WHO_RUNS: Record<string, [definition: string, query: string]> = {
    current_user: ['SELECT', 'SELECT current_user::text AS who FROM t WHERE id = 1'],
    "the author's own function": [
      `CREATE FUNCTION who(int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END'`,
      'SELECT who(v) FROM t WHERE id = 1',
    ],
    'a function that shadows a built-in': [
      `CREATE FUNCTION abs(int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END';
       SET search_path = "$user", pg_catalog, public`,
      'SELECT abs(v) AS who FROM t WHERE id = 1',
    ],
  };
  for (const [title, [definition, query]] of Object.entries(WHO_RUNS)) {
    it(`${title} runs as the profile's owner`, async () => {
      const alice = await analyst('alice');
      await alice.sql(definition);
      await alice.add(query);
      await expectOpen(db, 'alice', [{ who: alice.role }]);
    });
  }

  const peek = (first: string) =>
    `CREATE FUNCTION peek() RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN ${first} RETURN (
      SELECT v FROM public.u); END$$`;
  const BEYOND_RIGHTS: Record<string, [definition: string, query: string]> = {
    'a function that reads it': [peek(''), 'SELECT peek() FROM t'],
    'a function that first resets the role': [
      peek(`PERFORM set_config('role', 'none', true);`),
      'SELECT peek() FROM t',
    ],
    'a built-in that reads any table': ['SELECT', `SELECT table_to_xml('u', true, true, '')::text AS dump FROM t`],
  };
  for (const [title, [definition, query]] of Object.entries(BEYOND_RIGHTS)) {
    it(`a forbidden table stays hidden from ${title}`, async () => {
      const alice = await analyst('alice');
      await alice.sql(definition);
      await expectTurnedDown(db, 'alice', alice.add(query), /permission denied|cannot set|may not/i);
      expect(await db.alerts('alice')).to.eql([]);
    });
  }

  it('SELECT and TRIGGER on a table are enough for the installing role', async () => {
    db.expects('reconcile');
    const application = await person('application');
    const table = `${application.role}.orders`;
    await application.sql(`
      CREATE TABLE ${table} (id int PRIMARY KEY);
      GRANT USAGE ON SCHEMA ${application.role} TO ${db.owner};
      GRANT SELECT, TRIGGER ON ${table} TO ${db.owner}`);
    await db.sql(`UPDATE argus.settings SET reconcile_interval = '300 ms'`);
    await db.add('orders', `SELECT id FROM ${table}`);
    await application.sql(`INSERT INTO ${table} VALUES (1)`);
    await expectOpen(db, 'orders', [{ id: 1 }]);
    // Only the table's owner can make a trigger fire for this write.
    await asSuperuser(db, `SET session_replication_role = replica; INSERT INTO ${table} VALUES (2)`);
    await expectRecovery(db, 'orders');
  });
});
