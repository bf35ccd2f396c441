import { expect } from 'chai';
import { verify } from '../../src/inspection/verify.js';
import { LARGE, RECURSIVE, useSharedEngine } from '../tools/fixtures.js';

describe('verify, exactly', () => {
  const db = useSharedEngine();
  let profiles = 0;
  let name: string;

  async function add(query: string, columns: Record<string, unknown>): Promise<void> {
    await db.add((name = `exact_${++profiles}`), query, columns);
    await db.sync();
  }

  async function expectVerdict(missing: number, extra: number): Promise<void> {
    expect(await verify(db.url, { name })).to.eql([{ name, missing, extra }]);
  }

  /** Each has two silent rows, and then gains an alert. */
  const QUERIES = {
    'a primary key': LARGE,
    'all its columns': 'SELECT k, v FROM t',
    'a float sum': 'SELECT DISTINCT sum(v / 7::float8) AS total FROM t GROUP BY k',
    'groups that are not selected': 'SELECT count(*) AS k FROM t GROUP BY t.k, v % 7',
    'groups in another order than the columns': 'SELECT v, k, count(*) FROM t GROUP BY k, v',
    'a part of its groups': 'SELECT id, count(*) FROM t GROUP BY v, id',
    'a rerun': RECURSIVE,
    'a row pattern': `
      SELECT * FROM t MATCH_RECOGNIZE (ORDER BY id MEASURES a.v AS v PATTERN (a) DEFINE a AS v > 10)`,
  };
  const ONE_SILENT = `ctid = (
    SELECT min(m.ctid) FROM argus_private.matches m JOIN argus.profiles p ON p.id = m.profile
    WHERE p.name = $1 AND m.alert IS NULL)`;

  async function addWithSilentRows(query: string): Promise<void> {
    await db.sql('INSERT INTO t VALUES (1, 4, 20), (2, 5, 30)');
    await add(query, {});
    await db.sql('INSERT INTO t VALUES (3, 6, 40)');
    await expectVerdict(0, 0);
  }

  for (const [title, query] of Object.entries(QUERIES)) {
    it(`finds a silent match in another's place, by ${title}`, async () => {
      await addWithSilentRows(query);
      await db.sql(
        `UPDATE argus_private.matches SET key = '[99]', hash = jsonb_hash_extended('[99]', 0) WHERE ${ONE_SILENT}`,
        [name],
      );
      await expectVerdict(1, 1);
    });
  }

  it('passes over columns that move with the clock', () => addWithSilentRows('SELECT id, now() AS at FROM t'));

  it('agrees with grouping sets', () =>
    addWithSilentRows('SELECT k, count(*) FROM t GROUP BY GROUPING SETS ((), (k, v), (k))'));

  it('lets no spare silent match make up for a lost alert', async () => {
    db.expects('verify');
    await addWithSilentRows(LARGE);
    await db.sql(`INSERT INTO argus_private.matches SELECT * FROM argus_private.matches WHERE ${ONE_SILENT}`, [name]);
    await expectVerdict(0, 1);
    await db.sql('DELETE FROM argus.alerts WHERE profile = $1', [name]);
    await expectVerdict(1, 1);
    await verify(db.url, { name, repair: true });
    await expectVerdict(0, 0);
  });

  it("counts silent matches whose key is hidden in a subquery, even behind a column's name", async () => {
    await addWithSilentRows('SELECT -k AS k FROM (SELECT k FROM t GROUP BY k HAVING sum(v) > 10) AS s');
    await db.sql(`DELETE FROM argus_private.matches WHERE ${ONE_SILENT}`, [name]);
    await expectVerdict(1, 0);
  });

  it('tolerates the last digits of floats, and of nothing else', async () => {
    await db.sql(`
      CREATE DOMAIN reading AS float8;
      CREATE TABLE numbers AS SELECT 1234567890123.456789 AS exact, '0.1234567890123456' AS text,
        0.1234567890125::float8 AS double, 0.5::real AS single, '{0.3, NaN}'::reading[] AS list`);
    await add('TABLE numbers', { backfill: true });
    const [{ data }] = await db.sql('SELECT data::text FROM argus.alerts WHERE profile = $1', [name]);
    const CHANGES: [json: string, differences: number][] = [
      ['{"exact": 1234567890123.456788}', 1],
      ['{"exact": 1234567890123.45678900, "double": 0.12345678901249997}', 0],
      ['{"text": "0.1234567890123457"}', 1],
      ['{"single": 0.50000006, "list": [0.30000000000000004, "NaN"]}', 0],
      ['{"double": 0.123456788}', 1],
      ['{"list": [0.3, null]}', 1],
    ];
    for (const [json, differences] of CHANGES) {
      await db.sql('UPDATE argus.alerts SET data = $2::jsonb || $3::jsonb WHERE profile = $1', [name, data, json]);
      await expectVerdict(differences, differences);
    }
  });
});
