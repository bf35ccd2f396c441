// Delta: the changes of the groups that stay open, all the new rows of those that open, and all the old rows of those
// that close. State: the input, by the hash of its keys.
// Groups with one hash count as one, which only opens more of them.
//
// A group is open if it has enough rows or passes the test. So no more than that many of its rows are read to decide.
import { mentions } from '../expr/expr.js';
import type { GateNode } from '../network/node.js';
import { spell, unionAll } from './columns.js';
import { memoryRows } from './memory.js';
import type { Age, Reader } from './reader.js';
import { memorySlice } from './slices.js';

export function gateSql(reader: Reader, node: GateNode): string {
  const { memory, enough } = node;
  const opens = `(count(*) >= ${enough} OR ${spell(node.test)}) IS TRUE`;
  const list = (weight: string): string => [...node.columns.map((_, i) => `_0.c${i}`), `${weight} AS w`].join(', ');
  const group = (age: Age | 'any'): string => memoryRows(reader, memory, age, ['_m.k = _g.k']);
  const whole = (age: Age, weight: string, groups: string): string =>
    `SELECT ${list(weight)} FROM (${groups}) AS _g, LATERAL (${group(age)} OFFSET 0) AS _0`;
  if (reader.building) {
    const rows = memorySlice(reader, memory);
    return whole('new', '1', `SELECT _0.k FROM (${rows}) AS _0 GROUP BY _0.k HAVING ${opens}`);
  }

  const isOpen = (age: Age | 'any'): string =>
    mentions(node.test, 'column')
      ? `(SELECT ${opens} FROM (${group(age)} LIMIT ${enough}) AS _0)`
      : `(SELECT true FROM (${group(age)} OFFSET ${enough - 1} LIMIT 1) AS _0) IS TRUE`;
  const changes = `(${reader.rows(node.inputs[0])}) AS _0`;
  // Most groups are closed even with their old and new rows together, which one search shows.
  return `WITH _groups AS MATERIALIZED (
      SELECT _g.k, ${isOpen('old')} AS was_open, ${isOpen('new')} AS is_open
      FROM (SELECT DISTINCT ${spell(node.hash)} AS k FROM ${changes} ORDER BY 1 OFFSET 0) AS _g WHERE ${isOpen('any')})
    ${unionAll([
      `SELECT ${list('_0.w')} FROM ${changes} WHERE EXISTS (SELECT FROM _groups WHERE was_open AND is_open)
        AND (${spell(node.hash)} IN (SELECT k FROM _groups WHERE was_open AND is_open)) IS TRUE`,
      whole('new', '1', 'SELECT k FROM _groups WHERE is_open AND NOT was_open'),
      whole('old', '-1', 'SELECT k FROM _groups WHERE was_open AND NOT is_open'),
    ])}`;
}
