import { playScenarios } from '../tools/scenarios.js';

describe('NULLs', () => {
  playScenarios({
    'do not join': {
      query: 'SELECT t.id, u.id AS partner FROM t JOIN u USING (k)',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 0); INSERT INTO u VALUES (1, NULL, 0)', 0],
        ['UPDATE t SET k = 1; UPDATE u SET k = 1', 1],
        ['UPDATE u SET k = NULL', 0],
      ],
    },
    'join on IS NOT DISTINCT FROM': {
      query: 'SELECT t.id, u.id AS partner FROM t JOIN u ON t.k IS NOT DISTINCT FROM u.k',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 0); INSERT INTO u VALUES (1, NULL, 0)', 1],
        ['UPDATE u SET k = 1', 0],
      ],
    },
    'form one group': {
      query: 'SELECT k, count(*) FROM t GROUP BY k HAVING count(*) > 1',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 0)', 0],
        ['INSERT INTO t VALUES (2, NULL, 0)', 1],
        ['DELETE FROM t WHERE id = 1', 0],
      ],
    },
    'form one window partition': {
      query: 'SELECT id FROM (SELECT id, v - lag(v) OVER (PARTITION BY k ORDER BY id) AS rise FROM t) d WHERE rise > 0',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 1)', 0],
        ['INSERT INTO t VALUES (3, NULL, 2)', 1],
        ['INSERT INTO t VALUES (2, NULL, NULL)', 0],
      ],
    },
    'are equal in set operations': {
      query: 'SELECT k FROM t EXCEPT SELECT k FROM u',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 0), (2, NULL, 0)', 1],
        ['INSERT INTO u VALUES (1, NULL, 0)', 0],
      ],
    },
    'on the right of NOT IN empty it, until they go': {
      given: 'INSERT INTO t VALUES (1, 1, 0); INSERT INTO u VALUES (1, 2, 0)',
      query: 'SELECT id FROM t WHERE k NOT IN (SELECT k FROM u)',
      steps: [
        ['INSERT INTO u VALUES (2, NULL, 0)', 0],
        ['DELETE FROM u WHERE id = 2', 1],
      ],
    },
    'on the left of NOT IN match only an empty subquery': {
      query: 'SELECT id FROM t WHERE k NOT IN (SELECT k FROM u)',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 0)', 1],
        ['INSERT INTO u VALUES (1, 2, 0)', 0],
        ['DELETE FROM u', 1],
      ],
    },
    'make ALL unknown': {
      given: 'INSERT INTO t VALUES (1, 1, 5)',
      query: 'SELECT id FROM t WHERE v > ALL (SELECT v FROM u)',
      steps: [
        ['INSERT INTO u VALUES (1, 1, 4)', 1],
        ['INSERT INTO u VALUES (2, 1, NULL)', 0],
      ],
    },
    'alone in a group sum to NULL, not to zero': {
      given: 'INSERT INTO t VALUES (1, 1, 9), (2, 1, NULL)',
      query: 'SELECT k FROM t GROUP BY k HAVING sum(v) < 1',
      steps: [
        ['DELETE FROM t WHERE v = 9', 0],
        ['INSERT INTO t VALUES (3, 1, 0)', 1],
      ],
    },
    'in a subtotal replace only one of two columns that hold the same value': {
      query: `SELECT a, b, (SELECT count(*) FROM u WHERE u.k = s.b) AS n FROM (SELECT k + v AS a, k + v AS b FROM t) s
         GROUP BY CUBE (a, b)`,
      steps: [['INSERT INTO t VALUES (1, 3, 0); INSERT INTO u VALUES (1, 3, 0)', 4]],
    },
    'in a subtotal differ from a NULL group': {
      query: 'SELECT k, count(*) FROM t GROUP BY ROLLUP (k)',
      steps: [
        ['INSERT INTO t VALUES (1, NULL, 0)', 2],
        ['DELETE FROM t', 1],
      ],
    },
    'under OR do not hide the other branch': {
      query: 'SELECT id FROM t WHERE (k = 1 AND v = 2) OR v = 5',
      steps: [['INSERT INTO t VALUES (1, 1, 3), (2, NULL, 5)', 1]],
    },
  });
});
