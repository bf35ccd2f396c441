// What the matcher computes by itself must be what PostgreSQL would, to the last digit.
import { expect } from 'chai';
import { createDatabase, type Database } from '../support/database.js';
import { Random } from '../tools/random.js';

const random = new Random(1);
const decimal = () =>
  (random.fraction() * 10 ** random.between(-6, 12) * random.pick([1, -1])).toFixed(random.between(0, 9));
const COMPARISONS = ['a.v < b.v', 'a.v = b.v', 'a.v >= b.v', 'a.v <> b.v', 'a.v IS NULL OR NOT b.v > a.v'];
const ARITHMETIC = ['a.v + b.v', 'a.v - b.v', 'a.v * b.v', 'a.v / nullif(b.v, 0)', 'abs(a.v)'];
const INSTANTS = [
  '2026-03-07 12:00',
  '2026-03-08 12:00:00.000001',
  '2026-11-01 01:30',
  '1969-12-31 23:59:59.5',
  '1800-01-01',
  '2500-01-01 00:00:00.123456',
  '0044-03-15 BC',
  '12000-01-01',
];
const SHIFTS = [
  'a.v + (b.v - a.v)',
  'b.v - (b.v - a.v) < b.v',
  "b.v - a.v > interval '1 day'",
  "b.v - a.v = interval '24 hours'",
  "a.v + interval '1 day'",
  "a.v - interval '25:00:00.5'",
  "a.v + interval '1 mon'",
];

const TYPES: Record<string, { values: string[]; expressions: string[]; aggregates: string[] }> = {
  integer: {
    values: ['0', '1', '-1', '7', '-7', '46340', '-3'],
    expressions: [
      ...ARITHMETIC,
      'a.v % nullif(b.v, 0)',
      'a.v * 1.10 > b.v',
      'a.v::float8 / 3',
      'a.v IN (b.v, 7)',
      'a.v::numeric / 7',
    ],
    aggregates: ['sum', 'avg', 'min', 'max'],
  },
  bigint: {
    values: ['0', '9007199254740991', '9007199254740992', '9007199254740993', '-9007199254740993', '2', '-1'],
    expressions: ['a.v + b.v', 'a.v - b.v', 'a.v * 3', 'a.v / nullif(b.v, 0)', 'a.v::float8', 'abs(a.v)'],
    aggregates: ['sum', 'avg', 'min', 'max'],
  },
  numeric: {
    values: [
      '0',
      '0.00',
      '1.0',
      '1.00',
      'NaN',
      '0.1000000000000000001',
      '0.1',
      '9999',
      '10000',
      ...random.several(14, 14, decimal),
    ],
    expressions: ARITHMETIC,
    aggregates: ['sum', 'avg', 'max'],
  },
  float8: {
    values: ['0', '0.1', '1e100', '-1e-100', 'NaN', 'Infinity', '3'],
    expressions: ARITHMETIC,
    aggregates: ['sum', 'avg', 'min'],
  },
  real: {
    values: ['0.1', '16777217', '-2.5', 'NaN'],
    expressions: ['a.v + b.v', 'a.v > 0.1::float8', 'a.v = 0.1::real', 'abs(a.v)'],
    aggregates: ['sum', 'max'],
  },
  timestamptz: { values: INSTANTS, expressions: ['b.v - a.v', ...SHIFTS], aggregates: ['min', 'max'] },
  timestamp: { values: INSTANTS, expressions: ['b.v - a.v', ...SHIFTS], aggregates: ['min'] },
  date: {
    values: ['2026-01-31', '2026-02-01', 'infinity', '0044-03-15 BC', '12000-01-01'],
    expressions: ["a.v + interval '1 day'"],
    aggregates: ['max'],
  },
  interval: {
    values: [
      '0',
      '1 day',
      '24 hours',
      '-1 day +01:00',
      '1 mon',
      '30 days',
      '23:59:59.999999',
      '-00:00:00.5',
      '-3 days -02:00',
    ],
    expressions: ['a.v + b.v', "timestamptz '2026-03-07 12:00' + a.v"],
    aggregates: ['sum'],
  },
  text: {
    values: ['12', '-0', '007', ' 5', '-0.0', '1.50', '1e3'],
    expressions: ['a.v::numeric + b.v::numeric', "a.v IN ('12', ' 5')", 'a.v::numeric'],
    aggregates: ['min'],
  },
  'char(3)': { values: ['a', 'a  ', 'ab'], expressions: ['a.v', 'a.v || b.v'], aggregates: [] },
};

describe('values in patterns', () => {
  let db: Database;
  after(() => db.close());
  before(async () => {
    db = await createDatabase();
    await db.sql(`SET TimeZone = 'America/New_York'`);
    await db.start();
  });

  for (const [i, [type, { values, expressions, aggregates }]] of Object.entries(TYPES).entries()) {
    it(type, async () => {
      // Each pair of values is a partition. Text shows the digits that JSON would let pass as equal.
      await db.sql(`CREATE TABLE t${i} (id serial PRIMARY KEY, pair bigint, v ${type})`);
      await db.sql(
        `INSERT INTO t${i} (pair, v) SELECT pair, v::${type} FROM (SELECT row_number() OVER () AS pair, x, y
           FROM unnest($1::text[]) x, unnest($1::text[]) y) p, unnest(ARRAY[x, y]) v`,
        [[...values, null]],
      );
      const measures = (aggregate: (name: string) => string) =>
        [...COMPARISONS, ...expressions, ...aggregates.map(aggregate)].map((sql, n) => `${sql} AS m${n}`);
      const shown = measures(String)
        .map((_, n) => `m${n}::text`)
        .join(', ');
      await db.add(
        `p${i}`,
        `SELECT pair, ${shown} FROM t${i}
         MATCH_RECOGNIZE (PARTITION BY pair ORDER BY id MEASURES ${measures((name) => `${name}(v)`)} PATTERN (a b))`,
      );
      await db.sync();
      expect(await db.status(`p${i}`)).to.include({ error: null, strategy: 'incremental' });
      expect(
        await db.difference(
          `p${i}`,
          `SELECT pair, ${shown} FROM (
        SELECT a.pair, ${measures((name) => `(SELECT ${name}(v ORDER BY id) FROM t${i} WHERE pair = a.pair)`)}
        FROM t${i} a JOIN t${i} b ON b.pair = a.pair AND b.id > a.id) m`,
        ),
      ).to.equal(undefined);
    });
  }
});
