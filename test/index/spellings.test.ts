// Each spelling is filed under something, or shares its family's plan, and gives PostgreSQL's answer.
import { expect } from 'chai';
import { useDatabase } from '../support/database.js';
import { addBook, type Book, bookOf, expectBook, planOf } from '../tools/book.js';

const TABLES = `
  CREATE TABLE t (id serial PRIMARY KEY, k int, v int, s text, tags text[], j jsonb, ip inet, at timestamptz);
  CREATE TABLE u (k int PRIMARY KEY, w int);
  INSERT INTO u VALUES (0, 1), (1, NULL), (2, 5)`;

const ROWS = String.raw`
  INSERT INTO t (k, v, s, tags, j, ip, at)
  SELECT n % 4, nullif(n % 7, 6),
    (ARRAY['red fox', ' Red ', 'x@fox.org', 'Straße fıx', '', NULL, 'a"b'])[1 + n % 7],
    (ARRAY['{red,fox}', '{NULL}', '{}', NULL, '{Fox}'])[1 + n % 5]::text[],
    (ARRAY['{"a": {"b": "fox"}, "l": ["a\"b", {"c": 1}]}', '{"a": ["fox"], "l": ["red"]}', NULL])[1 + n % 3]::jsonb,
    (ARRAY['10.1.2.3', '10.200.0.0/8', '10.1.3.0/24', '::1'])[1 + n % 4]::inet,
    timestamptz '2026-01-01 00:00Z' + n * interval '5 minutes'
  FROM generate_series(1, 40) AS n`;

/** By what `explain` says that they are filed under. */
const FILED: Record<string, string[]> = {
  's (substrings)': [
    `(s LIKE '%fox%') IS NOT FALSE`,
    `NOT coalesce(s NOT LIKE '%fox%', true)`,
    `coalesce(s, 'fox') LIKE '%fox%'`,
    `CASE WHEN s LIKE '%fox%' THEN 'yes' ELSE 'no' END = 'yes'`,
    `(s ~ 'red')::int + CASE WHEN v > 2 THEN 2 ELSE 0 END >= 3`,
    `num_nonnulls(CASE WHEN s ~ 'red' THEN 1 END, CASE WHEN v = 0 THEN 1 END) = 2`,
    `${[...'abcdefg'].map((letter) => `(s ~ '${letter}')::int`).join(' + ')} > 2`,
    `position('fox' IN s) BETWEEN 1 AND 4`,
    `regexp_match(s, 'RED', 'i') IS NOT NULL`,
    `substring(s FROM 'f.x') IS NOT NULL`,
    `s ~ '(?x) f o x # animal'`,
    `s ~ '***=fox.org'`,
    `s LIKE ANY (VALUES ('%fox'), (NULL))`,
    `EXISTS (SELECT FROM unnest(ARRAY['RED', 'org']) AS w WHERE s ILIKE '%' || w || '%')`,
  ],
  'upper(s) (substrings)': [`upper(s) LIKE '%FIX%'`],
  'lower(TRIM(BOTH FROM s)) (substrings)': [`lower(trim(s)) = 'red'`, `lower(trim(s)) LIKE 'red'`],
  'split_part(s, $, $) (substrings)': [`split_part(s, '@', 2) = 'fox.org'`],
  'string_to_array(s, $) (elements)': [`'Straße' = ANY (string_to_array(s, ' '))`],
  'tags (elements)': [
    `array_position(tags, 'fox') IS NOT NULL`,
    `array_position(tags, NULL) IS NOT NULL`,
    `cardinality(array_positions(tags, 'fox')) > 0`,
    `'fox' IN (SELECT unnest(tags))`,
    `(SELECT count(*) FROM unnest(tags) AS tag WHERE tag IN ('red', 'fox')) >= 2`,
  ],
  'tags (substrings)': [`EXISTS (SELECT FROM unnest(tags) AS tag WHERE tag ILIKE 'fo_')`],
  'j -> $ (substrings)': [`'a"b' IN (SELECT jsonb_array_elements_text(j -> 'l'))`],
  'j -> $ (JSON)': [`EXISTS (SELECT FROM jsonb_array_elements(j -> 'l') AS e WHERE e @> '{"c": 1}')`],
  '(j -> $) ->> $ (equality)': [
    `j #>> '{a,b}' = 'fox'`,
    `jsonb_extract_path_text(j, 'a', 'b') = 'fox'`,
    `j['a']['b'] #>> '{}' = 'fox'`,
  ],
  'j #>> $ (equality)': [`'fox' = j #>> '{a,0}'`],
  'j (JSON)': [
    `jsonb_path_exists(j, '$.a ? (@.b == "fox" || @ starts with "fo")')`,
    `j @? 'exists ($ ? (@ == "none"))'`,
    `j @> ANY (ARRAY['{"a": ["fox"]}', '{"l": [{"c": 1}]}']::jsonb[])`,
  ],
  'ip (network)': [`ip && '10.1.2.0/24'`, `ip BETWEEN '10.0.0.0/7' AND '10.1.2.255'`],
  'v (equality)': [
    'upper(int4range(k + 9, NULL)) IS NULL AND v = 2',
    'v IS NOT DISTINCT FROM 3',
    'v IS NOT DISTINCT FROM NULL + 1',
    'v IN (VALUES (1), (2))',
    'array_position(ARRAY[1, NULL], v) IS NOT NULL',
    'CASE v WHEN 1 THEN true WHEN 2 THEN true ELSE false END',
    '(v = ANY (ARRAY[1, NULL])) IS NOT FALSE',
  ],
};

const UNIONS = bookOf('union', [
  'SELECT DISTINCT id, v FROM t WHERE v > 3',
  'SELECT id FROM t WHERE v > 3 UNION SELECT id FROM t WHERE k = 1',
  'SELECT k FROM t WHERE v > 3 UNION ALL SELECT k FROM t WHERE k = 1',
  `SELECT id, 'big' AS why FROM t WHERE v > 3 UNION SELECT id, 'first' FROM t WHERE k = 1`,
  'SELECT id, 6 / v AS n FROM t WHERE v <> 0 AND 6 / v > 2 UNION ALL SELECT id, k FROM t WHERE v < 2',
]);

const JOINS = bookOf('join', [
  'SELECT id, w FROM t JOIN u USING (k) WHERE v > 3',
  'SELECT id, w FROM t LEFT JOIN u USING (k) WHERE w > 1 OR w < v',
  'SELECT id FROM t WHERE k IN (SELECT k FROM u WHERE w = 1)',
  'SELECT id, w FROM t, LATERAL (SELECT w FROM u WHERE u.k = t.k LIMIT 1) AS u WHERE v = 1',
  'SELECT id, (SELECT w FROM u WHERE u.k = t.k AND w > v) FROM t WHERE (SELECT w FROM u WHERE u.k = t.k) > 0',
  'SELECT DISTINCT id, w FROM u, t WHERE t.k = u.k AND v < 2',
]);

const RATES = bookOf(
  'rate',
  [
    [`date_trunc('hour', at, 'UTC')`, 'count(*) FILTER (WHERE v > 0) >= 2'],
    [`date_trunc('hour', at AT TIME ZONE 'UTC')`, 'NOT (count(v) < 3)'],
    [`date_bin('1 hour', at, '1800-01-01 00:00Z')`, 'sum(CASE WHEN v > 1 THEN 2 ELSE 0 END) > 3'],
    [`timezone('UTC', at)::date, extract(hour FROM timezone('UTC', at))`, 'sum((v > 2)::int) >= 2'],
    [`date_trunc('hour', at, 'GMT')`, 'sum(CASE WHEN id > 3 THEN v ELSE 0 END) > 7'],
  ].map(([time, having]) => `SELECT k, ${time} FROM t GROUP BY ${time}, k HAVING ${having}`),
);

describe('rules that are spelled in other ways', () => {
  const db = useDatabase({ installed: true });

  async function run(book: Book, noteOf: (query: string) => string) {
    await db.sql(`${TABLES}; ${ROWS}`);
    await db.start();
    await addBook(db, book);
    await expectBook(db, book);
    await db.sql(`${ROWS}; UPDATE t SET v = v - 1 WHERE id % 3 = 0 AND v > 0; DELETE FROM t WHERE id % 11 = 0`);
    await expectBook(db, book);
    const lacking = [];
    for (const [name, query] of Object.entries(book)) {
      const plan = await planOf(db, name);
      if (!plan.replace(/\$\d+/g, '$$').includes(noteOf(query))) lacking.push(`${query}\n${plan}`);
    }
    expect(lacking, lacking.join('\n')).to.eql([]);
  }

  it('are filed under what they imply', async () => {
    const notes = new Map(
      Object.entries(FILED).flatMap(([note, conditions]) =>
        conditions.map((condition) => [`SELECT id FROM t WHERE ${condition}`, `filed under ${note}`]),
      ),
    );
    await run(bookOf('rule', [...notes.keys()]), (query) => notes.get(query) ?? '');
  });

  it('are one filter, under UNION and DISTINCT', () => run(UNIONS, () => 'merge-branches'));

  it('share one join', () => run(JOINS, () => 'share-joins: one join'));

  it('share one grouping', () => run(RATES, () => 'share-aggregates: one grouping'));
});
