import { playScenarios, type Scenario } from '../tools/scenarios.js';

const withoutEquality = (type: string, value: string, changed: string, selected: string): Scenario => ({
  given: `CREATE TABLE odd (k int, x ${type})`,
  query: `SELECT ${selected} FROM odd JOIN t USING (k)`,
  steps: [
    [`INSERT INTO t VALUES (1, 1, 0); INSERT INTO odd VALUES (1, '${value}'), (1, '${value}')`, 2],
    [`UPDATE odd SET x = '${changed}'`, 2],
    ['DELETE FROM odd', 0],
  ],
});

const WITHOUT_EQUALITY = [
  ['json', '{"a": 1}', '{"a": 2}'],
  ['xml', 'one', 'two'],
  ['point', '(1,2)', '(1,3)'],
];

describe('types', () => {
  playScenarios({
    ...Object.fromEntries(
      WITHOUT_EQUALITY.flatMap(([type, value, changed]) => [
        [`${type}, selected`, withoutEquality(type, value, changed, 'k, x')],
        [`${type}, not selected`, withoutEquality(type, value, changed, 'k')],
      ]),
    ),
    'a bigint too large for a double': {
      given: 'CREATE TABLE big (x bigint)',
      query: 'SELECT x FROM big WHERE x = 9007199254740993',
      steps: [
        ['INSERT INTO big VALUES (9007199254740992)', 0],
        ['INSERT INTO big VALUES (9007199254740993)', 1],
        ['DELETE FROM big WHERE x = 9007199254740992', 1],
      ],
    },
    'a long numeric': {
      given: 'CREATE TABLE long (x numeric)',
      query: 'SELECT sum(x) FROM long HAVING sum(x) > 0.10000000000000000000001',
      steps: [
        ['INSERT INTO long VALUES (0.1), (1e-23)', 0],
        ['INSERT INTO long VALUES (1e-40)', 1],
      ],
    },
    'a sum comes back from NaN and Infinity': {
      given: 'CREATE TABLE wild (x numeric)',
      query: 'SELECT sum(x), avg(x) FROM wild HAVING sum(x) < 10',
      steps: [
        [`INSERT INTO wild VALUES (1), ('NaN'), ('Infinity')`, 0],
        [`DELETE FROM wild WHERE x = 'NaN'`, 0],
        [`DELETE FROM wild WHERE x = 'Infinity'`, 1],
      ],
    },
    'a float sum forgets a huge term': {
      given: 'CREATE TABLE floats (x float8)',
      query: 'SELECT sum(x) FROM floats HAVING sum(x) = 1',
      steps: [
        ['INSERT INTO floats VALUES (1), (1e30)', 0],
        ['DELETE FROM floats WHERE x > 1', 1],
      ],
    },
    'equal values that print differently': {
      given: 'CREATE TABLE scaled (x numeric); INSERT INTO scaled VALUES (1.0)',
      query: `SELECT x::text FROM scaled WHERE x::text = '1.00'`,
      steps: [
        ['UPDATE scaled SET x = 1.00', 1],
        ['UPDATE scaled SET x = 1', 0],
      ],
    },
    'equal values that print differently join and group': {
      given: 'CREATE TABLE spans (x interval)',
      query: 'SELECT count(*) FROM spans a JOIN spans b USING (x) GROUP BY x',
      steps: [
        [`INSERT INTO spans VALUES ('1 day')`, 1],
        [`INSERT INTO spans VALUES ('24 hours')`, 1],
        [`DELETE FROM spans WHERE x::text = '1 day'`, 1],
      ],
    },
    'a key too long for an index': {
      given: 'CREATE TABLE notes (id int, body text)',
      query: 'SELECT body, count(*) FROM notes GROUP BY body',
      steps: [
        [`INSERT INTO notes SELECT 1, string_agg(md5(i::text), '') FROM generate_series(1, 1000) i`, 1],
        ['UPDATE notes SET id = 2', 1],
        ['DELETE FROM notes', 0],
      ],
    },
    'infinite times against the clock': {
      given: 'CREATE TABLE tasks (due timestamptz)',
      query: `SELECT due FROM tasks WHERE due < now() - interval '1 hour'`,
      steps: [[`INSERT INTO tasks VALUES ('infinity'), ('-infinity'), (NULL)`, 1]],
    },
    'domains, composites, ranges and padded text': {
      given: `
        CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
        CREATE TYPE place AS (city text, zip int);
        CREATE TABLE stays (n positive, at place, nights int4range, code char(4))`,
      query: `SELECT t.id, s.* FROM t LEFT JOIN stays s ON s.nights @> t.v AND s.code = 'ab'`,
      steps: [
        ['INSERT INTO t VALUES (1, 1, 3)', 1],
        [`INSERT INTO stays VALUES (1, ('Oslo', NULL), '[1,5)', 'ab'), (2, (NULL, NULL), '[3,4)', 'ab ')`, 2],
        ['DELETE FROM stays', 1],
      ],
    },
    'names that need quoting, or that an engine might want for itself': {
      given: 'CREATE TABLE "Odd ""table" ("select" int, "a.b" int, weight int, xid int, "$1 %s" int)',
      query: 'SELECT "select", "a.b", xid, "$1 %s" FROM "Odd ""table" WHERE weight > 0',
      steps: [
        ['INSERT INTO "Odd ""table" VALUES (1, 2, 3, 4, 5)', 1],
        ['UPDATE "Odd ""table" SET weight = -1', 0],
      ],
    },
  });
});
