// The spellings that users bring from other systems, the types that they have, and the examples in our own manual.
import { expect } from 'chai';
import { explain } from '../../src/inspection/explain.js';
import { createDatabase, type Database } from '../support/database.js';
import { expectFailure, expectOpen, expectTurnedDown } from '../tools/expectations.js';
import { examplesOf } from '../tools/examples.js';
import { spans } from './cases.js';

const TABLES = `
  CREATE TYPE grade AS ENUM ('low', 'mid', 'high');
  CREATE DOMAIN amount AS numeric(8, 2) NOT NULL CHECK (VALUE > 0);
  CREATE SCHEMA "Stock Market";
  CREATE TABLE "Stock Market".quotes (id uuid DEFAULT gen_random_uuid(), symbol char(4), day date, n int, price amount,
                                      g grade, fee money, tags text[]) PARTITION BY RANGE (day);
  CREATE TABLE all_quotes PARTITION OF "Stock Market".quotes DEFAULT;
  CREATE VIEW quotes AS SELECT * FROM "Stock Market".quotes`;

const ROWS = `
  INSERT INTO quotes (symbol, day, n, price, g, fee, tags)
  SELECT 'AB', date '2020-01-01' + n::int, n, price, (enum_range(NULL::grade))[price / 3], 1, ARRAY['x', n::text]
  FROM unnest('{9, 7, 5, 8, 9, 4, 6, 6}'::int[]) WITH ORDINALITY AS u (price, n)`;

const over = (clauses: string, from = 'quotes') =>
  `SELECT * FROM ${from} MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY day ${clauses})`;
const V = 'PATTERN (top down+ up+) DEFINE down AS price < PREV(price), up AS price > PREV(price)';

/** Each gives the columns `lo` and `hi`, unless it names others. */
const CASES: Record<string, [query: string, spans: string, ...columns: string[]]> = {
  'measures without AS': [
    over(`MEASURES top.n lo, CASE WHEN true THEN LAST(up.n) END "hi" AFTER MATCH SKIP TO up ${V}`),
    '1-5 5-7',
  ],
  'measures without a name': [
    over(`MEASURES top.n, FINAL LAST(down.price), up.price IS NULL ${V}`),
    '1-5-false',
    'n',
    'last',
    '?column?',
  ],
  'LAG, LAST_VALUE and MATCH_SEQUENCE_NUMBER': [
    over(
      `MEASURES MATCH_SEQUENCE_NUMBER() AS lo, FINAL LAST_VALUE(n) AS hi ALL ROWS PER MATCH PATTERN (a{2,})
       DEFINE a AS price < LAG(price)`,
    ),
    '1-3 2-3',
  ],
  MATCH_ROWTIME: [
    over(`MEASURES top.n AS lo, MATCH_ROWTIME() AS hi ${V.replace(' DEFINE', " WITHIN INTERVAL '3' DAY DEFINE")}`),
    '1-2020-01-05 5-2020-01-08',
  ],
  'reserved and quoted variables': [
    over(
      `MEASURES start.n AS lo, end.n AS hi PATTERN (start "Or der" end)
       DEFINE "Or der" AS "Or der".price > 8, end AS end.price < PREV(start.price, 0)`,
    ),
    '4-6',
  ],
  'a subscript, an enum and a padded string': [
    over("MEASURES a.tags[2] AS lo, max(g) AS hi PATTERN (a b) DEFINE b AS g > a.g AND symbol = 'AB'"),
    '3-mid 6-mid',
  ],
  'a partition by money': [
    over(`MEASURES top.n AS lo, up.n AS hi ${V}`, '"Stock Market".quotes q').replace('BY symbol', 'BY q.fee, symbol'),
    '1-5',
  ],
  'bins by a running sum': [
    over('MEASURES FIRST(n) AS lo, SUM(price) AS hi PATTERN (a+) DEFINE a AS SUM(price) <= 21'),
    '1-21 4-21 7-12',
  ],
  'a BOM, CRLF, comments and WITH': [
    `\uFEFF/* a /* b */ */ WITH q AS (TABLE quotes)
       -- it's\r\n${over(`MEASURES top.n AS lo, up.n AS hi ${V}`, 'q')} AS m ORDER BY m.lo;\r\n`,
    '1-5',
  ],
  'K*SQL with WITH and ORDER BY': [
    `WITH q AS (TABLE quotes) SELECT A.n lo, B.n hi FROM q ORDER BY day AS PATTERN (A B) WHERE B.price > A.price + 1
     ORDER BY lo`,
    '3-4 6-7',
  ],
  'the text of a hole in a name and a string': [
    over(`MEASURES top.n AS "'argus 1095911251 0'", '''argus 1095911251 0''' AS s ${V}`),
    "1-'argus 1095911251 0'",
    "'argus 1095911251 0'",
    's',
  ],
};

describe('patterns as people write them', () => {
  let db: Database;
  after(() => db.close());
  before(async () => {
    db = await createDatabase();
    await db.sql(TABLES);
    await db.start();
    for (const [name, [query]] of Object.entries(CASES)) await db.add(name, query);
    await db.sql(ROWS);
  });

  for (const [name, [, wanted, ...columns]] of Object.entries(CASES)) {
    it(name, async () => {
      expect(await spans(db, name, ...columns)).to.equal(wanted);
      expect((await db.status(name)).strategy).to.equal('incremental');
    });
  }

  for (const [query, cause] of [
    [over('MEASURES a.n AS n\n  PATERN (a)'), /line 2, column 3: expected PATTERN, but found "PATERN"/],
    ['SELECT A.n FROM quotes ORDER BY day AS PATERN (A)', /is AS PATERN meant to be AS PATTERN/],
    [over('MEASURES a.* PATTERN (a)'), /name each one/],
    [over('MEASURES lag(n) OVER () AS n PATTERN (a)'), /window function/],
    [over('MEASURES CASE 1095911251 WHEN 0 THEN 1 END AS n PATTERN (a)'), /reserved/],
  ] as const) {
    it(`explains what is wrong with ${JSON.stringify(query)}`, () =>
      expectTurnedDown(db, cause.source, db.add(cause.source, query), cause));
  }

  it('is explained', async () => {
    await db.add(
      'explained',
      over(`MEASURES stddev(up.price) AS spread ${V}, top AS price BETWEEN 8 AND 9 AND md5(tags[2]) > 'a'`).replace(
        'BY symbol',
        'BY g',
      ),
    );
    await db.sync();
    expect(await explain(db.url, 'explained'))
      .to.include('reads "Stock Market".quotes')
      .and.include('partitioned by g')
      .and.include('ordered by day, then arrival')
      .and.include('shared with no other profile')
      .and.include('a row whose price is from 8 to 9')
      .and.include('stddev(price)')
      .and.match(/md5\(.*tags/);
  });

  it('checks the rights on what a subquery in a pattern reads', async () => {
    db.expects('schema');
    const role = await db.createRole(`${db.name}_analyst`);
    await db.sql(`CREATE TABLE pay (who int, pay int); INSERT INTO pay VALUES (1, 2); CREATE VIEW pays AS TABLE pay;
      SELECT argus.grant_analyst('${role}'); GRANT SELECT ON quotes TO ${role}; GRANT SELECT (who) ON pay TO ${role}`);
    const client = await db.connect(role);
    const reads = ['who FROM pay', 'pay FROM pay', 'p::text FROM pay p', 'who FROM pays'];
    for (const read of reads)
      await client.query('INSERT INTO argus.profiles (name, query, backfill) VALUES ($1, $2, true)', [
        read,
        over(`MEASURES (SELECT ${read}) AS x ${V}`),
      ]);
    expect(await spans(db, reads[0], 'x')).to.equal('1');
    for (const read of reads.slice(1)) await expectFailure(db, read, /permission denied/);
    await db.sql(`REVOKE SELECT ON pay FROM ${role}`);
    await expectFailure(db, reads[0], /permission denied/);
  });

  it('runs the examples of docs/patterns.md', async () => {
    for (const { text: sql } of examplesOf('docs/patterns.md', 'sql')) {
      for (const statement of sql.split(/;\n\n/)) await db.sql(statement);
    }
    expect([await spans(db, 'guessed_password', 'account', 'misses'), await spans(db, 'unanswered', 'ticket')]).to.eql([
      'a-4',
      '1',
    ]);
    await expectOpen(db, 'no_decontamination', [{ badge: 7, visits: 2, seconds: 3700 }]);
    await expectOpen(db, 'large_order', [{ id: 'A7' }]);
  });
});
