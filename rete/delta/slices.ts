// Parts of a table, for a build that goes in pieces. A user's table is cut by its primary key, since the log can
// correct such a range whenever it is read. The build's own tables no longer change, and are cut by their blocks.
import { literal } from '../../common/text.js';
import type { SourceNode } from '../network/node.js';
import { collated, unionAll } from './columns.js';
import { logRows, tableRows } from './source.js';

/** A node that a query goes through row by row. The query's result is the sum of its results on any slices of these. */
export interface Driver {
  readonly id: string;
  /** One of these two is set if it can be cut. */
  readonly source?: SourceNode;
  readonly table?: string;
}

/** The texts of a primary key's values, or of a block's number. */
export type Bound = readonly string[];

/** The rows of one driver that lie after one bound and up to another. The query's other drivers give none. */
export interface Slice {
  readonly driver: string;
  readonly after?: Bound;
  readonly upto?: Bound;
}

/** The log must hold the key, and a user's operators are not on the engine's search path. */
export function hasUsableKey({ key, fields, columns }: SourceNode): boolean {
  return key?.every((at) => fields[at].slot > 0 && columns[at].origin === 'built-in') ?? false;
}

function keySql({ key = [] }: SourceNode): string[] {
  return key.map((at) => `_0.c${at}`);
}

function within(node: SourceNode, rows: string, { after, upto }: Omit<Slice, 'driver'>): string {
  const types = (node.key ?? []).map((at) => node.columns[at]);
  const compare = (operator: string, bound?: Bound): string => {
    const values = bound?.map((text, i) => collated(`CAST(${literal(text)} AS ${types[i].name})`, types[i]));
    return values ? `(${keySql(node).join(', ')}) ${operator} (${values.join(', ')})` : 'true';
  };
  return `SELECT * FROM (${rows}) AS _0 WHERE ${compare('>', after)} AND ${compare('<=', upto)}`;
}

/** As `tableAsOf`, for a range of keys. */
export function sliceAsOf(node: SourceNode, later: string | undefined, slice: Slice): string {
  const parts = [tableRows(node), ...(later ? [logRows(node, later, '-')] : [])];
  return unionAll(parts.map((rows) => within(node, rows, slice)));
}

/** The query for the key that is some rows further on. It gives no row if the table ends first. */
export function nextBoundSql(node: SourceNode, after: Bound | undefined, rows: number): string {
  const key = keySql(node);
  return `SELECT ${key.map((column) => `CAST(${column} AS text)`).join(', ')}
    FROM (SELECT ${key.join(', ')} FROM (${within(node, tableRows(node), { after })}) AS _0
      ORDER BY ${key.join(', ')} OFFSET ${rows - 1} LIMIT 1) AS _0`;
}

export function blocksSql(alias: string, { after, upto }: Partial<Slice> = {}): string {
  const compare = (operator: string, bound?: Bound): string =>
    bound ? `${alias}.ctid ${operator} '(${Number(bound[0]) + 1},0)'` : 'true';
  return `${compare('>=', after)} AND ${compare('<', upto)}`;
}
