// Delta: the input's changes that have yet to expire, less the stored rows whose time has come.
// State: those changes, with their weights, packed into arrays by the second in which they expire.
//
// No stored row is ever searched for. A removal is stored like any other change, and cancels its row when both expire.
// A second is rewritten without such pairs once they make up most of it.
import type { ExpiryNode } from '../network/node.js';
import { consolidate, named, pack, storedType, unionAll, unpack } from './columns.js';
import type { Reader } from './reader.js';

/** Keeps a build's arrays small, however many rows expire in one second. */
const ROWS_PER_PACK = 65_536;

const secondOf = (instant: string): string => `floor(date_part('epoch', ${instant}))`;

export function createExpiry(table: string, { columns }: ExpiryNode): string {
  const arrays = [...columns.map((type, i) => [`c${i}`, storedType(type)]), ['w', 'integer']];
  return `CREATE UNLOGGED TABLE ${table} (second float8, first timestamptz, last timestamptz, size bigint, net bigint,
      ${arrays.map(([name, type]) => `${name} ${type}[]`).join(', ')});
    ALTER TABLE ${table} ${arrays.map(([name]) => `ALTER ${name} SET STORAGE EXTERNAL`).join(', ')}`;
}

export function indexExpiry(table: string): string {
  return `CREATE INDEX ON ${table} (second)`;
}

function insertPacked(reader: Reader, node: ExpiryNode, rows: string): string {
  const at = `_0.c${node.at}`;
  const arrays = [...node.columns.map((type, i) => pack(`_0.c${i}`, type)), 'CAST(_0.w AS integer)'];
  const numbered = reader.building ? `SELECT *, row_number() OVER () AS n FROM (${rows}) AS _0` : rows;
  return `INSERT INTO ${reader.table(node.id)}
    SELECT ${secondOf(at)}, min(${at}), max(${at}), count(*), sum(_0.w),
      ${arrays.map((value) => `array_agg(${value})`).join(', ')}
    FROM (${numbered}) AS _0 GROUP BY 1${reader.building ? `, _0.n / ${ROWS_PER_PACK}` : ''}`;
}

/** The rows in some packs, which `from` calls `_e`. */
function unpacked({ columns }: ExpiryNode, from: string): string {
  const arrays = [...columns.map((_, i) => `unnest(_e.c${i}) AS c${i}`), 'unnest(_e.w) AS w'];
  const values = named(columns.map((type, i) => unpack(`_a.c${i}`, type)));
  return `SELECT ${values.join(', ')}, _a.w FROM (SELECT ${arrays.join(', ')} FROM ${from}) AS _a`;
}

function liveChanges(reader: Reader, node: ExpiryNode): string {
  const list = [...node.columns.map((_, i) => `_0.c${i}`), '_0.w'].join(', ');
  return `SELECT ${list} FROM (${reader.rows(node.inputs[0])}) AS _0 WHERE _0.c${node.at} > ${reader.clock.new}`;
}

/** Earlier seconds are empty, since every step deletes the packs that it has passed. */
function passedSeconds({ clock }: Reader): string {
  return `_e.second >= ${secondOf(clock.old)} AND _e.second <= ${secondOf(clock.new)}`;
}

export function expirySql(reader: Reader, node: ExpiryNode): string {
  const [table, at, { clock }] = [`${reader.table(node.id)} AS _e`, `_0.c${node.at}`, reader];
  if (reader.building) return unpacked(node, table);
  const due = unpacked(node, `${table} WHERE ${passedSeconds(reader)} AND _e.first <= ${clock.new}`);
  const list = [...node.columns.map((_, i) => `_0.c${i}`), '-_0.w'].join(', ');
  return unionAll([
    liveChanges(reader, node),
    `SELECT ${list} FROM (${due}) AS _0 WHERE ${clock.new} > ${clock.old} AND ${at} > ${clock.old}
       AND ${at} <= ${clock.new}`,
  ]);
}

export function storeChanges(reader: Reader, node: ExpiryNode): string {
  return insertPacked(reader, node, liveChanges(reader, node));
}

/** Rewrites those of the seconds that this step removed rows from, in which two thirds of the rows cancel. */
export function compactExpiry(reader: Reader, node: ExpiryNode): string {
  const table = reader.table(node.id);
  const touched = `SELECT DISTINCT ${secondOf(`_0.c${node.at}`)} FROM (${liveChanges(reader, node)}) AS _0
    WHERE _0.w < 0`;
  return `WITH _taken AS (
      DELETE FROM ${table} WHERE second = ANY (ARRAY(
        SELECT second FROM ${table} WHERE second = ANY (ARRAY(${touched})) GROUP BY 1 HAVING 3 * sum(net) < sum(size)))
      RETURNING *)
    ${insertPacked(reader, node, consolidate(unpacked(node, '_taken AS _e'), node.columns))}`;
}

export function forgetExpired(reader: Reader, node: ExpiryNode): string {
  return `DELETE FROM ${reader.table(node.id)} AS _e WHERE ${passedSeconds(reader)} AND _e.last <= ${reader.clock.new}`;
}
