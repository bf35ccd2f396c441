// A memory holds one physical row for each copy of a row: hash `k`, coordinate `o`, row hash `h`, and `born`.
// A step stamps the rows that it adds, and sets `born` to -1 on those that it removes, deleting them only at its end.
// In between, any operator can read the memory as it was or as it will be.
import { INTEGERS } from '../core/types.js';
import type { Expr } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { guarded } from '../expr/safety.js';
import type { Memory, Node, Probe } from '../network/node.js';
import { columnSql, image, imagesOf, named, pack, spell, storedType, unpack, whereSql } from './columns.js';
import type { Age, Reader } from './reader.js';
import { clockRow } from './source.js';

export function createMemory(table: string, { columns }: Node): string {
  const stored = columns.map((type, i) => `c${i} ${storedType(type)}`);
  return `CREATE UNLOGGED TABLE ${table}
    (${['k bigint', 'o float8', 'h bigint', 'born bigint', ...stored].join(', ')})`;
}

export function indexMemory(table: string): string {
  return `CREATE INDEX ON ${table} (k, o, h)`;
}

/** The row hash tells a node's rows apart. Where they have a key that is enough, and far cheaper. */
function address(memory: Memory, { columns, key }: Node): string {
  const images = imagesOf('_0', columns).filter((_, at) => key?.includes(at) ?? true);
  const isNumber = key?.length === 1 && INTEGERS.includes(columns[key[0]].name);
  const rowHash = isNumber
    ? `CAST(${images[0]} AS bigint)`
    : `hash_record_extended(ROW(${['0', ...images].join(', ')}), 0)`;
  return `${spell(memory.hash)} AS k, ${spell(memory.coordinate)} AS o, ${rowHash} AS h`;
}

/** `rows` must be consolidated. Rows whose coordinate is below `horizon` are left out. */
export function insertRows(reader: Reader, memory: Memory, rows: string, horizon?: string): string {
  const node = reader.network.node(memory.node);
  const values = [address(memory, node), reader.stamp, ...node.columns.map((type, i) => pack(`_0.c${i}`, type))];
  const alive = horizon ? ` AND ${spell(memory.coordinate)} >= ${horizon}` : '';
  return `INSERT INTO ${reader.table(memory.id)} SELECT ${values.join(', ')} FROM (${rows}) AS _0
    WHERE _0.w > 0 AND ${whereSql(memory.where)}${alive}`;
}

/** Returns the marked rows' addresses, and how many there should be. */
export function markRemoved(reader: Reader, memory: Memory, rows: string): string {
  const node = reader.network.node(memory.node);
  const table = reader.table(memory.id);
  const keys = [address(memory, node), ...named(imagesOf('_0', node.columns))];
  const identical = node.columns.map((type, i) => ` AND ${image(`_m.c${i}`, type)} IS NOT DISTINCT FROM _d.c${i}`);
  return `WITH _d AS (
      SELECT ${keys.join(', ')}, count(*) AS n FROM (${rows}) AS _0 WHERE _0.w < 0 AND ${whereSql(memory.where)}
      GROUP BY ${Array.from({ length: node.columns.length + 3 }, (_, i) => i + 1).join(', ')}),
    _marked AS (
      UPDATE ${table} SET born = -1 WHERE ctid = ANY (ARRAY(
        SELECT _v.ctid FROM _d, LATERAL (SELECT _m.ctid FROM ${table} AS _m
          WHERE _m.k = _d.k AND _m.o = _d.o AND _m.h = _d.h${identical.join('')} LIMIT _d.n) AS _v))
      RETURNING ctid)
    SELECT ARRAY(SELECT ctid FROM _marked), (SELECT coalesce(sum(n), 0) FROM _d)`;
}

/** The rows of a memory that pass conditions on `_m.k` and `_m.o`. They also have `o`, `h`, `born` and `tid`. */
export function memoryRows(reader: Reader, memory: Memory, age: Age | 'any', conditions: readonly string[]): string {
  const values = named(reader.network.node(memory.node).columns.map((type, i) => unpack(`_m.c${i}`, type)));
  const all = [...conditions, ...ageConditions(reader, age, '_m')];
  return `SELECT ${[...values, '1 AS w', '_m.k', '_m.o', '_m.h', '_m.born', '_m.ctid AS tid'].join(', ')}
    FROM ${reader.table(memory.id)} AS _m WHERE ${all.join(' AND ') || 'true'}`;
}

export function ageConditions(reader: Reader, age: Age | 'any', alias: string): string[] {
  if (reader.building || age === 'any') return [];
  return [
    ...(age === 'old' ? [] : [`${alias}.born >= 0`]),
    ...(age === 'new' ? [] : [`${alias}.born <> ${reader.stamp}`]),
  ];
}

/** The rows that a probe finds, which may be more than match. `column` spells the rows in hand. */
export function probeRows(
  reader: Reader,
  owner: Node,
  probe: Probe,
  age: Age,
  column: (id: number) => string = columnSql,
): string {
  const input = reader.network.node(owner.inputs[probe.input]);
  if (input.op === 'clock') return clockRow(reader, input, age);
  if (!probe.memory) throw new Error('a probe without a memory');
  const text = (expr: Expr): string => print(expr, { column });
  return memoryRows(reader, probe.memory, age, [
    text(guarded(probe.guards)),
    `_m.k = ${text(probe.hash)}`,
    ...(probe.low ? [`_m.o >= ${text(probe.low)}`] : []),
    ...(probe.high ? [`_m.o <= ${text(probe.high)}`] : []),
  ]);
}
