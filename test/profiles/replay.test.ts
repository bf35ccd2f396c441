import { expect } from 'chai';
import { feedByDay } from './history.js';
import { resultOf, useTeam } from './support.js';

const DAYS = 8;
const FIRST = Date.parse('2040-03-08T00:00:00Z');

/** The backtest reads the whole history in the schema `past`. The engine is fed it a day at a time. */
const SCHEMA = `
  SET TimeZone = UTC; SELECT setseed(0.5); CREATE SCHEMA past; GRANT USAGE ON SCHEMA past TO PUBLIC;
  ${['past', 'public']
    .map(
      (schema) => `
    CREATE TABLE ${schema}.accounts (id int PRIMARY KEY, name text);
    INSERT INTO ${schema}.accounts SELECT i, 'n' || i % 4 FROM generate_series(0, 11) AS i;
    CREATE TABLE ${schema}.pay (id int PRIMARY KEY, account int, amount int, ts timestamptz);
    CREATE TABLE ${schema}.review (pay int, done date);
    CREATE VIEW ${schema}.totals AS SELECT account, sum(amount) AS total FROM ${schema}.pay GROUP BY account;`,
    )
    .join('')}
  INSERT INTO past.pay SELECT i, nullif(floor(random() * 13), 12), random() * 200 - 80,
    timestamptz '2040-03-08' + floor(random() * ${DAYS * 24}) * interval '1 hour' FROM generate_series(1, 200) AS i;
  INSERT INTO past.review SELECT id, least(ts::date + (random() * 4)::int - 1, '2040-03-15') FROM past.pay
  WHERE random() < 0.6 AND ts >= '2040-03-09';
  INSERT INTO past.pay VALUES (0, 1, 500, NULL);
  GRANT SELECT ON ALL TABLES IN SCHEMA past TO PUBLIC`;

const ONE_PASS = [
  'SELECT id, amount FROM pay WHERE amount > 90',
  'SELECT account FROM pay WHERE amount > 90',
  'SELECT DISTINCT account FROM pay WHERE amount > 90',
  'SELECT id, now() - ts AS age FROM pay WHERE amount > 90',
  'SELECT x FROM pay p (x, y, z, w) WHERE z > 90 AND y IN (SELECT id FROM accounts WHERE id < 6)',
  `SELECT p.id, a.name FROM pay p LEFT JOIN accounts a ON a.id = p.account JOIN review r ON r.pay = p.id
   WHERE amount > 50`,
  'SELECT a.id AS a, b.id AS b FROM pay a, pay b WHERE a.account = b.account AND a.amount > b.amount + 170',
  'SELECT sum(amount) AS total FROM pay GROUP BY account HAVING sum(amount) / 100 = 1',
  `SELECT a.id, a.name FROM accounts a JOIN pay p ON p.account = a.id GROUP BY a.id
   HAVING avg(amount) > 20 AND count(*) FILTER (WHERE amount < 0) > 1 AND a.name <> 'n1'`,
  "SELECT account, date_trunc('day', ts) AS day, count(*) FROM pay GROUP BY 1, 2",
];
const STEPWISE = [
  "SELECT account, count(*) FROM pay WHERE ts > now() - interval '36 hours' GROUP BY account HAVING count(*) > 3",
  'SELECT id FROM pay WHERE ts::date = current_date AND amount > 80',
  `SELECT id FROM pay p WHERE ts < now() - interval '25 hours' AND NOT EXISTS (
    SELECT FROM review r WHERE r.pay = p.id)`,
  'SELECT p.id FROM pay p LEFT JOIN review r ON r.pay = p.id WHERE r.pay IS NULL',
  `SELECT p.id, r.done FROM accounts a
   JOIN (pay p FULL JOIN review r ON r.pay = p.id) ON a.id = coalesce(p.account, 0)`,
  'SELECT a.id, a.name FROM accounts a WHERE NOT EXISTS (SELECT FROM pay p WHERE p.account = a.id AND amount > 100)',
  'SELECT account FROM pay GROUP BY account HAVING count(DISTINCT amount / 50) = 3',
  'SELECT id FROM pay ORDER BY amount DESC, id LIMIT 5',
  'SELECT DISTINCT ON (account) account, amount FROM pay ORDER BY account, amount DESC',
  `SELECT id FROM (SELECT id, amount - lag(amount) OVER (PARTITION BY account ORDER BY id) AS jump FROM pay) s
   WHERE jump > 100`,
  'SELECT count(*) FROM pay HAVING count(*) > 60',
  'SELECT account, total FROM totals WHERE total > 150',
  'SELECT a.name, t.total FROM accounts a JOIN totals t ON t.account = a.id WHERE total > 150',
  'WITH s AS (SELECT sum(amount) AS total FROM pay GROUP BY account) SELECT total FROM s WHERE total > 150',
  'SELECT id FROM pay WHERE amount > 50 EXCEPT SELECT pay FROM review',
  `WITH RECURSIVE r AS (SELECT account, amount FROM pay WHERE amount > 110
                        UNION SELECT account + 1, amount FROM r WHERE account < 3) SELECT * FROM r`,
];
const KEYED = `SELECT name, max(amount) AS most FROM (SELECT name, amount FROM pay JOIN accounts a ON a.id = account) s
   GROUP BY name HAVING max(amount) > 115`;
const CASES = [
  ...[...ONE_PASS, ...STEPWISE].map((query) => ({ query, key: null as string[] | null })),
  { query: KEYED, key: ['most', 'name'] },
];

describe('a replay, against an engine that is fed the same history', () => {
  const team = useTeam(SCHEMA);
  const { db } = team;
  let fired: object[][];

  before(async () => {
    await team.ann.query('SET search_path = past; SET TimeZone = UTC');
    fired = await feedByDay(
      db,
      CASES,
      FIRST,
      DAYS,
      (day) =>
        `INSERT INTO pay SELECT * FROM past.pay WHERE ts::date = '${day}';
         INSERT INTO review SELECT * FROM past.review WHERE done = '${day}'`,
    );
  });

  for (const [i, { query, key }] of CASES.entries()) {
    it(query, async () => {
      const result = await resultOf(team.ann, {
        query,
        key,
        time: query.includes('review') ? ['ts', 'review.done'] : 'ts',
      });
      const { strategy, reason, key: keyInUse } = await db.status(String(i));
      expect(result).to.deep.include({ strategy, reason, key: keyInUse });
      expect(result.days).to.eql(fired[i]);
      expect(result.days!.some(({ raised, resolved }) => raised + resolved > 0)).to.equal(true);
      expect(result.caveats, 'one pass needs no caveat').to.have.length(ONE_PASS.includes(query) ? 0 : 1);
    });
  }
});
