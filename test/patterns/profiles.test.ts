import { expect } from 'chai';
import { expectFailure, expectOpen, expectTurnedDown, openRows, story } from '../tools/expectations.js';
import { useSharedEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';
import { append, lettered, register, spans } from './cases.js';

const AB = lettered('(A B+)');

describe('a pattern as a profile', () => {
  const db = useSharedEngine();
  const becomes = (name: string, wanted: string) =>
    eventually(async () => expect(await spans(db, name)).to.equal(wanted));

  it('raises at once, updates as the match grows, and resolves when a row goes', async () => {
    const name = await register(db, `-- a comment\n${AB};`);
    for (const letter of 'abb') await append(db, letter).then(() => db.sync());
    await db.sql('DELETE FROM t WHERE id = 1');
    expect(await story(db, name, 'hi')).to.eql(['raised 2', 'updated 3', 'resolved 3']);
  });

  it('reads a subquery, with a filter or a join', async () => {
    await append(db, 'acbab');
    const filtered = await register(db, AB.replace('FROM t', 'FROM (SELECT * FROM t WHERE v <> 3)'));
    const joined = await register(db, AB.replace('FROM t', 'FROM (SELECT t.* FROM t JOIN u USING (id)) AS listed'));
    await db.sql('INSERT INTO u (id) VALUES (1), (5)');
    expect([await spans(db, filtered), await spans(db, joined)]).to.eql(['1-3 4-5', '1-5']);
    await db.sql('UPDATE t SET v = 2 WHERE id = 2; INSERT INTO u (id) VALUES (4); DELETE FROM t WHERE id = 3');
    expect([await spans(db, filtered), await spans(db, joined)]).to.eql(['1-2 4-5', '4-5']);
  });

  it('has its output filtered, joined and grouped', async () => {
    const filtered = await register(db, `${AB} AS m WHERE m.hi - m.lo > 1`);
    const joined = await register(db, `${AB.replace('*', 'm.lo, u.v AS hi')} AS m JOIN u ON u.k = m.k`);
    const grouped = await register(
      db,
      `${AB.replace('*', 'min(lo) AS lo, count(*) AS hi')} GROUP BY k HAVING count(*) > 1`,
    );
    const all = async () => [await spans(db, filtered), await spans(db, joined), await spans(db, grouped)];
    await append(db, 'abb');
    expect(await all()).to.eql(['1-3', '', '']);
    await append(db, 'ab');
    await db.sql('INSERT INTO u VALUES (1, 1, 70)');
    expect(await all()).to.eql(['1-3', '1-70 4-70', '1-2']);
    await db.sql('UPDATE u SET v = 80; DELETE FROM t WHERE id = 1');
    expect(await all()).to.eql(['', '4-80', '']);
  });

  it('follows a pause and an edit', async () => {
    await append(db, 'ab');
    const name = await register(db, AB);
    await db.sync();
    await db.sql('UPDATE argus.profiles SET enabled = false');
    await append(db, 'b');
    await db.sync();
    expect(await openRows(db, name)).to.eql([{ k: 1, lo: 1, hi: 2 }]);
    await db.sql('UPDATE argus.profiles SET enabled = true');
    await db.sync();
    await db.sql('UPDATE argus.profiles SET query = $1', [lettered('(A B)')]);
    expect(await story(db, name, 'hi')).to.eql(['raised 2', 'updated 3', 'updated 2']);
  });

  it('fails while its skip has nowhere to go, holds up no other, and recovers', async () => {
    const [name, other] = [
      await register(db, lettered('(A B? C)', 'AFTER MATCH SKIP TO B')),
      await register(db, lettered('(A C)')),
    ];
    await append(db, 'ac');
    await expectFailure(db, name, /skip/i);
    expect(await spans(db, other)).to.equal('1-2');
    await db.sql('UPDATE t SET v = 2 WHERE id = 2; INSERT INTO t VALUES (3, 1, 3)');
    await becomes(name, '1-3');
  });

  for (const [query, line, column] of [
    ['SELECT * FROM t MATCH_RECOGNIZE (\n  ORDER BY id\n  PATTERN (A | ] B)\n  DEFINE A AS true)', 3, 16],
    [
      'SELECT * FROM t MATCH_RECOGNIZE (\r\n  ORDER BY id AFTER MATCH SKIP OVER\r\n  PATTERN (A) DEFINE A AS true)',
      2,
      32,
    ],
    ['SELECT A.v FROM t ORDER BY id\nAS PATTERN (A^x)', 2, 15],
    [`SELECT * FROM t\nAS PATH '//a[]'`, 2, '\\d+'],
  ] as const) {
    it(`says where ${JSON.stringify(query)} is wrong`, async () =>
      expectFailure(db, await register(db, query), new RegExp(`line ${line}, column ${column}\\b`)));
  }

  for (const [condition, cause] of [
    ['missing = 1', /missing/],
    ['Nobody.v = 1', /nobody/i],
    ['random() < v', /volatile|random/],
  ] as const) {
    it(`turns down ${condition}`, () =>
      expectTurnedDown(db, condition, db.add(condition, AB.replace('v = 1', condition)), cause));
  }

  describe('of an analyst', () => {
    let analysts = 0;
    async function analyst(grants: string) {
      const role = await db.createRole(`${db.name}_${++analysts}`);
      const [{ schema }] = await db.sql('SELECT current_schema() AS schema');
      await db.sql(
        `SELECT argus.grant_analyst('${role}'); GRANT USAGE ON SCHEMA ${schema} TO ${role};
         ${grants.replaceAll('%', role)}`,
      );
      const client = await db.connect(role);
      await client.query(`SET search_path = ${schema}`);
      return {
        role,
        add: (query: string) =>
          client.query('INSERT INTO argus.profiles (name, query, backfill) VALUES ($1, $2, true)', [role, query]),
      };
    }
    beforeEach(() => append(db, 'abb'));

    for (const grants of ['', 'GRANT SELECT (id, k) ON t TO %']) {
      it(`reads nothing with ${grants || 'no grant'}`, async () => {
        const { role, add } = await analyst(grants);
        await expectTurnedDown(db, role, add(AB), /permission denied|may not/);
        expect(await db.alerts(role)).to.eql([]);
      });
    }

    it('needs only the columns that it names, and fails while they are revoked', async () => {
      db.expects('schema');
      await db.sql('ALTER TABLE t ADD secret text');
      const { role, add } = await analyst('GRANT SELECT (id, k, v) ON t TO %');
      await add(AB);
      expect(await spans(db, role)).to.equal('1-3');
      await db.sql(`REVOKE SELECT ON t FROM ${role}; INSERT INTO t VALUES (4, 1, 2)`);
      await expectFailure(db, role, /permission denied|may not/);
      expect((await db.events(role)).map(({ data }) => data.hi)).to.not.include(4);
      await db.sql(`GRANT SELECT ON t TO ${role}`);
      await becomes(role, '1-4');
    });

    it('sees only the rows that its policy allows', async () => {
      const { role, add } = await analyst(
        'GRANT SELECT ON t TO %; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY early ON t TO % USING (id < 3)',
      );
      await add(AB);
      expect([await spans(db, role), await spans(db, await register(db, AB))]).to.eql(['1-2', '1-3']);
    });

    it("runs functions with the analyst's rights", async () => {
      await db.sql(
        `CREATE FUNCTION runner(int, int) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN current_user; END'`,
      );
      const { role, add } = await analyst('GRANT SELECT ON t TO %');
      await add(`SELECT * FROM t MATCH_RECOGNIZE (ORDER BY id MEASURES runner(A.v, B.v) AS who PATTERN (A G* B)
        DEFINE A AS runner(v, v) = '${role}', B AS runner(A.v, B.v) = '${role}')`);
      await expectOpen(db, role, [{ who: role }]);
    });
  });
});
