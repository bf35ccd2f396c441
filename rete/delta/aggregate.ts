// Delta: for each group that changed, its new row less its old one. State: a row of accumulators for each group.
// Unlike other operators, this one reads and writes its state in the statement that gives its delta.
import type { AggregateNode, Memory } from '../network/node.js';
import { type Accumulator, Accumulators } from './accumulators.js';
import { clause, image, named, pack, sameSql, spell, storedType, unpack } from './columns.js';
import { memoryRows } from './memory.js';
import type { Reader } from './reader.js';

function accumulatorsOf(reader: Reader, node: AggregateNode): Accumulators {
  const same = node.keys.map((at, i) => sameSql(`_0.c${at}`, `_d.c${at}`, node.columns[i])).join(' AND ') || 'true';
  return new Accumulators(
    node,
    (memory: Memory) => `(${memoryRows(reader, memory, 'new', ['_m.k = _d.k'])}) AS _0 WHERE ${same}`,
  );
}

export function createAggregate(reader: Reader, node: AggregateNode): string {
  const keys = node.keys.map((_, i) => `g${i} ${storedType(node.columns[i])}`);
  const accumulators = accumulatorsOf(reader, node).all.map(({ name, type }) => `${name} ${storedType(type)}`);
  const columns = ['k bigint', ...keys, ...accumulators];
  return `CREATE UNLOGGED TABLE ${reader.table(node.id)} (${columns.join(', ')}) WITH (fillfactor = 85)`;
}

export function indexAggregate(table: string): string {
  return `CREATE INDEX ON ${table} (k)`;
}

function resultsSql(
  node: AggregateNode,
  { finals }: Accumulators,
  read: (accumulator: Accumulator) => string,
): string[] {
  return [...node.keys.map((_, i) => unpack(`_g.g${i}`, node.columns[i])), ...finals.map((final) => final(read))];
}

export function aggregateRows(reader: Reader, node: AggregateNode): string {
  const results = resultsSql(node, accumulatorsOf(reader, node), ({ name, type }) => unpack(`_g.${name}`, type));
  return `SELECT ${[...named(results), '1 AS w'].join(', ')} FROM ${reader.table(node.id)} AS _g`;
}

/** Each changed group, with its stored row if it has one, and the accumulators' old and new values. */
function changedGroups(reader: Reader, node: AggregateNode, accumulators: Accumulators): string {
  const { all, changes, recomputed, groupRows } = accumulators;
  const by = [...new Set(node.keys)].map((at) => `_0.c${at}`);
  const sums = [
    ...by,
    `${spell(node.hash)} AS k`,
    ...[...changes].map(([aggregate, name]) => `${aggregate} AS ${name}`),
  ];
  const same = node.keys.map(
    (at, i) => ` AND ${sameSql(unpack(`_s.g${i}`, node.columns[i]), `_d.c${at}`, node.columns[i])}`,
  );
  const keys = node.keys.map((at, i) => `coalesce(_s.g${i}, ${pack(`_d.c${at}`, node.columns[i])}) AS g${i}`);
  const values = all.flatMap(({ name, type, next }) => [`_s.${name} AS old_${name}`, `${pack(next, type)} AS ${name}`]);
  const memory = node.results.find((result) => result.kind === 'other')?.memory;
  // Rows are mostly stored in the order of arrival, which is what an unordered string_agg is expected to show.
  const again = memory
    ? `, LATERAL (SELECT ${named(recomputed).join(', ')}
        FROM (SELECT * FROM ${groupRows(memory)} ORDER BY _0.tid) AS _0) AS _r`
    : '';
  const stored = reader.building ? 'false' : `_s.k = _d.k${same.join('')}`;
  const grouping = `${clause('GROUP BY', by)}${node.total || by.length > 0 ? '' : ' HAVING count(*) > 0'}`;
  return `SELECT ${['_s.tid', '_d.k', ...keys, ...values].join(', ')}
    FROM (SELECT ${sums.join(', ')} FROM (${reader.rows(node.inputs[0])}) AS _0${grouping}) AS _d
      LEFT JOIN LATERAL (
        SELECT _s.ctid AS tid, _s.* FROM ${reader.table(node.id)} AS _s WHERE ${stored} LIMIT 1) AS _s ON true${again}`;
}

function insertGroups(reader: Reader, node: AggregateNode, { all, rows }: Accumulators, groups: string): string {
  const columns = ['k', ...node.keys.map((_, i) => `g${i}`), ...all.map(({ name }) => name)];
  return `INSERT INTO ${reader.table(node.id)} SELECT ${columns.map((name) => `_g.${name}`).join(', ')}
    FROM ${groups} WHERE _g.tid IS NULL${node.total ? '' : ` AND _g.${rows.name} > 0`}`;
}

export function fillAggregate(reader: Reader, node: AggregateNode): string {
  const accumulators = accumulatorsOf(reader, node);
  return insertGroups(reader, node, accumulators, `(${changedGroups(reader, node, accumulators)}) AS _g`);
}

/** The writes must stand at the top of the statement, so they come apart from the rows, which are consolidated. */
export function aggregateStep(reader: Reader, node: AggregateNode): { writes: string; rows: string } {
  const accumulators = accumulatorsOf(reader, node);
  const table = reader.table(node.id);
  const lives = node.total ? 'true' : `_g.${accumulators.rows.name} > 0`;
  const [before, after] = ['old_', ''].map((prefix) =>
    resultsSql(node, accumulators, ({ name, type }) => unpack(`_g.${prefix}${name}`, type)),
  );
  const differs = node.results
    .map((_, i) => node.keys.length + i)
    .map((at) => {
      const [a, b] = [before, after].map((results) => image(pack(results[at], node.columns[at]), node.columns[at]));
      return `${a} IS DISTINCT FROM ${b}`;
    });
  const changed = `CASE WHEN _g.tid IS NULL OR NOT ${lives} THEN true ELSE ${differs.join(' OR ') || 'false'} END`;
  return {
    writes: `WITH _g AS MATERIALIZED (${changedGroups(reader, node, accumulators)}),
      _added AS (${insertGroups(reader, node, accumulators, '_g')}),
      _kept AS (UPDATE ${table} AS _s SET ${accumulators.all.map(({ name }) => `${name} = _g.${name}`).join(', ')}
        FROM _g WHERE _s.ctid = _g.tid AND _g.tid IS NOT NULL AND ${lives}),
      _emptied AS (DELETE FROM ${table}
        WHERE ctid = ANY (ARRAY(SELECT _g.tid FROM _g WHERE _g.tid IS NOT NULL AND NOT ${lives})))`,
    rows: `SELECT ${[...named(before), '-1 AS w'].join(', ')} FROM _g WHERE _g.tid IS NOT NULL AND ${changed}
      UNION ALL SELECT ${[...after, '1'].join(', ')} FROM _g WHERE ${lives} AND ${changed}`,
  };
}
