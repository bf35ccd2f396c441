// Delta: the input's changes with their test's result, and the remaining rows whose result the mover's change flipped.
// State: the input by position. Under the clock, only the rows that it has yet to pass.
import { type CrossingNode, OWN } from '../network/node.js';
import { rowSql, spell, unionAll } from './columns.js';
import { memoryRows, probeRows } from './memory.js';
import type { Age, Reader } from './reader.js';

/** The coordinate below which no row's result will change again. */
export function horizonSql(reader: Reader, node: CrossingNode): string {
  return `(SELECT ${spell(node.bound)} - ${node.slack + (node.maxRetreat ?? 0)}
           FROM (${probeRows(reader, node, node.mover, 'new')}) AS _1)`;
}

export function crossingSql(reader: Reader, node: CrossingNode): string {
  const mover = (age: Age): string => `(${probeRows(reader, node, node.mover, age)} OFFSET 0) AS _1`;
  const tested = (rows: string, age: Age, weight: string): string =>
    `SELECT ${rowSql(node.outputs, weight)} FROM ${mover(age)}, LATERAL (SELECT _0.*, _1.w AS tie
       FROM ${rows} AS _0 OFFSET 0) AS _0, LATERAL (SELECT ${spell(node.test)} AS c0) AS _${OWN}`;
  const changes = `(${reader.rows(node.inputs[0])})`;
  if (reader.building) return tested(changes, 'new', '_0.w');

  const bound = spell(node.bound);
  const end = (extreme: string, sign: string, open: string): string =>
    `CASE WHEN bool_or(${bound} IS NULL) THEN '${open}'
       ELSE least(${extreme}(${bound}) ${sign} ${node.slack}, 'Infinity') END`;
  const path = `SELECT ${end('min', '-', '-Infinity')} AS low, ${end('max', '+', 'Infinity')} AS high
    FROM (${reader.rows(node.inputs[1])}) AS _1 HAVING count(*) > 0`;
  const passed = memoryRows(reader, node.memory, 'stable', ['_m.k = 0', '_m.o >= _p.low', '_m.o <= _p.high']);
  const result = (age: Age): string => `(SELECT ${spell(node.test)} FROM ${mover(age)})`;
  const own = reader.network.node(node.inputs[0]).still
    ? []
    : [`${tested(changes, 'old', '-1')} WHERE _0.w < 0`, `${tested(changes, 'new', '1')} WHERE _0.w > 0`];
  return `WITH _flipped AS (SELECT _0.* FROM (${path}) AS _p, LATERAL (${passed} OFFSET 0) AS _0
                            WHERE ${result('old')} IS DISTINCT FROM ${result('new')})
    ${unionAll([...own, tested('_flipped', 'old', '-1'), tested('_flipped', 'new', '1')])}`;
}
