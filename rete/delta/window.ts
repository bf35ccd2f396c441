// Delta: the window functions over the new rows near the changes, less the same over the old rows.
// State: the input, by partition and order.
//
// "Near" takes in `span` unchanged rows on either side of a change. A row whose frame holds a change has its whole frame
// inside that; a row nearer the edge gets a wrong value, but the same one both times, and so it cancels.
import { print } from '../expr/print.js';
import { inputOf, OWN, positionOf, type WindowNode } from '../network/node.js';
import { clause, columnSql, named, sortSql, spell, unionAll } from './columns.js';
import { changedPartitions, partitionRows, partitionSql } from './limit.js';
import { ageConditions, memoryRows } from './memory.js';
import type { Reader } from './reader.js';

/** The rows arrive sorted with a tie-breaker, which the window's own ORDER BY must not have: it decides who are peers. */
function evaluate(node: WindowNode, rows: string, more: string): string {
  const partition = partitionSql(node);
  const order = sortSql(node.order);
  const column = (id: number): string => (inputOf(id) === OWN ? spell(node.calls[positionOf(id)]) : columnSql(id));
  return `SELECT ${[...named(node.outputs.map((output) => print(output, { column }))), more].join(', ')}
    FROM (SELECT * FROM ${rows}${clause('ORDER BY', [...partition, ...order, '_0.h'])}) AS _0
    WINDOW _w AS (${clause('PARTITION BY', partition)}${clause('ORDER BY', order)})`;
}

function groupKeys(node: WindowNode): string {
  return [...partitionSql(node).map((key) => key.replace('_0', '_g')), '_g.k'].join(', ');
}

function changedPlaces(reader: Reader, node: WindowNode): string {
  return changedPartitions(reader, node, [`${spell(node.memory.coordinate)} AS o`]);
}

/** Runs of changes that are close together, as `low` and `high` coordinates, so that a run is searched around once. */
function runsOfChanges(reader: Reader, node: WindowNode, isApart: string): string {
  const keys = groupKeys(node);
  const along = `OVER (PARTITION BY ${keys} ORDER BY _g.o)`;
  return `SELECT ${keys}, min(_g.o) AS low, max(_g.o) AS high
    FROM (SELECT _g.*, count(*) FILTER (WHERE _g.apart) ${along} AS run
      FROM (SELECT _g.*, ${isApart} AS apart
        FROM (SELECT _g.*, lag(_g.o) ${along} AS before FROM (${changedPlaces(reader, node)}) AS _g) AS _g OFFSET 0) AS _g) AS _g
    GROUP BY ${keys}, _g.run`;
}

function rowsNearChanges(reader: Reader, node: WindowNode): string {
  const { reach } = node;
  const within = (groups: string, conditions: readonly string[]): string =>
    `(${groups}) AS _g, LATERAL (SELECT * FROM ${partitionRows(reader, node, 'any', conditions)} OFFSET 0) AS _0`;
  if (reach.by === 'partition')
    return `SELECT _0.*, true AS reached FROM ${within(changedPartitions(reader, node), [])}`;
  if (reach.by === 'prefix') {
    // The rows before the first change are read, but their values stay as they were.
    const [first, side] = node.order[0].descending ? ['max', '<='] : ['min', '>='];
    const partitions = `SELECT ${groupKeys(node)}, ${first}(_g.o) AS o FROM (${changedPlaces(reader, node)}) AS _g GROUP BY ${groupKeys(node)}`;
    return `SELECT _0.*, _0.o ${side} _g.o AS reached FROM ${within(partitions, [])}`;
  }
  const unchanged = (...conditions: string[]): string =>
    `SELECT _0.o FROM ${partitionRows(reader, node, 'stable', conditions)}`;
  const edge = (condition: string, order: string, end: string): string =>
    `coalesce((${unchanged(condition)} ORDER BY _0.o ${order} OFFSET ${Math.max(0, reach.span - 1)} LIMIT 1), '${end}')`;
  const [isApart, low, high] =
    reach.by === 'rows'
      ? [
          `(${unchanged('_m.o > _g.before', '_m.o < _g.o')} OFFSET ${2 * reach.span} LIMIT 1) IS NOT NULL`,
          edge('_m.o < _g.low', 'DESC', '-Infinity'),
          edge('_m.o > _g.high', 'ASC', 'Infinity'),
        ]
      : [
          `_g.o - _g.before > ${2 * reach.span}`,
          `_g.low - ${reach.span} - least(abs(_g.low), 1e300) * 1e-12`,
          `_g.high + ${reach.span} + least(abs(_g.high), 1e300) * 1e-12`,
        ];
  const widened = `SELECT _g.*, ${low} AS first, ${high} AS last FROM (${runsOfChanges(reader, node, isApart)}) AS _g OFFSET 0`;
  return `SELECT DISTINCT ON (_0.tid) _0.*, true AS reached FROM ${within(widened, ['_m.o >= _g.first', '_m.o <= _g.last'])}`;
}

export function windowSql(reader: Reader, node: WindowNode): string {
  if (reader.building) return evaluate(node, `(${memoryRows(reader, node.memory, 'new', [])}) AS _0`, '1 AS w');
  const side = (age: 'old' | 'new', weight: string): string =>
    `SELECT * FROM (${evaluate(node, `_near AS _0 WHERE ${ageConditions(reader, age, '_0').join(' AND ')}`, `${weight} AS w, _0.reached`)} OFFSET 0) AS _0 WHERE _0.reached`;
  return `WITH _near AS (${rowsNearChanges(reader, node)}) ${unionAll([side('old', '-1'), side('new', '1')])}`;
}
