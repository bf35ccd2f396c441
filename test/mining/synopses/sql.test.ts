// The synopses through a real engine, with PostgreSQL's exact answers as the oracle.
import { expect } from 'chai';
import { SYNOPSES } from '../../../mining/synopses/index.js';
import { Database } from '../../support/database.js';
import { examplesIn } from './support.js';

const CALLS = (first: number, last: number) => `
  INSERT INTO calls
  SELECT id, timestamptz '2040-01-01 UTC' + (id + id / 700 * 900) * interval '1 second',
         CASE WHEN id % 3 = 0 THEN 'east' ELSE 'west' END,
         CASE WHEN id % 50 <> 0 THEN floor(5000 ^ (abs(hashint4(id)) / 2147483648.0))::text END,
         abs(hashint4(-id)) % 600
  FROM generate_series(${first}, ${last}) AS id`;

/** Each with the condition under which the call `c` is in the window of the result `r`. */
const WINDOWS: [over: string, holds: string][] = [
  ['SLIDE 700', 'c.id <= r.id'],
  ['ROWS 699 PRECEDING SLIDE 700', 'c.id BETWEEN r.id - 699 AND r.id'],
  ['ROWS 1000 PRECEDING SLIDE 300', 'c.id BETWEEN r.id - 1000 AND r.id'],
  ['ROWS 899 PRECEDING SLIDE 50', 'c.id BETWEEN r.id - 899 AND r.id'],
  [
    `ORDER BY at RANGE interval '20 minutes' PRECEDING SLIDE interval '5 minutes'`,
    `c.at >= ends - interval '20 minutes' AND c.at < ends`,
  ],
  [
    `ORDER BY at RANGE interval '100 minutes' PRECEDING SLIDE interval '5 minutes'`,
    `c.at >= ends - interval '100 minutes' AND c.at < ends`,
  ],
  ['ROWS 40 PRECEDING', 'c.id BETWEEN r.id - 40 AND r.id'],
  [`ORDER BY at RANGE interval '1 minute' PRECEDING`, `c.at BETWEEN r.at - interval '1 minute' AND r.at`],
];

const BY_CALLER = `(SELECT sum(seconds - 300) AS difference, count(*) AS n FROM c WHERE caller IS NOT NULL
                    GROUP BY caller) AS callers`;

/** Each call, and its exact value over the calls `c`. At this size the sketches are still exact. */
const NUMBERS: [call: string, exact: string, tolerance?: string][] = [
  ['approx_count_distinct(caller)', 'SELECT count(DISTINCT caller) FROM c'],
  ['approx_f2(caller)', `SELECT sum(n * n) FROM ${BY_CALLER}`],
  ['approx_join_size(caller, seconds)', 'SELECT count(*) FROM c AS a JOIN c AS b ON a.caller = b.seconds::text'],
  ['approx_l1_distance(caller, seconds, 300)', `SELECT sum(abs(difference)) FROM ${BY_CALLER}`],
  ['approx_l2_distance(caller, seconds, 300)', `SELECT sqrt(sum(difference ^ 2)) FROM ${BY_CALLER}`],
  [
    'count_min_frequency(region)',
    'SELECT count(*) FROM c WHERE region = (SELECT region FROM c ORDER BY id DESC LIMIT 1)',
  ],
  ['approx_quantile(seconds, 1)', 'SELECT max(seconds) FROM c'],
  [
    'correlated_count(seconds)',
    'SELECT count(*) FROM c WHERE seconds > (SELECT avg(seconds) FROM c)',
    '0.01 * count(*)',
  ],
  [
    `correlated_sum(id, seconds, '>=', 'max', 0.5)`,
    'SELECT sum(id) FROM c WHERE seconds >= (SELECT max(seconds) * 0.5 FROM c)',
    '0.01 * sum(id)',
  ],
];

/** Each call, and what must be true of its rows `r` for the last slide of 1,000 calls `c`. */
const frequent = `bool_and((SELECT count(*) FROM c WHERE caller = item) BETWEEN low AND high)
  AND array_agg(item) @> ARRAY(SELECT caller FROM c WHERE caller IS NOT NULL GROUP BY 1 HAVING count(*) >= 10)`;
const counted =
  'sum(count) = 1000 AND bool_and(count = (SELECT count(*) FROM c WHERE seconds >= from_value AND seconds < to_value))';
const TABLES: [call: string, holds: string][] = [
  ...['misra_gries', 'lossy_counting', 'sticky_sampling', 'count_min'].map((name): [string, string] => [
    `${name}(caller)`,
    frequent,
  ]),
  [
    'equi_width_histogram(seconds, 4, 100, 500)',
    `${counted} AND bool_and(count = (SELECT count(*) FROM c WHERE width_bucket(seconds, 100, 500, 4) = bucket))`,
  ],
  ['v_optimal_histogram(seconds)', counted],
  [
    'equi_depth_histogram(seconds)',
    `bool_and((SELECT count(*) FROM c
               WHERE (seconds > from_value OR bucket = 1) AND seconds <= to_value) BETWEEN low AND high)`,
  ],
  [
    'approx_quantile(seconds, 0.5, bounds => true)',
    'bool_and((SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY seconds) FROM c) BETWEEN low AND high)',
  ],
  [
    'reservoir_sample(id)',
    'count(DISTINCT value) = 100 AND sum(weight) = 1000 AND bool_and(value IN (SELECT id FROM c))',
  ],
  [
    'stratified_sample(region, at, size => 7)',
    'count(DISTINCT value) = 14 AND bool_and((stratum, value) IN (SELECT region, at FROM c))',
  ],
];

describe('synopses in SQL', () => {
  const db = new Database();
  const add = (name: string, query: string) =>
    db.sql('INSERT INTO argus.streams (name, query) VALUES ($1, $2)', [name, query]);
  const statements = examplesIn('synopses.md');

  before(async () => {
    await db.open();
    await db.sql(
      'CREATE TABLE calls (id integer PRIMARY KEY, at timestamptz UNIQUE, region text, caller text, seconds integer)',
    );
    await db.start();
    for (const [i, [over]] of WINDOWS.entries())
      await add(
        `numbers_${i}`,
        `SELECT id, at, ${NUMBERS.map(([call], n) => `${call} OVER (${over}) AS n${n}`).join()} FROM calls`,
      );
    for (const [i, [call]] of TABLES.entries())
      await add(`table_${i}`, `SELECT ${call} OVER (ROWS 999 PRECEDING SLIDE 500) FROM calls`);
    await add(
      'sketches',
      `
      SELECT count_min_sketch(caller, error => 0.01) OVER (SLIDE 50) AS sketch,
             haar_wavelet(seconds - 77, id % 5, 40) OVER (SLIDE 50) AS wavelet, haar_wavelet(seconds, 1, 256, 256)
               OVER (SLIDE 50) AS whole
      FROM calls`,
    );
    await db.sync();
    await db.sql(CALLS(1, 1234));
    await db.sync();
    await db.sql(CALLS(1235, 3000));
    await db.sync();
    expect(await db.sql(`SELECT name, error FROM argus.stream_status WHERE error IS NOT NULL`)).to.deep.equal([]);
  });
  after(() => db.close());

  it('tries every synopsis', () => {
    const tried = [...NUMBERS, ...TABLES].map(([call]) => call.split('(')[0]);
    expect([...new Set(tried), 'count_min_sketch', 'haar_wavelet']).to.have.members(SYNOPSES.map(({ name }) => name));
  });

  for (const [i, [over, holds]] of WINDOWS.entries()) {
    it(`gives each number OVER (${over})`, async () => {
      const checks = NUMBERS.map(
        ([call, exact, tolerance = '0'], n) =>
          `abs(n${n} - (${exact})) <= (SELECT ${tolerance} + 1e-6 FROM c GROUP BY ()) AS "${call}"`,
      );
      const results = await db.sql(`
        SELECT checks.* FROM (SELECT * FROM argus_streams.numbers_${i} ORDER BY md5(seq::text) LIMIT 12) AS r,
          LATERAL (SELECT timestamptz '2040-01-01 UTC'
                     + (to_jsonb(r) -> 'slide')::integer * interval '5 minutes' AS ends) AS slide,
          LATERAL (WITH c AS (SELECT * FROM calls AS c WHERE ${holds}) SELECT ${checks.join()}) AS checks`);
      expect(results.length).to.be.at.least(4);
      expect(results.flatMap((result) => Object.keys(result).filter((call) => !result[call]))).to.deep.equal([]);
    });
  }

  for (const [i, [call, holds]] of TABLES.entries()) {
    it(`gives the table of ${call}`, async () => {
      expect(
        await db.sql(
          `WITH c AS (SELECT * FROM calls WHERE id > 2000) SELECT ${holds} AS holds FROM argus_streams.table_${i}
           WHERE slide = 6`,
        ),
      ).to.deep.equal([{ holds: true }]);
    });
  }

  it('answers point queries on Count-Min, before and after it outgrows exact counts', async () => {
    expect(
      await db.sql(`
      SELECT slide::integer, bool_and(truth BETWEEN low AND high) AS holds, max(high - low)::integer AS width,
             bool_and(estimate = truth) AS exact
      FROM argus_streams.sketches, generate_series(0, 60) AS item, argus.count_min_point(sketch, item::text),
        LATERAL (SELECT count(*) AS truth FROM calls WHERE caller = item::text AND id <= slide * 50) AS exact
      WHERE slide IN (2, 60) GROUP BY slide ORDER BY slide`),
    ).to.deep.equal([
      { slide: 2, holds: true, width: 0, exact: true },
      { slide: 60, holds: true, width: 29, exact: false },
    ]);
  });

  it('answers point and range queries on wavelets', async () => {
    const ask = (answer: string, position: string, amount: string) =>
      db.sql(`
      SELECT bool_and(truth BETWEEN low - 1e-6 AND high + 1e-6) AS holds, max(high - low) = 0 AS exact,
             bool_and(high - estimate <= (wavelet ->> 'error')::float8 *
                      sqrt((to_value - from_value) / (wavelet ->> 'step')::float8) + 1e-6) AS close
      FROM argus_streams.sketches, generate_series(-100, 700, 61) AS first,
        unnest(ARRAY[-5, 0, 1, 30, 255, 2000]) AS length, ${answer},
        LATERAL (SELECT coalesce(sum(${amount}), 0) AS truth FROM calls
                 WHERE ${position} >= from_value AND ${position} < to_value) AS exact
      WHERE slide = 60`);
    for (const answer of ['argus.wavelet_range($, first, first + length)', 'argus.wavelet_point($, first)']) {
      expect(await ask(answer.replace('$', 'wavelet'), 'seconds - 77', 'id % 5')).to.deep.equal([
        { holds: true, exact: false, close: true },
      ]);
      expect(await ask(answer.replace('$', 'whole'), 'seconds', '1')).to.deep.equal([
        { holds: true, exact: true, close: true },
      ]);
    }
    expect(
      await db.sql(
        `SELECT round(estimate) AS rows FROM argus_streams.sketches, argus.wavelet_range(whole, '-Infinity', 'Infinity')
         WHERE slide = 60`,
      ),
    ).to.deep.equal([{ rows: 3000 }]);
  });

  it('counts as one the numbers that PostgreSQL does, and keeps apart those that a double cannot', async () => {
    await db.sql('CREATE TABLE numbers (n numeric, f float8, big bigint)');
    await add(
      'equal',
      `
      SELECT approx_count_distinct(n) OVER w AS n, approx_count_distinct(f) OVER w AS f, approx_count_distinct(big)
             OVER w AS big,
             approx_join_size(n, f) OVER w AS pairs, count_min_sketch(n) OVER w AS sketch
      FROM numbers WINDOW w AS (ROWS 99 PRECEDING SLIDE 1)`,
    );
    await add('equal_cells', 'SELECT stream_cube(0, 1, n) OVER () FROM numbers');
    await add('verbatim', 'SELECT stratified_sample(n, n) OVER (SLIDE 150) FROM numbers');
    await db.sql(`
      INSERT INTO numbers SELECT round(v::numeric, 8 + i % 3), v::float8, 9007199254740992 + i % 7
      FROM generate_series(0, 149) AS i,
        LATERAL (SELECT ('{0,-0,1,10,100,-1.5,1e15,-1.5e22,1234567890123456.5,1.5e-7,NaN}'::text[])[i % 11 + 1] AS v)
          AS chosen`);
    await db.sync();
    expect(
      await db.sql(`
      SELECT n, f, big, pairs::bigint, (argus.count_min_point(sketch, '1.0')).estimate AS ones, (
        SELECT count(*) FROM argus_streams.equal_cells WHERE depth = 1) AS cells
      FROM argus_streams.equal WHERE slide = 150`),
    ).to.deep.equal(
      await db.sql(`
      WITH c AS (TABLE numbers OFFSET 50)
      SELECT count(DISTINCT n) AS n, count(DISTINCT f) AS f, count(DISTINCT big) AS big, (
        SELECT count(*) FROM c AS a JOIN c AS b ON a.n = b.f) AS pairs,
             count(*) FILTER (WHERE n = 1) AS ones, count(DISTINCT n) AS cells FROM c`),
    );
    expect(await db.sql('SELECT value::text AS n FROM argus_streams.verbatim')).to.have.deep.members(
      await db.sql('SELECT n::text FROM numbers'),
    );
  });

  it('runs the examples in the docs', async () => {
    await db.sql(`DELETE FROM argus.streams`);
    for (const statement of statements.filter((each) => each.startsWith('INSERT'))) await db.sql(statement);
    await db.sync();
    await db.sql(CALLS(3001, 18_000));
    await db.sync();
    const names = await db.sql<{ name: string }>('SELECT name FROM argus.streams');
    for (const query of [
      ...statements.filter((each) => each.startsWith('SELECT')),
      ...names.map(({ name }) => `TABLE argus_streams.${name}`),
    ])
      expect(await db.sql(query), query).not.to.be.empty;
    const [{ n, exact }] = await db.sql(`
      SELECT n::integer, (SELECT count(DISTINCT caller)::integer FROM calls
                          WHERE id > 3000 AND region = 'west') AS exact FROM argus_streams.callers`);
    expect(n).to.be.closeTo(exact as number, 0.02 * (exact as number));
  });
});
