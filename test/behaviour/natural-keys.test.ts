import { checkCatalogue } from '../tools/catalogue.js';

const keyed = (query: string, ...key: string[]) => ({ query, key });
const rerun = (query: string, ...key: string[]) => ({ query, key, reruns: true });
const COUNTING = 'WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 2)';

describe('the key that a query implies', () => {
  checkCatalogue({
    'a primary key under DISTINCT': keyed('SELECT DISTINCT t.id, t.v FROM t JOIN u USING (k)', 'id'),
    'not if DISTINCT leaves it twice': keyed('SELECT DISTINCT t.id, u.v FROM t JOIN u USING (k)', 'id', 'v'),
    'groups under DISTINCT': keyed('SELECT DISTINCT k, sum(v) AS total FROM t GROUP BY k', 'k'),
    'DISTINCT ON a primary key': keyed(
      'SELECT DISTINCT ON (t.id) t.id, u.v FROM t JOIN u USING (k) ORDER BY t.id, u.id',
      'id',
    ),
    'a join to a varchar key': keyed('SELECT id, lim FROM t JOIN dim ON name = s', 'id'),
    'a join to a unique column': keyed('SELECT id, lim FROM t LEFT JOIN dim ON no = k', 'id'),
    'not if its NULLs match': keyed('SELECT id, lim FROM t JOIN dim ON no IS NOT DISTINCT FROM k', 'id', 'lim'),
    'a join to one row each': keyed(
      'SELECT id, x.v FROM t, LATERAL (SELECT v FROM u WHERE u.k = t.k ORDER BY id LIMIT 1) AS x',
      'id',
    ),
    'a join to row number one': keyed(
      `SELECT id, x.v FROM t JOIN (
        SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY id) AS n FROM u) AS x ON x.k = t.k AND n = 1`,
      'id',
    ),
    'both sides of a full join': keyed('SELECT t.id, u.id AS other, t.v FROM t FULL JOIN u USING (k)', 'id', 'other'),
    'not one side of it': keyed('SELECT t.id, u.v FROM t FULL JOIN u USING (id)', 'id', 'v'),
    'groups that are not selected': keyed('SELECT sum(v) AS total FROM t GROUP BY lower(s), k', 'lower(s)', 'k'),
    'the top group': keyed('SELECT k, sum(v) AS total FROM t GROUP BY k ORDER BY 2 DESC, 1 LIMIT 1', 'k'),
    'a primary key beside recursion': rerun(`SELECT id, v FROM t WHERE k IN (${COUNTING} SELECT n FROM r)`, 'id'),
    'groups over recursion': rerun(
      `${COUNTING} SELECT * FROM (SELECT k, count(*) AS hits FROM t JOIN r ON n = v GROUP BY k) AS x`,
      'k',
    ),
    'a primary key in a sample': rerun('SELECT id, v FROM t TABLESAMPLE BERNOULLI (100) REPEATABLE (1)', 'id'),
    'no clock from within recursion': rerun(
      'WITH RECURSIVE r (n, at) AS (SELECT 1, now() UNION SELECT n + 1, at FROM r WHERE n < 2) SELECT n, at FROM r',
      'n',
    ),
  });
});
