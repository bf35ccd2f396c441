// Parts of a table, for a build that goes in pieces.
//
// A user's table may change between two pieces, and its log does not say where a row lay. So it is cut by values, which
// the log can correct: by its primary key, or else by a hash of its rows. The build's own tables no longer change. They
// are cut by their blocks, or along their index where an operator needs each partition's rows together.
import { literal } from '../../common/text.js';
import { equalMeansIdentical, TIMESTAMPTZ } from '../core/types.js';
import type { Memory, SourceNode } from '../network/node.js';
import { collated, imagesOf, unionAll } from './columns.js';
import { memoryRows } from './memory.js';
import type { Bound, Range, Reader } from './reader.js';
import { logRows, tableRows } from './source.js';

/** A memory is cut between two hashes, or with `splitsPartitions` between any two coordinates. */
export interface IndexCut {
  readonly by: 'index';
  readonly table: string;
  readonly splitsPartitions: boolean;
}

export type Cutting =
  | { readonly by: 'key'; readonly source: SourceNode }
  | { readonly by: 'hash'; readonly sources: readonly number[] }
  | { readonly by: 'blocks'; readonly table: string }
  | IndexCut;

/** A node that a query goes through row by row. The query's result is the sum of its results on any slices of these. */
export interface Driver {
  readonly id: string;
  /** Absent if it is taken whole. */
  readonly cut?: Cutting;
}

/** Some rows of one driver. The query's other drivers give none. */
export interface Slice extends Range {
  readonly driver: string;
}

/** How many values of a hash are told apart. */
export const BUCKETS = 1024;

function between({ after, upto }: Range, compare: (operator: '>' | '<=', bound: Bound) => string): string {
  return `${after ? compare('>', after) : 'true'} AND ${upto ? compare('<=', upto) : 'true'}`;
}

export function bucketsSql(hash: string, { after, upto }: Range): string {
  return `(${hash} & ${BUCKETS - 1}) BETWEEN ${Number(after?.[0] ?? -1) + 1} AND ${Number(upto?.[0] ?? BUCKETS)}`;
}

export function blocksSql(alias: string, range: Range = {}): string {
  return between(range, (operator, [block]) => `${alias}.ctid ${operator} '(${block},65535)'`);
}

/** The log must hold the key, and a user's operators are not on the engine's search path. */
function hasUsableKey({ key, fields, columns }: SourceNode): boolean {
  return key?.every((at) => fields[at].slot > 0 && columns[at].origin === 'built-in') ?? false;
}

export function cutOfSource(source: SourceNode): Cutting {
  return hasUsableKey(source) ? { by: 'key', source } : { by: 'hash', sources: [source.source] };
}

function keySql({ key = [] }: SourceNode): string[] {
  return key.map((at) => `_0.c${at}`);
}

function keysSql(node: SourceNode, range: Range): string {
  const types = (node.key ?? []).map((at) => node.columns[at]);
  return between(range, (operator, bound) => {
    const values = bound.map((text, i) => collated(`CAST(${literal(text)} AS ${types[i].name})`, types[i]));
    return `(${keySql(node).join(', ')}) ${operator} (${values.join(', ')})`;
  });
}

/** Every piece computes it for every row. So values that must be printed first count only if there are no others. */
function rowHashSql({ fields, columns }: SourceNode): string {
  const logged = columns.flatMap((_, at) => (fields[at].slot > 0 ? at : []));
  const plain = logged.filter((at) => columns[at].origin === 'built-in' && equalMeansIdentical(columns[at]));
  const images = imagesOf('_0', columns);
  const values = (plain.length > 0 ? plain : logged).map((at) => images[at]);
  return `hash_record_extended(ROW(${['0', ...values].join(', ')}), 0)`;
}

/** As `tableAsOf`, for a range of keys or of hashes. */
export function sliceAsOf(node: SourceNode, later: string | undefined, range: Range): string {
  const test = hasUsableKey(node) ? keysSql(node, range) : bucketsSql(rowHashSql(node), range);
  const parts = [tableRows(node), ...(later ? [logRows(node, later, '-')] : [])];
  return unionAll(parts.map((rows) => `SELECT * FROM (${rows}) AS _0 WHERE ${test}`));
}

/** The query for the key that is some rows further on. It gives no row if the table ends first. */
export function nextKeySql(node: SourceNode, after: Bound | undefined, rows: number): string {
  const key = keySql(node);
  // Some date styles print a time zone's abbreviation, which can be read back as another zone.
  const texts = (node.key ?? []).map((at, i) =>
    node.columns[at].name === TIMESTAMPTZ ? `to_json(${key[i]}) #>> '{}'` : `CAST(${key[i]} AS text)`,
  );
  return `SELECT ${texts.join(', ')}
    FROM (SELECT ${key.join(', ')} FROM (${tableRows(node)}) AS _0 WHERE ${keysSql(node, { after })}
      ORDER BY ${key.join(', ')} OFFSET ${rows - 1} LIMIT 1) AS _0`;
}

/** A place in a memory's index, as two values. */
export function placeSql([k, o]: Bound): { k: string; o: string } {
  return { k: `CAST('${k}' AS bigint)`, o: `CAST('${o}' AS float8)` };
}

/**
 * The rows of a memory that are in the reader's slice. The two hashes at its ends are searched apart, since a scan
 * for a comparison of pairs would go on to the end of the last hash.
 */
export function memorySlice(reader: Reader, memory: Memory): string {
  const { after, upto } = reader.slice ?? {};
  const [low, high] = [after, upto].map((bound) => bound && placeSql(bound));
  const start = low ? [[`_m.k = ${low.k}`, `_m.o > ${low.o}`]] : [];
  const end = high ? [[`_m.k = ${high.k}`, `_m.o <= ${high.o}`]] : [];
  const inside = [...(low ? [`_m.k > ${low.k}`] : []), ...(high ? [`_m.k < ${high.k}`] : [])];
  const parts = low && low.k === high?.k ? [[...start, ...end].flat()] : [...start, inside, ...end];
  return unionAll(parts.map((conditions) => memoryRows(reader, memory, 'new', conditions)));
}

/**
 * The query for the place in a memory's index that is some rows further on, whether any row lies beyond it, and whether
 * that many rows again share it. It gives no row if the memory ends first.
 */
export function nextPlaceSql({ table, splitsPartitions }: IndexCut, after: Bound | undefined, rows: number): string {
  const beyond = ({ k, o }: { k: string; o: string }): string =>
    splitsPartitions ? `(_m.k, _m.o) > (${k}, ${o})` : `_m.k > ${k}`;
  const nth = (condition: string, offset: number): string =>
    `SELECT _m.k, _m.o FROM ${table} AS _m WHERE ${condition} ORDER BY _m.k, _m.o OFFSET ${offset} LIMIT 1`;
  const same = `_m.k = _b.k${splitsPartitions ? ' AND _m.o = _b.o' : ''}`;
  return `SELECT CAST(_b.k AS text), ${splitsPartitions ? 'CAST(_b.o AS text)' : `'Infinity'`},
      EXISTS (${nth(beyond({ k: '_b.k', o: '_b.o' }), 0)}), EXISTS (${nth(same, rows)})
    FROM (${nth(after ? beyond(placeSql(after)) : 'true', rows - 1)}) AS _b`;
}
