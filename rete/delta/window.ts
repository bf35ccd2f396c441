// Delta: the window functions over the new rows near the changes, less the same over the old rows.
// State: the input, by partition and order.
//
// "Near" takes in `span` unchanged rows on either side of a change. A row whose frame holds a change has its whole
// frame inside that; a row nearer the edge gets a wrong value, but the same one both times, and so it cancels.
// A slice of a build is widened in the same way, and gives only its own rows.
import { print } from '../expr/print.js';
import { inputOf, OWN, positionOf, type WindowNode } from '../network/node.js';
import { clause, columnSql, named, sortSql, spell, unionAll } from './columns.js';
import { changedPartitions, partitionRows, partitionSql } from './limit.js';
import { ageConditions } from './memory.js';
import type { Reader } from './reader.js';
import { memorySlice, placeSql } from './slices.js';

type Span = Extract<WindowNode['reach'], { span: number }>;

/** The rows arrive sorted with a tie-breaker. The window's own ORDER BY has none, since it decides who are peers. */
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
        FROM (SELECT _g.*, lag(_g.o) ${along} AS before FROM (${changedPlaces(reader, node)}) AS _g) AS _g
        OFFSET 0) AS _g) AS _g
    GROUP BY ${keys}, _g.run`;
}

/** The FROM list for the rows `_0` of some partitions `_g`. */
function within(reader: Reader, node: WindowNode, groups: string, conditions: readonly string[] = []): string {
  return `(${groups}) AS _g, LATERAL (SELECT * FROM ${partitionRows(reader, node, 'any', conditions)} OFFSET 0) AS _0`;
}

function unchangedPlaces(reader: Reader, node: WindowNode, ...conditions: string[]): string {
  return `SELECT _0.o FROM ${partitionRows(reader, node, 'stable', conditions)}`;
}

/** Adds to some runs the coordinates `first` and `last` that their rows' frames reach to. */
function widened(reader: Reader, node: WindowNode, { by, span }: Span, runs: string): string {
  const edge = (condition: string, order: string, end: string): string =>
    `coalesce((${unchangedPlaces(reader, node, condition)}
      ORDER BY _0.o ${order} OFFSET ${Math.max(0, span - 1)} LIMIT 1), '${end}')`;
  const [first, last] =
    by === 'rows'
      ? [edge('_m.o < _g.low', 'DESC', '-Infinity'), edge('_m.o > _g.high', 'ASC', 'Infinity')]
      : [
          `_g.low - ${span} - least(abs(_g.low), 1e300) * 1e-12`,
          `_g.high + ${span} + least(abs(_g.high), 1e300) * 1e-12`,
        ];
  return `SELECT _g.*, ${first} AS first, ${last} AS last FROM (${runs}) AS _g OFFSET 0`;
}

function rowsNearChanges(reader: Reader, node: WindowNode): string {
  const { reach } = node;
  if (reach.by === 'partition')
    return `SELECT _0.*, true AS reached FROM ${within(reader, node, changedPartitions(reader, node))}`;
  if (reach.by === 'prefix') {
    // The rows before the first change are read, but their values stay as they were.
    const [first, side] = node.order[0].descending ? ['max', '<='] : ['min', '>='];
    const partitions = `SELECT ${groupKeys(node)}, ${first}(_g.o) AS o
      FROM (${changedPlaces(reader, node)}) AS _g GROUP BY ${groupKeys(node)}`;
    return `SELECT _0.*, _0.o ${side} _g.o AS reached FROM ${within(reader, node, partitions)}`;
  }
  const between = unchangedPlaces(reader, node, '_m.o > _g.before', '_m.o < _g.o');
  const isApart =
    reach.by === 'rows'
      ? `(${between} OFFSET ${2 * reach.span} LIMIT 1) IS NOT NULL`
      : `_g.o - _g.before > ${2 * reach.span}`;
  const runs = widened(reader, node, reach, runsOfChanges(reader, node, isApart));
  return `SELECT DISTINCT ON (_0.tid) _0.*, true AS reached
    FROM ${within(reader, node, runs, ['_m.o >= _g.first', '_m.o <= _g.last'])}`;
}

/** As `evaluate`, but some of the rows are only there to be looked at. */
function evaluateReached(node: WindowNode, rows: string, weight: string): string {
  return `SELECT * FROM (${evaluate(node, rows, `${weight} AS w, _0.reached`)} OFFSET 0) AS _0 WHERE _0.reached`;
}

/** Only the partitions at a slice's two ends can go on outside it. */
function builtRows(reader: Reader, node: WindowNode): string {
  const [{ reach }, own] = [node, memorySlice(reader, node.memory)];
  const ends = [reader.slice?.after, reader.slice?.upto].flatMap((bound) => (bound ? placeSql(bound).k : []));
  if (!('span' in reach) || ends.length === 0) return evaluate(node, `(${own}) AS _0`, '1 AS w');
  const runs = `SELECT ${groupKeys(node)}, min(_g.o) AS low, max(_g.o) AS high
    FROM _own AS _g WHERE _g.k IN (${ends.join(', ')}) GROUP BY ${groupKeys(node)}`;
  const margin = (...conditions: string[]): string =>
    `SELECT _0.*, false FROM ${within(reader, node, 'TABLE _ends', conditions)}`;
  const rows = unionAll([
    'SELECT *, true AS reached FROM _own',
    margin('_m.o >= _g.first', '_m.o < _g.low'),
    margin('_m.o > _g.high', '_m.o <= _g.last'),
  ]);
  return `WITH _own AS (${own}), _ends AS (${widened(reader, node, reach, runs)})
    ${evaluateReached(node, `(${rows}) AS _0`, '1')}`;
}

export function windowSql(reader: Reader, node: WindowNode): string {
  if (reader.building) return builtRows(reader, node);
  const side = (age: 'old' | 'new', weight: string): string =>
    evaluateReached(node, `_near AS _0 WHERE ${ageConditions(reader, age, '_0').join(' AND ')}`, weight);
  return `WITH _near AS (${rowsNearChanges(reader, node)}) ${unionAll([side('old', '-1'), side('new', '1')])}`;
}
