import { playScenarios, type Scenario } from '../tools/scenarios.js';

/** Rows a and b that satisfy `condition`, though b fails the bound that a careless inference would put on it. */
const pair = (type: string, condition: string, a: string, b: string): Scenario => ({
  given: `CREATE TABLE a (x ${type}); CREATE TABLE b (x ${type})`,
  query: `SELECT a.x, b.x AS y FROM a, b WHERE ${condition}`,
  steps: [
    [`INSERT INTO b VALUES (${b})`, 0],
    [`INSERT INTO a VALUES (${a})`, 1],
    ['DELETE FROM b', 0],
  ],
});

describe('inferred bounds lose no match', () => {
  playScenarios({
    'through a negative factor': pair('numeric', 'a.x > 10 AND b.x > -2 * a.x', '100', '-150'),
    'through an offset of NaN': pair('numeric', `a.x + 'NaN' >= b.x AND b.x + 'NaN' >= a.x`, '1', '2'),
    'through a factor of zero': pair('numeric', 'a.x > 10 AND b.x >= 0 * a.x', '11', '0'),
    'on the boundary': pair('numeric', 'a.x >= 10 AND b.x >= a.x', '10', '10'),
    'through integer division': pair('int', 'a.x > 10 AND b.x >= a.x / 4', '11', '2'),
    'through a rounding cast': pair('numeric', 'a.x > 10.2 AND b.x >= a.x::int', '10.3', '10'),
    'through float rounding': pair('float8', 'a.x > 1 AND b.x >= a.x + 1e17', '2', '1e17'),
    'where the bound would overflow': pair('int', 'a.x < 2000000000 AND b.x < a.x * 2', '5', '7'),
    'where NaN is above every number': pair('numeric', 'a.x > 10 AND b.x <= -1 * a.x', `'NaN'`, '5'),
    'where Infinity meets its opposite': pair('float8', `a.x > 10 AND b.x < '-Infinity' + a.x`, `'Infinity'`, '5'),
    'at the end of a month': pair(
      'date',
      `a.x > '2040-01-30' AND b.x >= a.x + interval '1 month'`,
      `'2040-01-31'`,
      `'2040-02-29'`,
    ),
    'where a later time gives an earlier month end': pair(
      'timestamp',
      `a.x > '2040-01-30 23:00' AND b.x >= a.x + interval '1 month'`,
      `'2040-01-31 01:00'`,
      `'2040-02-29 02:00'`,
    ),
    'between two text orders': pair('text', `a.x > 'b' AND b.x ~<~ a.x`, `'c'`, `'a'`),
  });
});
