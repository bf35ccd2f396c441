import { expect } from 'chai';
import { useStreams } from './support.js';

const ROWS = 900;
const FILL = (from: number, to: number) => `
  INSERT INTO readings SELECT i, CASE WHEN i % 11 > 0 THEN hashint4(i) & 3 END,
    timestamptz '2024-03-01 UTC' + (i * 7 + i / 200 * 900) * interval '1.000001 s',
    CASE WHEN i % 13 > 0 THEN hashint4(i + 1) % 1000 END, 9007199254740000 + hashint4(i + 2) % 5000,
    round(hashint4(i + 3) % 100000 / 70.0, i % 4),
    CASE WHEN i % 17 > 0 THEN hashint4(i + 4) / 1e7::float8 END, i % 5 > 0, 'a "' || hashint4(i) % 7 || '\\,'
  FROM generate_series(${from}, ${to}) AS i`;

const EXACT = [
  'count(*)',
  'count(i)',
  'sum(i)',
  'sum(big)',
  'sum(n)',
  'avg(i)',
  'avg(big)',
  'avg(n)',
  'var_samp(n)',
  'var_pop(i)',
  'stddev(n)',
  'stddev_pop(big)',
  'min(i)',
  'max(big)',
  'max(f)',
  'min(at)',
  'bool_and(b)',
  'bool_or(NOT b)',
  'sum(i) FILTER (WHERE b)',
  'first_value(s)',
  'last_value(s)',
  'lag(s)',
  'lag(i, 3, -1)',
  'row_number()',
  'regr_count(f, i)',
];
const FLOATS = [
  'sum(f)',
  'avg(f)',
  'stddev(f)',
  'var_pop(f)',
  'corr(f, i)',
  'regr_slope(f, i)',
  'covar_samp(f, n)',
  'regr_intercept(f, i)',
];
const BOUNDED = ['min(s)', "string_agg(s, '|')", 'array_agg(n)', 'bit_or(i)'];
const LISTINGS = ['list_expiring(id)', 'list_merging(id)', 'list_again(id)'];

/** A stream's window, then PostgreSQL's and which of its rows end a slide. */
const WINDOWS: [string, string?, number?][] = [
  ['ORDER BY id'],
  ['ORDER BY id ROWS 0 PRECEDING'],
  ['PARTITION BY k ORDER BY id ROWS 4 PRECEDING'],
  ['PARTITION BY k, b ORDER BY id ROWS BETWEEN 20 PRECEDING AND CURRENT ROW'],
  ["PARTITION BY k ORDER BY at RANGE interval '3 minutes' PRECEDING"],
  ['ORDER BY id RANGE 6 PRECEDING'],
  ['PARTITION BY k ROWS 9 PRECEDING SLIDE 10', 'PARTITION BY k ORDER BY id ROWS 9 PRECEDING', 10],
  ['ROWS 29 PRECEDING SLIDE 12', 'ORDER BY id ROWS 29 PRECEDING', 12],
  ['ROWS 600 PRECEDING SLIDE 50', 'ORDER BY id ROWS 600 PRECEDING', 50],
  ['ROWS 4 PRECEDING SLIDE 20', 'ORDER BY id ROWS 4 PRECEDING', 20],
  ['SLIDE 100', 'ORDER BY id', 100],
];
const TIME_SLIDES = [
  [600, 600],
  [900, 300],
  [700, 300],
  [120, 600],
];

describe('stream windows', () => {
  const db = useStreams();
  const items = (calls: string[]) => calls.map((call, i) => `${call} OVER w AS c${i}`).join(', ');

  before(() =>
    db.sql(
      `CREATE TABLE readings (id int PRIMARY KEY, k int, at timestamptz, i int, big bigint, n numeric, f float8,
                              b boolean, s text)`,
    ),
  );
  afterEach(() => db.sql('DELETE FROM readings'));

  async function fill() {
    for (const [from, to] of [
      [1, 1],
      [2, 40],
      [41, 43],
      [44, 700],
      [701, 702],
      [703, ROWS],
    ]) {
      await db.sql(FILL(from, to));
      await db.sync();
    }
  }

  it("gives what PostgreSQL's own window functions give", async () => {
    const callsOf = (window: string) => [...FLOATS, ...EXACT, ...(window.includes('PRECEDING') ? BOUNDED : [])];
    const listingsOf = (window: string) => (window === 'ORDER BY id' ? [] : LISTINGS);
    for (const [i, [window]] of WINDOWS.entries())
      await db.stream(
        `w${i}`,
        `SELECT id, ${items([...callsOf(window), ...listingsOf(window)])} FROM readings WINDOW w AS (${window})`,
      );
    await fill();
    for (const [i, [window, plain = window, slide = 1]] of WINDOWS.entries()) {
      const calls = [...callsOf(window), ...listingsOf(window).map(() => 'array_agg(id)')];
      const columns = ['id', ...calls.map((_, at) => `c${at}`)].join();
      const expected = await db.printed(`
        SELECT ${columns} FROM (SELECT id, ${items(calls)}, row_number() OVER w AS place FROM readings
                                WINDOW w AS (${plain})) q WHERE place % ${slide} = 0 ORDER BY id`);
      const actual = await db.output(`w${i}`, columns);
      expect(
        actual.map(([id]) => id),
        window,
      ).to.deep.equal(expected.map(([id]) => id));
      actual.forEach((row, r) =>
        calls.forEach((call, c) => {
          const [got, wanted] = [row[c + 1], expected[r][c + 1]];
          if (got === wanted) return;
          const where = `${call} OVER (${window}) at row ${row[0]}`;
          if (c < FLOATS.length && got !== null && wanted !== null)
            expect(Number(got), where).to.be.closeTo(Number(wanted), 1e-8 * (1 + Math.abs(Number(wanted))));
          else expect(got, where).to.equal(wanted);
        }),
      );
      const types = (table: string) =>
        db.printed(`SELECT ${calls.map((_, at) => `pg_typeof(c${at})`).join()} FROM ${table} LIMIT 1`);
      expect(await types(`argus_streams.w${i}`)).to.deep.equal(
        await types(`(SELECT ${items(calls)} FROM readings WINDOW w AS (${plain})) q`),
      );
    }
  });

  it('ends slides in time at multiples of their length, and skips empty windows', async () => {
    for (const [size, slide] of TIME_SLIDES) {
      await db.stream(
        `t${size}`,
        `SELECT k, id, ${items(['sum(n)', ...LISTINGS])} FROM readings
         WINDOW w AS (PARTITION BY k ORDER BY at RANGE '${size} s' PRECEDING SLIDE interval '${slide} s')`,
      );
    }
    await fill();
    for (const [size, slide] of TIME_SLIDES) {
      const expected = await db.printed(`
        SELECT p.k, e - first, to_timestamp(e * ${slide}), max(id), sum(n), array_agg(id ORDER BY id), array_agg(id
          ORDER BY id), array_agg(id ORDER BY id)
        FROM (SELECT k, floor(extract(epoch FROM min(at)) / ${slide})::bigint AS first,
                floor(extract(epoch FROM max(at)) / ${slide})::bigint AS last FROM readings GROUP BY k) p,
          generate_series(first + 1, last) AS e, readings r
        WHERE r.k IS NOT DISTINCT FROM p.k AND at >= to_timestamp(e * ${slide} - ${size})
          AND at < to_timestamp(e * ${slide}) GROUP BY p.k, e, first ORDER BY 1, 2`);
      await db.output(`t${size}`);
      expect(expected.length).to.be.above(50);
      expect(
        await db.printed(`SELECT k, slide, slide_end, id, c0, c1, c2, c3 FROM argus_streams.t${size} ORDER BY 1, 2`),
        `${size}, ${slide}`,
      ).to.deep.equal(expected);
    }
  });

  it('follows the order and equality of any type', async () => {
    const [{ sorting }] = await db.sql<{ sorting: string }>(
      `SELECT oid::regcollation::text AS sorting FROM pg_collation WHERE collname IN ('en-x-icu', 'POSIX')
       ORDER BY collname DESC`,
    );
    await db.sql(
      `CREATE TYPE mood AS ENUM ('sad', 'fine');
       CREATE TABLE odd (id int, word varchar COLLATE ${sorting}, mood mood, span interval, f float8)`,
    );
    const query = `
      SELECT id, min(word) OVER w AS a, max(word) OVER (w ROWS 1 PRECEDING) AS b, max(mood) OVER w AS c, sum(span)
             OVER w AS d, lag(f, 2, id) OVER w AS e, lag(span, 1, '1 s') OVER w AS g,
             count(*) OVER (PARTITION BY f, span ORDER BY id) AS h FROM odd WINDOW w AS (ORDER BY id)`;
    await db.stream('odd', query);
    await db.stream('named', 'SELECT id AS value, latest(word, f) OVER () AS newest FROM odd');
    await db.sql(
      `INSERT INTO odd VALUES (1, NULL, NULL, NULL, 1), (2, 'a', 'sad', '1 day', 0), (3, 'B', 'fine', '24 hours', '-0'),
         (4, 'c', 'sad', NULL, NULL)`,
    );
    expect(await db.output('odd', 'id, a, b, c, d, e, g, h')).to.deep.equal(await db.printed(`${query} ORDER BY id`));
    expect(await db.output('named', 'value, key, newest_value')).to.deep.include(['2', 'a', '0']);
    expect(await db.sql('SELECT FROM argus.models')).to.be.empty;
  });

  it('reads generated columns, and subqueries on the row beside a call', async () => {
    const [{ kind }] = await db.sql<{ kind: string }>(
      `SELECT CASE WHEN current_setting('server_version_num')::int >= 180000 THEN 'VIRTUAL' ELSE 'STORED' END AS kind`,
    );
    await db.sql(`CREATE TABLE doubles (a int, b int GENERATED ALWAYS AS (2 * a) ${kind})`);
    const query = `
      SELECT b, count(*) OVER w > 1 AND EXISTS (SELECT FROM doubles o WHERE o.a = d.b) AS c, ARRAY(
        SELECT generate_series(1, d.a)) || max(b) OVER w AS e FROM doubles d WINDOW w AS (ORDER BY a)`;
    await db.stream('doubles', query);
    await db.sql('INSERT INTO doubles VALUES (1), (2), (4)');
    expect(await db.output('doubles', 'b, c, e')).to.deep.equal(await db.printed(`${query} ORDER BY a`));
  });

  it('counts a late row as of the newest time so far', async () => {
    await db.stream('late', 'SELECT list_expiring(id) OVER (ORDER BY i RANGE 10 PRECEDING) AS ids FROM readings');
    await db.sql('INSERT INTO readings (id, i) VALUES (1, NULL), (2, 100), (3, 50), (4, NULL), (5, 110), (6, 111)');
    expect(await db.column('late', 'ids')).to.deep.equal([null, '{2}', '{2,3}', '{2,3,4}', '{2,3,4,5}', '{5,6}']);
    expect((await db.streamStatus('late')).late_rows).to.equal('3');
  });

  it('computes around calls, with joins, filters, subqueries and several partitionings', async () => {
    await db.sql("CREATE TABLE kinds AS SELECT k, 'kind ' || k AS name FROM generate_series(0, 2) AS k");
    const queries = [
      `SELECT r.*, name, r.i - avg(i) OVER (PARTITION BY name ORDER BY id ROWS 3 PRECEDING) AS excess,
         round(100.0 * count(*) OVER (PARTITION BY b ORDER BY id) / count(*) OVER w, 2) share,
         CASE WHEN max(i) OVER (w ROWS 2 PRECEDING) = i THEN upper(s) ELSE (
           SELECT min(name) FROM kinds o WHERE o.k >= r.k) END AS "Größe" -- a comment; OVER (
       FROM readings r LEFT JOIN kinds USING (k) WHERE i IS DISTINCT FROM 5 AND id % 3 > 0 WINDOW w AS (ORDER BY id)`,
      `SELECT id, sum(twice) OVER (ORDER BY id) FROM (
        SELECT id, 2 * i AS twice FROM public.readings WHERE k IN (SELECT k FROM kinds)) AS inner_rows`,
      'SELECT id, extract(day FROM at) AS day FROM readings WHERE b',
    ];
    for (const [i, query] of queries.entries()) await db.stream(`q${i}`, `\uFEFF${query};\r\n`);
    await fill();
    for (const [i, query] of queries.entries()) {
      expect(
        (await db.output(`q${i}`)).map((row) => row.slice(1)),
        query,
      ).to.deep.equal(await db.printed(`${query} ORDER BY id`));
    }
  });

  it('turns columns into rows with verticalize', async () => {
    await db.stream(
      'numbers',
      `SELECT id, ts.Column, sum(ts.Value) OVER (PARTITION BY ts.Column)
       FROM readings AS t, TABLE (verticalize(k, t.i)) AS ts`,
    );
    await db.stream('mixed', 'SELECT v.* FROM (SELECT s, id FROM readings) r CROSS JOIN verticalize(r.*) v');
    await db.sql("INSERT INTO readings (id, k, i, s) VALUES (1, 1, 10, 'x'), (2, 2, 20, NULL)");
    expect(await db.output('numbers', 'id, "column", sum')).to.deep.equal([
      ['1', 'k', '1'],
      ['1', 'i', '10'],
      ['2', 'k', '3'],
      ['2', 'i', '30'],
    ]);
    expect(await db.output('mixed', '"column", value, position')).to.deep.equal([
      ['s', 'x', '1'],
      ['id', '1', '2'],
      ['s', null, '1'],
      ['id', '2', '2'],
    ]);
  });
});
