// A node's rows as the predicate index sees them: a set that statements can read whole, or by address.
import type { Type } from '../core/types.js';
import { TID_OFFSETS } from '../index/cells.js';
import type { SourceNode } from '../network/node.js';
import { unpack } from './columns.js';
import { arraysOf, heldSql } from './held.js';
import { logTable, logValues } from './source.js';

export interface Rows {
  /** A query for these columns and `w`. */
  all(positions: readonly number[]): string;
  /** Whether reading them again costs more than reading a copy. */
  readonly isWorthCopying: boolean;
}

/** Its rows also have an address, `at`. */
export interface Scan extends Rows {
  readonly count: number;
  /** A whole number that spreads the rows `_0` evenly. */
  readonly spread: string;
  /** Equal only for the same rows at the same addresses. Absent for rows that no other transaction can see. */
  readonly name?: { readonly node: string; readonly batch: string };
}

export interface Batch extends Scan {
  /** The row at each address in turn, with the same element of the array `notes` as `note`. */
  pick(positions: readonly number[], addresses: readonly number[], notes: string): string;
}

/** As `argus_private.span`. */
export interface Span {
  readonly rows: number;
  readonly first_tid: string;
  readonly last_tid: string;
  /** Null if no other rows lie between them. */
  readonly changes: readonly number[] | null;
  /** The steps and the log's file, which between them fix the rows' addresses. */
  readonly place: string;
}

export function integersSql(values: readonly number[], type = 'integer'): string {
  return `CAST('{${values.join(',')}}' AS ${type}[])`;
}

export function queryRows(query: string): Rows {
  return { all: () => query, isWorthCopying: false };
}

function logList(node: SourceNode, positions: readonly number[]): string {
  const values = logValues(node);
  return [...positions.map((at) => values[at]), 'CAST(_l.w AS integer) AS w'].join(', ');
}

function logScan(node: SourceNode, count: number, batch: string, condition: string, start = ''): Scan {
  return {
    count,
    name: { node: node.id, batch },
    isWorthCopying: false,
    spread: '(hashtid(_0.at) & 2147483647)',
    all: (positions) =>
      `${start} SELECT ${logList(node, positions)}, _l.ctid AS at FROM ${logTable(node.source)} AS _l
       WHERE ${condition}`,
  };
}

/** A source's changes between two steps. The query finds them itself, so their addresses are of no use after it. */
export function stepsScan(node: SourceNode, after: number, upto: number, count: number): Scan {
  const span = `WITH _s AS MATERIALIZED (SELECT * FROM argus_private.span_of(${node.source}, ${after}, ${upto}))`;
  const condition = `_l.ctid >= (SELECT first_tid FROM _s) AND _l.ctid <= (SELECT last_tid FROM _s)
    AND _l.change = ANY (CAST((SELECT changes FROM _s) AS bigint[]))`;
  return logScan(node, count, `${after} ${upto}`, condition, span);
}

export function logBatch(node: SourceNode, { rows, first_tid: first, last_tid: last, changes, place }: Span): Batch {
  const among = changes ? ` AND (_l.change IN (SELECT unnest(${integersSql(changes, 'bigint')}))) IS TRUE` : '';
  return {
    ...logScan(node, rows, place, `_l.ctid >= '${first}' AND _l.ctid <= '${last}'${among}`),
    pick(positions, addresses, notes) {
      const tids = addresses.map((at) => `"(${Math.floor(at / TID_OFFSETS)},${at % TID_OFFSETS})"`);
      return `SELECT _l.*, _c.note
        FROM (SELECT unnest(CAST('{${tids.join(',')}}' AS tid[])) AS at, unnest(${notes}) AS note) AS _c,
          LATERAL (SELECT ${logList(node, positions)} FROM ${logTable(node.source)} AS _l
            WHERE _l.ctid = _c.at OFFSET 0) AS _l`;
    },
  };
}

export function heldBatch(name: string, columns: readonly Type[], count: number): Batch {
  const arrays = arraysOf(name, columns);
  const select = (positions: readonly number[], read: (array: string) => string, more: string): string => {
    const values = positions.map((at) => `${unpack(`_a.c${at}`, columns[at])} AS c${at}`);
    const unnested = [...positions, columns.length].map((at) => `unnest(${read(heldSql(arrays[at]))}) AS c${at}`);
    return `SELECT ${[...values, `_a.c${columns.length} AS w`, '_a.at', '_a.at AS note'].join(', ')}
      FROM (SELECT ${unnested.join(', ')}, ${more} AS at) AS _a`;
  };
  return {
    count,
    isWorthCopying: true,
    spread: '_0.at',
    all: (positions) => select(positions, (array) => array, `generate_series(1, ${count})`),
    pick: (positions, addresses, notes) =>
      `WITH _c AS MATERIALIZED (SELECT ${integersSql(addresses)} AS addresses)
        ${select(positions, (array) => `argus_private.pick(${array}, (TABLE _c))`, `unnest(${notes})`)}`,
  };
}
