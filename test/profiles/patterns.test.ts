import { expect } from 'chai';
import { verify } from '../../src/inspection/verify.js';
import { applyProfiles, readProfiles, saveProfile } from '../../src/profiles/index.js';
import { feedByDay } from './history.js';
import { failure, resultOf, useFolders, useTeam } from './support.js';

const DAYS = 5;
const FIRST = Date.parse('2020-03-08T00:00:00Z');

/**
 * The backtest reads the whole history in the schema `past`. The engine is fed it a day at a time.
 * Some rows are `seen` days late.
 */
const SCHEMA = `
  SET TimeZone = UTC; SELECT setseed(0.25); CREATE SCHEMA past; GRANT USAGE ON SCHEMA past TO PUBLIC;
  ${['past', 'public']
    .map(
      (schema) => `
    CREATE TABLE ${schema}.shops (id int PRIMARY KEY, name text);
    INSERT INTO ${schema}.shops SELECT i, 'n' || i % 3 FROM generate_series(0, 5) AS i;
    CREATE TABLE ${schema}.sale (id int PRIMARY KEY, shop int, v int, ts timestamptz, seen timestamptz);
    CREATE TABLE ${schema}.tokens (idx int PRIMARY KEY, type text, token text, value text, seen date);
    CREATE VIEW ${schema}.large AS SELECT * FROM ${schema}.sale WHERE v > 20;`,
    )
    .join('')}
  INSERT INTO past.sale SELECT i, random() * 5, random() * 100, ts,
    least(ts + CASE WHEN random() < 0.2 THEN interval '30 hours' ELSE '0' END, '2020-03-12 23:00')
  FROM generate_series(1, 230) AS i, LATERAL (SELECT timestamptz '2020-03-08' + i * interval '30 minutes' AS ts) AS s;
  INSERT INTO past.tokens SELECT i, (ARRAY['open', 'open', 'close', 'close'])[i % 4 + 1],
    (ARRAY['a', 'b', 'b', 'a'])[i % 4 + 1], NULL, date '2020-03-08' + i / 5 FROM generate_series(0, 23) AS i;
  GRANT SELECT ON ALL TABLES IN SCHEMA past TO PUBLIC;
  CREATE FUNCTION public.twice(v int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 2 * v; END'`;

const fall = (input = 'sale', more = '') =>
  `${input} MATCH_RECOGNIZE (PARTITION BY shop ORDER BY ts MEASURES A.id AS lo, LAST(B.id) AS hi PATTERN (A B{2,})
                             DEFINE B AS v < PREV(v)${more}) AS m`;
const FALLS = `SELECT * FROM ${fall()}`;
const QUERIES = [
  FALLS,
  `SELECT lo FROM ${fall()} WHERE hi - lo > 10`,
  `SELECT * FROM ${fall('large')}`,
  `SELECT * FROM ${fall("(SELECT sale.* FROM shops JOIN sale ON shop = shops.id WHERE name <> 'n1')")}`,
  `SELECT * FROM ${fall('(SELECT a.* FROM sale a JOIN sale b ON b.id = a.id + 1 WHERE b.v > 20)')}`,
  `SELECT * FROM ${fall('sale', ' AND v < (SELECT count(*) FROM sale)')}`,
  `SELECT * FROM ${fall('sale', ' AND twice(v) > 10')}`,
  `SELECT shop, count(*) FROM ${fall()} GROUP BY shop HAVING count(*) % 2 = 1`,
  `SELECT lo, now() - ts AS age FROM ${fall()} JOIN large s ON s.id = m.hi + 1`,
  `SELECT id, c FROM sale MATCH_RECOGNIZE (PARTITION BY shop ORDER BY ts MEASURES CLASSIFIER() AS c ALL ROWS PER MATCH
                                           PATTERN (A+ B) DEFINE A AS v > 60, B AS v < 30)`,
  `SELECT * FROM sale MATCH_RECOGNIZE (PARTITION BY shop ORDER BY ts MEASURES A.id AS lo
                                       PATTERN (A X* B) WITHIN '30 hours' TIMED OUT DEFINE A AS v > 70, B AS v < 5)`,
  `SELECT * FROM sale MATCH_RECOGNIZE (PARTITION BY shop ORDER BY ts MEASURES A.id AS lo
                                       PATTERN (A B) WITHIN '3 hours' TIMED OUT DEFINE A AS v > 30)`,
  'SELECT A.id AS lo, B.id AS hi FROM sale PARTITION BY shop ORDER BY ts AS PATTERN (A B) WHERE B.v > A.v + 40',
  "SELECT idx FROM tokens AS PATH '//a/b'",
];
const CASES = [...QUERIES.map((query) => ({ query, key: null as string[] | null })), { query: FALLS, key: ['hi'] }];

describe('row patterns, for an analyst', () => {
  const team = useTeam(SCHEMA);
  const { db } = team;
  const folderOf = useFolders();
  let fired: object[][];

  before(async () => {
    await team.ann.query('SET search_path = past, public; SET TimeZone = UTC');
    fired = await feedByDay(db, CASES, FIRST, DAYS, (day) =>
      ['sale', 'tokens']
        .map((table) => `INSERT INTO ${table} SELECT * FROM past.${table} WHERE seen::date = '${day}'`)
        .join(';'),
    );
    await db.stop();
    await db.start();
    await db.sync();
  });

  const openRows = async (name: string) =>
    (await db.sql('SELECT data FROM argus.alerts WHERE profile = $1 AND resolved_at IS NULL', [name])).map(
      ({ data }) => data as Record<string, unknown>,
    );

  for (const [i, { query, key }] of CASES.entries()) {
    it(`backtests as the engine runs ${query}`, async () => {
      const result = await resultOf(team.ann, { query, key, time: 'seen', samples: 500 });
      const [{ strategy, reason, key: keyInUse }, open] = [await db.status(String(i)), await openRows(String(i))];
      expect(result).to.deep.include({ strategy, reason, key: keyInUse, count: open.length });
      if (!query.includes('age')) expect(result.samples).to.have.deep.members(open);
      expect(result.days).to.eql(fired[i]);
      expect(result.days!.some(({ raised }) => raised > 0)).to.equal(true);
    });
  }

  it('stops the clock inside a pattern and its input', async () => {
    const recent = "ts > now() - interval '2 days'";
    for (const from of [fall(`(SELECT * FROM sale WHERE ${recent})`), fall('sale', ` AND ${recent}`)]) {
      const { days = [] } = await resultOf(team.ann, {
        query: `SELECT * FROM ${from}`,
        time: 'ts',
        from: '2020-03-11',
        to: '2020-03-11',
      });
      const then = from
        .replace('now()', "timestamptz '2020-03-11 23:59:59.999999'")
        .replace('sale', "(SELECT * FROM sale WHERE ts < '2020-03-12') AS s");
      expect(days.map(({ open }) => open)).to.eql([
        (await resultOf(team.ann, { query: `SELECT * FROM ${then}` })).count,
      ]);
      expect(days[0].open).to.be.above(0);
    }
  });

  it('verifies them against a fresh run, and repairs them', async () => {
    db.expects('verify');
    const faults = async (options = {}) =>
      (await verify(db.url, options)).filter(({ missing, extra, error }) => missing + extra > 0 || error);
    expect(await faults()).to.eql([]);
    await db.sql(
      `UPDATE argus.alerts SET data = '{}' WHERE id IN (
        SELECT min(id) FROM argus.alerts WHERE profile IN ('0', '6', '7') AND resolved_at IS NULL GROUP BY profile)`,
    );
    expect(await faults({ repair: true })).to.eql(['0', '6', '7'].map((name) => ({ name, missing: 1, extra: 1 })));
    expect(await faults()).to.eql([]);
  });

  it('compares an edit with a profile that no engine has seen', async () => {
    await db.stop();
    await saveProfile(team.bob, { name: 'falls', query: FALLS });
    const [all, long] = [(await openRows('0')).length, (await openRows('1')).length];
    const { difference } = await resultOf(team.bob, { query: QUERIES[1], against: 'falls' });
    expect([difference?.gained.count, difference?.lost.count, difference?.kept]).to.eql([0, all - long, long]);
  });

  it('needs only the rights that the query does', async () => {
    await db.sql(
      `REVOKE SELECT ON sale FROM ${db.name}_bob; GRANT SELECT (shop, v, ts, seen) ON sale TO ${db.name}_bob`,
    );
    expect(await resultOf(team.bob, { query: QUERIES[2], time: 'seen' })).to.deep.include({
      count: (await openRows('2')).length,
      days: fired[2],
    });
    expect(await resultOf(team.bob, { query: FALLS.replaceAll('.id', '.v'), time: 'seen' })).to.deep.include({
      count: (await openRows('0')).length,
      days: fired[0],
    });
    expect((await failure(resultOf(team.bob, { query: FALLS }))).message).to.include('permission denied');
  });

  const FILE =
    '-- severity: high\nSELECT * FROM sale MATCH_RECOGNIZE (\n  ORDER BY ts MEASURES A.id AS lo\n  PATTERN (A ' +
    'B+)\n  DEFINE B AS B.v < PREV(B.v) AND v < 9)';
  const FAULTS: [string, string, RegExp, number?, number?][] = [
    ['B+)', 'B+ {)', /./, 4, 17],
    ['PREV(B.v)', 'PREV(B.vv)', /^column "?vv"? does not exist/, 5, 28],
    ['v < 9', 'lo < 9', /^column "?lo"? does not exist/, 5, 35],
    ['v < 9', 'nothing(v) < 9', /function nothing\(integer\)/, 5, 35],
    ['v < 9', 'ts < 9', /operator does not exist/, 5, 38],
    ['FROM sale', 'FROM sael', /"sael" does not exist/, 2, 15],
    ['severity: high', 'key: hi', /not an output column/, 1, 4],
    [FILE, 'SELECT v FROM sale ORDER BY id AS PATTERN (A B)', /needs a pattern variable/],
  ];
  for (const [right, wrong, message, line, column] of FAULTS) {
    it(`refuses ${wrong} at once`, async () => {
      const specs = readProfiles(folderOf({ 'wrong.sql': FILE.replace(right, wrong) }));
      for (const save of [
        () => saveProfile(team.ann, specs[0]),
        () => applyProfiles(team.ann, specs, { dryRun: true }),
      ]) {
        const error = await failure(save);
        expect(error.message).to.match(message);
        expect([error.name, error.profile, error.file, error.line, error.column]).to.eql([
          'QueryError',
          'wrong',
          specs[0].origin?.file,
          line,
          column,
        ]);
      }
      expect(await db.sql("SELECT FROM argus.profile_versions WHERE profile = 'wrong'")).to.eql([]);
    });
  }

  it('still takes plain SQL with an alias named pattern', async () => {
    expect(
      (await saveProfile(team.ann, { name: 'alias', query: 'SELECT a FROM shops AS pattern (a, b)' })).action,
    ).to.equal('created');
  });
});
