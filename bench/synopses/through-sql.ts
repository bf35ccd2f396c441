import { type Figure, figure, milliseconds, ratio, type Scenario } from '../harness/figures.js';
import { elapsed, median } from '../harness/timing.js';

const ROUNDS = 3;
const SLIDES = 10;

const SCHEMA =
  'CREATE TABLE calls (id bigint PRIMARY KEY, at timestamptz, region text, caller text, seconds double precision)';

/** Each call, and the exact query over the window's rows `c`. */
const CONTESTS = [
  ['approx_count_distinct(caller)', 'SELECT count(DISTINCT caller) FROM c'],
  [
    'lossy_counting(caller)',
    'SELECT caller, count(*) FROM c GROUP BY caller HAVING count(*) >= 0.01 * (SELECT count(*) FROM c)',
  ],
  ['approx_f2(caller)', 'SELECT sum(n * n) FROM (SELECT count(*) AS n FROM c GROUP BY caller) AS callers'],
  ['approx_quantile(seconds, 0.5)', 'SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY seconds) FROM c'],
  ['equi_width_histogram(seconds, 10, 0, 600)', 'SELECT width_bucket(seconds, 0, 600, 10), count(*) FROM c GROUP BY 1'],
  ['reservoir_sample(id)', 'SELECT id FROM c ORDER BY random() LIMIT 100'],
  [
    `stream_cube(at, seconds, region, floor(seconds / 60), frame => '60 minutes, 24 hours')`,
    `SELECT date_trunc('minute', at), region, floor(seconds / 60), count(*), sum(seconds), min(seconds), max(seconds)
     FROM c GROUP BY 1, ROLLUP (2, 3)`,
  ],
];

export const synopses: Scenario = {
  title: 'Synopses and the cube beside the exact SQL',
  method:
    "A window of 200,000 rows slides by 20,000. For Argus the time is from the commit of one slide's rows until " +
    'its result can be read, and for SQL that of the exact query over the window. ' +
    'The cube has no window, and is compared with a ROLLUP of the same rows. Each is the median of three slides, ' +
    'once the window is full.',
  async run(bench) {
    const slide = bench.scaled(20_000);
    const size = SLIDES * slide;
    const insert = (done: number, count: number): string => `
      INSERT INTO calls
      SELECT id, timestamptz '2040-01-01 UTC' + id * interval '10 milliseconds', 'region' || id % 7,
             'user' || floor(1e6::float8 ^ (abs(hashint4(id + ${bench.seed})) / 2147483648.0::float8)),
             abs(hashint4(-id)) % 60000 / 100.0
      FROM generate_series(${done + 1}, ${done + count}) AS id`;
    const lab = await bench.lab();
    await lab.sql(`${SCHEMA}; ${insert(0, size)}; ANALYZE calls`);
    await lab.start();

    const figures: Figure[] = [];
    for (const [call, exact] of CONTESTS) {
      const [name] = call.split('(');
      const over = `ORDER BY id ${name === 'stream_cube' ? '' : `ROWS ${size - 1} PRECEDING`} SLIDE ${slide}`;
      await lab.sql('INSERT INTO argus.streams (name, query, backfill) VALUES ($1, $2, true)', [
        name,
        `SELECT ${call} OVER (${over}) FROM calls`,
      ]);
      await lab.sync();
      const [waits, queries]: number[][] = [[], []];
      for (let round = 1; round <= ROUNDS; round++) {
        waits.push((await lab.time(insert(size + (round - 1) * slide, slide))).wait);
        queries.push(
          await elapsed(() =>
            lab.sql(`WITH c AS NOT MATERIALIZED (SELECT * FROM calls WHERE id > ${round * slide}) ${exact}`),
          ),
        );
      }
      const slides = Number(await lab.value(`SELECT max(slide) FROM argus_streams.${name}`));
      if (slides !== SLIDES + ROUNDS) throw new Error(`${name} has given ${slides} slides, not ${SLIDES + ROUNDS}.`);
      await lab.sql(`DELETE FROM argus.streams; DELETE FROM calls WHERE id > ${size}`);
      await lab.sql('VACUUM calls');
      const [wait, query] = [median(waits), median(queries)];
      figures.push(
        figure(`${name}: speed`, (1000 * slide) / wait, 'rows/s'),
        milliseconds(`${name}: exact SQL`, query),
        ratio(`${name}: exact SQL against the wait`, query, wait),
      );
    }
    return figures;
  },
};
