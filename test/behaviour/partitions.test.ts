import { playScenarios, type Scenario } from '../tools/scenarios.js';

const PARTITIONED = `
  CREATE TABLE p (id int, k int, v int) PARTITION BY LIST (k);
  CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
  CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
  INSERT INTO p VALUES (1, 1, 20), (2, 2, 20)`;

const INHERITED = `
  CREATE TABLE child (note text) INHERITS (t);
  INSERT INTO t VALUES (1, 1, 20); INSERT INTO child VALUES (2, 1, 20)`;

const partitioned = (...steps: Scenario['steps']): Scenario => ({
  given: PARTITIONED,
  query: 'SELECT id, k FROM p WHERE v > 10',
  steps,
});

/** The log cannot show the rows that come or go with a member. */
const repartitioned = (...steps: Scenario['steps']): Scenario => ({
  ...partitioned(...steps),
  expects: ['schema', 'gap'],
});

describe('partitioned and inherited tables', () => {
  playScenarios({
    'a write to a leaf': partitioned(['INSERT INTO p1 VALUES (3, 1, 20)', 3], ['DELETE FROM p2', 2]),
    'a write to a leaf made later': repartitioned(
      ['CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3); INSERT INTO p3 VALUES (3, 3, 20)', 3],
      ['INSERT INTO p3 VALUES (4, 3, 20)', 4],
      ['INSERT INTO p VALUES (5, 3, 20)', 5],
    ),
    'a leaf two levels down': repartitioned(
      ['CREATE TABLE p3 PARTITION OF p DEFAULT PARTITION BY RANGE (id); CREATE TABLE p31 PARTITION OF p3 DEFAULT', 2],
      ['INSERT INTO p3 VALUES (3, 3, 20); INSERT INTO p31 VALUES (4, 4, 20)', 4],
    ),
    'a row that moves': partitioned(['UPDATE p SET k = 2', 2], ['DELETE FROM p2', 0]),
    'attaching a table whose columns are in another order': repartitioned(
      [
        `CREATE TABLE p3 (v int, k int, id int); INSERT INTO p3 VALUES (20, 3, 3);
         ALTER TABLE p ATTACH PARTITION p3 FOR VALUES IN (3)`,
        3,
      ],
      ['INSERT INTO p3 VALUES (20, 3, 4)', 4],
    ),
    detaching: repartitioned(['ALTER TABLE p DETACH PARTITION p1', 1], ['INSERT INTO p1 VALUES (3, 1, 20)', 1]),
    'dropping a leaf': repartitioned(['DROP TABLE p1', 1], ['INSERT INTO p VALUES (3, 2, 20)', 2]),
    truncating: partitioned(['TRUNCATE p1', 1], ['TRUNCATE p', 0]),
    'a profile on a leaf, written through the parent': {
      given: PARTITIONED,
      query: 'SELECT id FROM p1',
      steps: [
        ['INSERT INTO p VALUES (3, 1, 20), (4, 2, 20)', 2],
        ['UPDATE p SET k = 2 WHERE id = 1', 1],
      ],
    },
    'a profile on a parent, whose primary key does not hold across children': {
      given: INHERITED,
      query: 'SELECT id, v FROM t',
      expects: ['schema', 'gap'],
      mayRerun: true,
      steps: [
        ['INSERT INTO child VALUES (1, 1, 30)', 3],
        ['UPDATE t SET v = v + 1', 3],
        ['ALTER TABLE child NO INHERIT t', 1],
      ],
    },
    'a profile on ONLY the parent': {
      given: INHERITED,
      query: 'SELECT id, v FROM ONLY t',
      mayRerun: true,
      steps: [
        ['UPDATE t SET v = v + 1', 1],
        ['DELETE FROM t WHERE id = 2', 1],
      ],
    },
    'a profile on a child, written through the parent': {
      given: INHERITED,
      query: 'SELECT id, v FROM child',
      mayRerun: true,
      steps: [
        ['UPDATE t SET v = v + 1', 1],
        ['DELETE FROM t', 0],
      ],
    },
  });
});
