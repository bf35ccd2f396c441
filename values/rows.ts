// Rows as the matcher holds them, made from what PostgreSQL sent or from their stored text.
import { packSql, unpack } from './columns.js';
import { decoder, type SqlType, type Text, type Value } from './value.js';

/** Some rows as PostgreSQL sent them. */
export interface Page {
  readonly texts: Text[][];
  /** Whether `texts` is the one row of `packRowsSql`. */
  readonly isPacked: boolean;
  /** The last page may have no rows. */
  readonly isLast: boolean;
}

/** In place. */
function decodeRows(rows: Text[][], types: readonly SqlType[]): Value[][] {
  const decoders = types.map(decoder);
  for (const row of rows as Value[][])
    for (let i = 0; i < row.length; i++) if (row[i] !== null) row[i] = decoders[i](row[i] as string);
  return rows;
}

/** A query for one row, in which each field is a whole column of `sql`. All the types must be packable. */
export function packRowsSql(sql: string, types: readonly SqlType[]): string {
  const columns = types.map((type, i) => packSql(type, `_p.c${i}`));
  return `SELECT ${columns.join(', ')} FROM (${sql}) AS _p (${types.map((_, i) => `c${i}`).join(', ')})`;
}

/** A copy of a parsed array has no holes, as V8 sees it, and so is quicker to read. */
function rowsOf(count: number, width: number, valueAt: (row: number, column: number) => Value): Value[][] {
  const blank = JSON.parse(`[${'0,'.repeat(width - 1)}0]`) as Value[];
  const rows: Value[][] = [];
  for (let at = 0; at < count; at++) {
    const row = blank.slice();
    for (let i = 0; i < width; i++) row[i] = valueAt(at, i);
    rows.push(row);
  }
  return rows;
}

function unpackRows(arrays: readonly Text[], types: readonly SqlType[]): Value[][] {
  const columns = arrays.map((array, i) => unpack(types[i], array) as Value[]);
  return rowsOf(columns[0].length, types.length, (at, i) => columns[i][at]);
}

/** It uses the page up. */
export function decodePage({ texts, isPacked }: Page, types: readonly SqlType[]): Value[][] {
  return isPacked ? unpackRows(texts[0], types) : decodeRows(texts, types);
}

/** Rows are stored as one flat array, which is quicker to write than many short ones. */
export function storedText(rows: readonly (readonly Value[])[]): string {
  const values: Value[] = [];
  for (const row of rows) for (const value of row) values.push(value);
  return JSON.stringify(values);
}

export function storedRows(text: string, count: number): Value[][] {
  const values = JSON.parse(text) as Value[];
  const width = values.length / count;
  return rowsOf(count, width, (at, i) => values[at * width + i]);
}
