// Delta: removed left rows looked up in the old right side, added ones in the new, and each remaining left row that
// a right change matches in both. State: both sides, each by its half of the condition.
// Matches are read in row-hash order, so that an old result comes out exactly as it was emitted.
import { type LookupNode, OWN } from '../network/node.js';
import { named, rowSql, spell, unionAll, whereSql } from './columns.js';
import { cutSql } from './limit.js';
import { probeRows } from './memory.js';
import type { Age, Reader } from './reader.js';

function matches(reader: Reader, node: LookupNode, age: Age): string {
  return `(${probeRows(reader, node, node.forward, age)}) AS _1 WHERE ${whereSql(node.on)}`;
}

function valuesSql({ values }: LookupNode): string {
  return named(values.map(spell)).join(', ');
}

function found(reader: Reader, node: LookupNode, age: Age): string {
  const { take } = node;
  const tail =
    take === 'all' ? ' OFFSET 0' : take === 'aggregate' ? ' ORDER BY _1.h' : cutSql(take, '_1', node.presorted);
  return `SELECT ${valuesSql(node)} FROM (SELECT * FROM ${matches(reader, node, age)}${tail}) AS _1 OFFSET 0`;
}

export function lookupSql(reader: Reader, node: LookupNode): string {
  const { backward, outputs } = node;
  const evaluate = (left: string, age: Age, weight: string, lookup = found(reader, node, age)): string =>
    `SELECT ${rowSql(outputs, weight)} FROM ${left} AS _0 LEFT JOIN LATERAL (${lookup}) AS _${OWN} ON true`;
  const left = `(${reader.rows(node.inputs[0])})`;
  if (reader.building || !backward) return evaluate(left, 'new', '_0.w');

  const pairs = `(${reader.rows(node.inputs[1])}) AS _1,
    LATERAL (SELECT * FROM (${probeRows(reader, node, backward, 'stable')}) AS _0
             WHERE ${whereSql(node.on)} OFFSET 0) AS _0`;
  const firstMatch = (age: Age): string =>
    `SELECT ${[valuesSql(node), 'true AS matched'].filter(Boolean).join(', ')}
     FROM ${matches(reader, node, age)} LIMIT 1`;
  // In an outer join, a change adds or removes only its own pairs, and perhaps the row of NULLs.
  const padding = (age: Age, weight: string): string =>
    `${evaluate('_affected', age, weight, firstMatch(age))} WHERE _${OWN}.matched IS NULL`;
  const revisited =
    node.take === 'all'
      ? [
          `SELECT ${rowSql(outputs, '_1.w')} FROM ${pairs}, LATERAL (SELECT ${valuesSql(node)}) AS _${OWN}`,
          padding('old', '-1'),
          padding('new', '1'),
        ]
      : [evaluate('_affected', 'old', '-1'), evaluate('_affected', 'new', '1')];
  const own = reader.network.node(node.inputs[0]).still
    ? []
    : [`${evaluate(left, 'old', '-1')} WHERE _0.w < 0`, `${evaluate(left, 'new', '1')} WHERE _0.w > 0`];
  return `WITH _affected AS (SELECT DISTINCT ON (_0.tid) _0.* FROM ${pairs}) ${unionAll([...own, ...revisited])}`;
}
