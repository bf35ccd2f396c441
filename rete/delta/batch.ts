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
export interface Batch extends Rows {
  readonly count: number;
  /** A whole number that spreads the rows `_0` evenly. */
  readonly spread: string;
  /** The row at each address in turn, with the same element of the integer array `members` as `member`. */
  pick(positions: readonly number[], addresses: readonly number[], members: string): string;
}

/** As `argus_private.span`. */
export interface Span {
  readonly rows: number;
  readonly first_tid: string;
  readonly last_tid: string;
  /** Null if no other rows lie between them. */
  readonly changes: readonly number[] | null;
}

export function integersSql(values: readonly number[], type = 'integer'): string {
  return `CAST('{${values.join(',')}}' AS ${type}[])`;
}

export function queryRows(query: string): Rows {
  return { all: () => query, isWorthCopying: false };
}

export function logBatch(node: SourceNode, { rows, first_tid: first, last_tid: last, changes }: Span): Batch {
  const list = (positions: readonly number[]): string => {
    const values = logValues(node);
    return [...positions.map((at) => values[at]), 'CAST(_l.w AS integer) AS w'].join(', ');
  };
  const among = changes ? ` AND (_l.change IN (SELECT unnest(${integersSql(changes, 'bigint')}))) IS TRUE` : '';
  return {
    count: rows,
    isWorthCopying: false,
    spread: '(hashtid(_0.at) & 2147483647)',
    all: (positions) =>
      `SELECT ${list(positions)}, _l.ctid AS at FROM ${logTable(node.source)} AS _l
        WHERE _l.ctid >= '${first}' AND _l.ctid <= '${last}'${among}`,
    pick(positions, addresses, members) {
      const tids = addresses.map((at) => `"(${Math.floor(at / TID_OFFSETS)},${at % TID_OFFSETS})"`);
      return `SELECT _l.*, _c.member
        FROM (SELECT unnest(CAST('{${tids.join(',')}}' AS tid[])) AS at, unnest(${members}) AS member) AS _c,
          LATERAL (SELECT ${list(positions)} FROM ${logTable(node.source)} AS _l WHERE _l.ctid = _c.at OFFSET 0) AS _l`;
    },
  };
}

export function heldBatch(name: string, columns: readonly Type[], count: number): Batch {
  const arrays = arraysOf(name, columns);
  const select = (positions: readonly number[], read: (array: string) => string, more: string): string => {
    const values = positions.map((at) => `${unpack(`_a.c${at}`, columns[at])} AS c${at}`);
    const unnested = [...positions, columns.length].map((at) => `unnest(${read(heldSql(arrays[at]))}) AS c${at}`);
    return `SELECT ${[...values, `_a.c${columns.length} AS w`, '_a.at', '_a.at AS member'].join(', ')}
      FROM (SELECT ${unnested.join(', ')}, ${more} AS at) AS _a`;
  };
  return {
    count,
    isWorthCopying: true,
    spread: '_0.at',
    all: (positions) => select(positions, (array) => array, `generate_series(1, ${count})`),
    pick: (positions, addresses, members) =>
      `WITH _c AS MATERIALIZED (SELECT ${integersSql(addresses)} AS addresses)
        ${select(positions, (array) => `argus_private.pick(${array}, (TABLE _c))`, `unnest(${members})`)}`,
  };
}
