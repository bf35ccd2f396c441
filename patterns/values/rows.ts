// Many rows on their way to or from PostgreSQL. Where all values are short, each column can come as one text, which is several times quicker to take in.
import { decoder, familyOf, type SqlType, type Text, type Value } from './value.js';

const SHORT = ['integer', 'float', 'timestamp', 'timestamptz', 'date', 'uuid'];

export const isPackable = (type: SqlType): boolean => SHORT.includes(familyOf(type));

/** In place. */
export function decodeRows(rows: Text[][], types: readonly SqlType[]): Value[][] {
  const decoders = types.map(decoder);
  for (const row of rows as Value[][])
    for (let i = 0; i < row.length; i++) if (row[i] !== null) row[i] = decoders[i](row[i] as string);
  return rows;
}

export function packed(sql: string, types: readonly SqlType[]): string {
  const names = types.map((_, i) => `c${i}`);
  return `SELECT ${names.map((name) => `pg_catalog.array_agg(_p.${name})`).join(', ')} FROM (${sql}) AS _p (${names.join(', ')})`;
}

/** No such value needs quotes in an array, but for a date before Christ. */
function column(array: Text, type: SqlType): Value[] {
  const list = array?.slice(1, -1);
  if (list === undefined) return [];
  const numbers =
    familyOf(type) === 'integer' && !list.includes('N') ? (JSON.parse(`[${list}]`) as number[]) : undefined;
  if (numbers?.every(Number.isSafeInteger)) return numbers;
  const decode = decoder(type);
  return list
    .replaceAll('"', '')
    .split(',')
    .map((text) => (text === 'NULL' ? null : decode(text)));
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

export function unpack(arrays: readonly Text[], types: readonly SqlType[]): Value[][] {
  const columns = arrays.map((array, i) => column(array, types[i]));
  return rowsOf(columns[0].length, types.length, (at, i) => columns[i][at]);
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
