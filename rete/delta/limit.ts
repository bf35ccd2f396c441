// Delta: for each partition that changed, its new first rows less its old ones.
// State: the input, by partition and order.
// Ties are broken by the row hash, so the old first rows come out exactly as they were emitted.
import type { LimitNode, WindowNode } from '../network/node.js';
import type { Cut } from '../plan/plan.js';
import { clause, rowSql, sameSql, sortSql, spell, unionAll } from './columns.js';
import { memoryRows } from './memory.js';
import type { Age, Reader } from './reader.js';
import { memorySlice, placeSql } from './slices.js';

/** ORDER BY and the limit, over memory rows `alias`. If `presorted`, their index gives the order and few are read. */
export function cutSql({ order, count, offset, ties }: Cut, alias: string, presorted: boolean): string {
  const leading = presorted || order.length === 0 ? [`${alias}.o${order.at(0)?.descending ? ' DESC' : ''}`] : [];
  const limit = ties ? `FETCH FIRST ${count ?? 1} ROWS WITH TIES` : `LIMIT ${count ?? 'ALL'}`;
  const keys = [...leading, ...sortSql(order), ...(ties ? [] : [`${alias}.h`])];
  return `${clause('ORDER BY', keys)} OFFSET ${offset} ${limit}`;
}

/** The partition columns of input rows `_0`. */
export function partitionSql({ partition }: LimitNode | WindowNode): string[] {
  return [...new Set(partition)].map((at) => `_0.c${at}`);
}

/** The rows of partition `_g` that pass conditions on their coordinate. */
export function partitionRows(
  reader: Reader,
  node: LimitNode | WindowNode,
  age: Age | 'any',
  conditions: readonly string[] = [],
): string {
  const { columns } = reader.network.node(node.inputs[0]);
  const same = node.partition.map((at) => sameSql(`_0.c${at}`, `_g.c${at}`, columns[at]));
  const rows = memoryRows(reader, node.memory, age, ['_m.k = _g.k', ...conditions]);
  return `(${rows}) AS _0 WHERE ${same.join(' AND ') || 'true'}`;
}

export function changedPartitions(reader: Reader, node: LimitNode | WindowNode, more: readonly string[] = []): string {
  const list = [...partitionSql(node), `${spell(node.memory.hash)} AS k`, ...more];
  return `SELECT DISTINCT ${list.join(', ')} FROM (${reader.rows(node.inputs[0])}) AS _0`;
}

/** In a build, a partition belongs to the first slice that has any of its rows. */
function builtPartitions(reader: Reader, node: LimitNode): string {
  const rows = `(${memorySlice(reader, node.memory)}) AS _0`;
  if (node.partition.length === 0) return `SELECT _0.k FROM ${rows} LIMIT 1`;
  const partitions = `SELECT DISTINCT ${partitionSql(node).join(', ')}, _0.k FROM ${rows}`;
  if (!reader.slice?.after) return partitions;
  const { k, o } = placeSql(reader.slice.after);
  const earlier = `SELECT true FROM ${partitionRows(reader, node, 'new', [`_m.o <= ${o}`])} LIMIT 1`;
  return `SELECT * FROM (${partitions} OFFSET 0) AS _g WHERE _g.k <> ${k} OR (${earlier}) IS NULL`;
}

export function limitSql(reader: Reader, node: LimitNode): string {
  const first = (age: Age, weight: string): string =>
    `SELECT ${rowSql(node.outputs, weight)}
     FROM _g, LATERAL (SELECT * FROM ${partitionRows(reader, node, age)}${cutSql(node.cut, '_0', true)}) AS _0`;
  if (reader.building) return `WITH _g AS (${builtPartitions(reader, node)}) ${first('new', '1')}`;
  return `WITH _g AS (${changedPartitions(reader, node)}) ${unionAll([first('old', '-1'), first('new', '1')])}`;
}
