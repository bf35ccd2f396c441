import { checkCatalogue } from '../tools/catalogue.js';

describe('the less common SQL', () => {
  checkCatalogue({
    'quoted names': 'SELECT id, "Größe x" AS "ä ""b"" $1" FROM t WHERE "Größe x" > 0',
    'citext in a join': 'SELECT t.id, u.id AS other FROM t JOIN u ON t.ci = u.ci',
    'citext in USING': 'SELECT t.id, u.id AS other FROM t LEFT JOIN u USING (ci)',
    'citext in IN': `SELECT id, ci IN (SELECT ci FROM u WHERE v > 2) AS a, (ci, k) IN (
        SELECT ci, k FROM u) AS b, ci IN (VALUES ('a'::citext)) AS c FROM t`,
    'citext in ALL and ANY':
      'SELECT id, ci <> ALL (SELECT ci FROM u WHERE v > 4) AS a, ci > ANY (SELECT ci FROM u) AS b FROM t',
    'citext where = is implied':
      "SELECT id, nullif(ci, 'a') AS a, CASE ci WHEN 'b' THEN 1 END AS b, ci IS DISTINCT FROM 'A' AS c FROM t",
    'citext constants': { query: ['a', 'B', 'z'].map((value) => `SELECT id FROM t WHERE ci = '${value}'`) },
    'bit strings': "SELECT id, bits FROM t WHERE bits = B'001' OR bits = B'110'",
    'scalar subqueries keep their values whole': `SELECT id, (SELECT c FROM u WHERE u.id = t.id) AS a, (
      SELECT j FROM u WHERE u.id = t.id) AS b,
      co > (SELECT co FROM u WHERE u.id = t.id + 1) AS c FROM t`,
    'columns that follow from a grouped key':
      'SELECT t.id, t.co, t.j, t.ci, t.c, count(u.id) AS n FROM t LEFT JOIN u USING (k) GROUP BY t.id',
    'correlation on a collated column':
      'SELECT id, (SELECT count(*) FROM (SELECT DISTINCT v FROM u WHERE u.co < t.co) AS x) AS n FROM t',
    'a whole row under an outer join':
      'SELECT id, row_to_json(x) AS x FROM t LEFT JOIN (SELECT k, count(*) AS n FROM u GROUP BY k) AS x USING (k)',
    'a whole row under a full join': `SELECT to_jsonb(a) AS a, to_jsonb(b) AS b FROM (SELECT id, v FROM t) AS a
      FULL JOIN (SELECT id, k FROM u) AS b
       USING (id)`,
    'a row named by a subquery': 'SELECT id, (SELECT to_jsonb(x) FROM (SELECT v, s) AS x) AS x FROM t',
    'distinct pairs':
      'SELECT k, count(DISTINCT (v, s)) AS n, count(DISTINCT (m, b)) FILTER (WHERE v > 1) AS some FROM t GROUP BY k',
    'a subquery in a FROM function': `SELECT g, count(id) AS n
      FROM generate_series((SELECT min(v) FROM t), (SELECT max(v) FROM t)) AS g
       LEFT JOIN t ON v = g GROUP BY g`,
    'a subquery in VALUES':
      'SELECT id, x FROM t, LATERAL (VALUES (v), ((SELECT max(v) FROM u WHERE u.k = t.k))) AS z (x)',
    'LIKE ALL': `SELECT id, s LIKE ALL (SELECT name || '%' FROM dim WHERE no = 1) AS a, s NOT LIKE ALL (
        SELECT s FROM u WHERE v > 4) AS b FROM t`,
    'a computed LIMIT': 'SELECT id FROM t ORDER BY id DESC LIMIT 2 + 1',
    'a cube of six': 'SELECT k, v, s, m, c, b, count(*) AS n FROM t GROUP BY CUBE (k, v, s, m, c, b)',
    'RECURSIVE without recursion':
      'WITH RECURSIVE a AS (SELECT * FROM b WHERE v > 2), b AS (SELECT id, v FROM t) SELECT * FROM a',
    'an aggregate used in a subquery': `SELECT k, (SELECT max(u.v) + sum(t.v) FROM u) AS n FROM t GROUP BY k
      HAVING EXISTS (
        SELECT FROM u WHERE u.k = t.k AND u.v <= max(t.v))`,
    "a group's own average": {
      query: ['0.8', '1.5'].map(
        (factor) =>
          `SELECT id, (SELECT count(*) FROM u WHERE u.k = t.k) AS n FROM t WHERE v > ${factor} * (
            SELECT avg(v) FROM u WHERE u.k = t.k)`,
      ),
    },
    'the nearest earlier and later rows': `SELECT id, (SELECT max(ts) FROM u WHERE u.k = t.k AND u.ts < t.ts) AS before,
      (SELECT min(v) FROM u WHERE u.id > t.id) AS after, (SELECT max(v) FROM u WHERE u.k <> t.k) AS other FROM t`,
    "users' functions and ordered sets": `SELECT m, total(twice(p)) AS a,
    percentile_cont(0.5) WITHIN GROUP (ORDER BY v) AS b, sum(cash) AS c,
         max(arr) AS d FROM t GROUP BY m`,
  });
});
