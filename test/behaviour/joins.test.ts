import { playScenarios } from '../tools/scenarios.js';

describe('joins and subqueries', () => {
  playScenarios({
    'a count of no partners is zero': {
      query: 'SELECT id FROM t WHERE (SELECT count(*) FROM u WHERE u.k = t.k) = 0',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 0)', 1],
        ['INSERT INTO u VALUES (1, 1, 0)', 0],
        ['DELETE FROM u', 1],
      ],
    },
    'a filter after an outer join sees the partner': {
      query: 'SELECT t.id FROM t LEFT JOIN u USING (k) WHERE u.v IS NULL',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 0); INSERT INTO u VALUES (1, 1, 3)', 0],
        ['UPDATE u SET v = NULL', 1],
        ['DELETE FROM u', 1],
      ],
    },
    'a constant on the outer side is NULL with no partner': {
      query: 'SELECT t.id FROM t LEFT JOIN (SELECT k, 1 AS seen FROM u) s USING (k) WHERE seen IS NULL',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 0)', 1],
        ['INSERT INTO u VALUES (1, 1, 0)', 0],
      ],
    },
    'one transaction changes both sides': {
      query: 'SELECT t.id, u.id AS partner FROM t JOIN u USING (k)',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 0); INSERT INTO u VALUES (1, 1, 0)', 1],
        ['UPDATE t SET k = 2; UPDATE u SET k = 2', 1],
        ['DELETE FROM t; INSERT INTO u VALUES (2, 2, 0)', 0],
        ['INSERT INTO t VALUES (1, 2, 0)', 2],
        ['DELETE FROM t; DELETE FROM u', 0],
      ],
    },
    'one transaction changes both sides of a full join': {
      query: 'SELECT k, t.id, u.id AS partner FROM t FULL JOIN u USING (k)',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 0); INSERT INTO u VALUES (1, 2, 0)', 2],
        ['UPDATE t SET k = 3; UPDATE u SET k = 3', 1],
        ['DELETE FROM t; INSERT INTO u VALUES (2, 3, 0)', 2],
      ],
    },
    'one statement changes both rows of a self-join': {
      query: 'SELECT a.id, b.id AS partner FROM t a JOIN t b ON a.k = b.k AND a.v < b.v',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 1), (2, 1, 2)', 1],
        ['UPDATE t SET v = 3 - v, k = 2', 1],
        ['DELETE FROM t', 0],
      ],
    },
    'only the watch list changes': {
      given: 'INSERT INTO t SELECT i, i % 10, i FROM generate_series(1, 100) i',
      query: 'SELECT t.id FROM t WHERE k IN (SELECT k FROM u)',
      steps: [
        ['INSERT INTO u VALUES (1, 3, 0), (2, 3, 0)', 10],
        ['DELETE FROM u WHERE id = 1', 10],
        ['UPDATE u SET k = 99', 0],
      ],
    },
    'an aggregate of an empty table has a row': {
      query: 'SELECT count(*), max(v) FROM t HAVING count(*) < 2',
      steps: [
        ['INSERT INTO t VALUES (1, 1, 1), (2, 1, 2)', 0],
        ['DELETE FROM t WHERE v = 2', 1],
        ['DELETE FROM t', 1],
      ],
    },
  });
});
