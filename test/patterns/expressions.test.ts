import { expect } from 'chai';
import { expectAgreement } from '../tools/expectations.js';
import { useSharedEngine } from '../tools/fixtures.js';
import { register } from './cases.js';

/** A type, its values in order, and a condition on an earlier value `a` and a later one `b`. */
const CASES = [
  ['numeric', `0.1, 0.3, 0.30000000000000000001, 0.50, 0.7, 0.90`, 'b = a + 0.2'],
  ['numeric', `1.0, 1.00, 'NaN', 'NaN', 1e-30, 2e-30`, 'b >= a'],
  ['bigint', `9007199254740992, 9007199254740993, 9007199254740993, 9007199254740992`, 'b > a'],
  ['int', `7, 3, -7, -3, NULL, 4, 3`, 'b = a / 2'],
  ['float8', `0.1, 'NaN', 'NaN', 'Infinity', '-0', 0`, 'b >= a'],
  ['real', `0.1, 0.2, 16777216, 16777216, 1`, 'b = a + 1::real'],
  ['text COLLATE "C"', `'a', 'B', 'b', '😀', 'ｚ', 'é'`, 'b > a'],
  ['text COLLATE "und-x-icu"', `'a', 'B', 'b', 'é', 'f', 'E'`, 'b > a'],
  ['text', `'a', 'B', 'b', 'é', 'f', 'E'`, 'b COLLATE "und-x-icu" > a'],
  ['char(3)', `'a', 'a  ', 'b', 'B'`, 'b = a'],
  ['interval', `'1 month', '30 days', '720 hours', '31 days', '1 day'`, 'b = a'],
  ['date', `'2024-01-31', '2024-02-29', '2024-03-31', 'infinity', '2024-01-01'`, `b = a + interval '1 month'`],
  [
    'timestamptz',
    `'2024-01-01 00:00:00.000001', '2024-01-01 00:00:00.000002', '2024-01-01 00:00:01', '2023-01-01'`,
    `b - a BETWEEN interval '0' AND interval '1 microsecond'`,
  ],
  ['mood', `'sad', 'happy', 'fine', 'happy'`, 'b > a'],
  ['jsonb', `'{"x": 1}', '{"x": 1, "y": 2}', '{"y": 3}'`, 'b @> a'],
  ['int[]', `'{1,2}', '{2,3}', '{4}', '{4,NULL}'`, 'a && b'],
  ['text', `'ab', 'xaby', 'it''s', 'so it''s \\ "on"'`, 'strpos(b, a) > 0'],
  ['int', `12, 18, 35, 49, 50`, 'gcd(a, b) > 1'],
  ['int', `1, 2, 5, 10, 11`, 'doubles(a, b)'],
  ['int', `0, 5, 10, 0, 3`, 'CASE WHEN a = 0 THEN false ELSE b / a > 1 END'],
];

describe('expressions across rows mean what they do in PostgreSQL', () => {
  const db = useSharedEngine();
  const between = (condition: string, a: string, b: string) =>
    condition.replace(/\b[ab]\b/g, (name) => (name === 'a' ? a : b));
  const pairs = (condition: string) =>
    `SELECT a.id AS lo, b.id AS hi, a.x AS earlier FROM e a
     JOIN e b ON b.id > a.id AND (${between(condition, 'a.x', 'b.x')})`;
  const recognize = (
    pattern: string,
    condition: string,
  ) => `SELECT * FROM e MATCH_RECOGNIZE (ORDER BY id MEASURES A.id AS lo, B.id AS hi, A.x AS earlier
    AFTER MATCH SKIP TO NEXT ROW PATTERN (${pattern}) DEFINE B AS ${condition})`;
  const create = (type: string) =>
    db.sql(`CREATE TYPE mood AS ENUM ('sad', 'fine', 'happy'); CREATE TABLE e (id serial PRIMARY KEY, x ${type});
      CREATE FUNCTION doubles(a int, b int) RETURNS boolean
      LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN b = 2 * a; END'`);
  const insert = (values: string) => db.sql(`INSERT INTO e (x) VALUES (${values.split(/, (?!")/).join('), (')})`);

  for (const [type, values, condition] of CASES) {
    it(`${type}: ${condition}`, async function () {
      const icu = await db.sql(`SELECT FROM pg_collation WHERE collname = 'und-x-icu'`);
      if (icu.length === 0 && (type + condition).includes('icu')) this.skip();
      await create(type);
      const oracles = new Map([
        [
          await register(db, recognize('A B', between(condition, 'PREV(x)', 'x'))),
          `${pairs(condition)} WHERE b.id = a.id + 1`,
        ],
        [
          await register(db, recognize('A G*? B', between(condition, 'A.x', 'B.x'))),
          `SELECT DISTINCT ON (lo) * FROM (${pairs(condition)}) AS pairs ORDER BY lo, hi`,
        ],
        [
          await register(
            db,
            `SELECT A.id AS lo, B.id AS hi, A.x AS earlier FROM e ORDER BY id AS PATTERN (A G* B) ALL MATCHES
             WHERE ${between(condition, 'A.x', 'B.x')}`,
          ),
          pairs(condition),
        ],
      ]);
      await insert(values);
      for (const [name, oracle] of oracles) {
        expect(await db.sql(oracle)).to.not.be.empty;
        await expectAgreement(db, name, oracle);
      }
    });
  }

  for (const [type, values, limit] of [
    ['numeric', '0.1, 0.2, 0.00000000000000000001, 0.3', '0.3'],
    ['bigint', '9007199254740992, 1, 1, 9223372036854775807', '9007199254740993'],
    ['interval', `'20 days', '10 days', '1 second', '1 month'`, `interval '1 month'`],
  ]) {
    it(`aggregates of ${type}`, async () => {
      await create(type);
      await insert(values);
      const items =
        'max(id) AS hi, sum(x) AS total, avg(x) AS mean, min(x) AS least, count(DISTINCT x) AS kinds, ' +
        'array_agg(x) AS each';
      const name = await register(
        db,
        `SELECT * FROM e MATCH_RECOGNIZE (ORDER BY id MEASURES ${items} PATTERN (^ A+) DEFINE A AS sum(x) <= ${limit})`,
      );
      await expectAgreement(
        db,
        name,
        `SELECT ${items.replace('array_agg(x)', 'array_agg(x ORDER BY id)')} FROM e WHERE id <= 2`,
      );
    });
  }

  it('partitions by equal values, not by their spelling, and orders as it is told', async () => {
    await create('numeric');
    await insert('1.0, 2, 1.00, NULL, NULL');
    const name = await register(
      db,
      `SELECT lo, hi FROM e MATCH_RECOGNIZE (PARTITION BY x ORDER BY id DESC MEASURES A.id AS hi, B.id AS lo
                                             PATTERN (A B) DEFINE A AS true)`,
    );
    await expectAgreement(db, name, 'SELECT * FROM (VALUES (1, 3), (4, 5)) AS wanted (lo, hi)');
  });
});
