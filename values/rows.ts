// Rows as the matcher holds them, made from what PostgreSQL sent or from their stored text.
import { isPackable, packSql, packTexts, unpack } from './columns.js';
import { decoder, familyOf, type SqlType, type Text, type Value } from './value.js';

/** Some rows, as one text for each column. In that form they pass quickly between threads too. */
export interface Page {
  readonly columns: readonly Text[];
  /** The last page may have no rows. */
  readonly isLast: boolean;
}

const formOf = (type: SqlType): 'text' | SqlType => (isPackable(type) ? type : 'text');

/** The aggregates that make a page's columns out of `c0`, `c1` and so on. */
export function pageSql(types: readonly SqlType[], filter?: string): string[] {
  return types.map((type, i) => {
    // `concat` prints a value as the protocol would, and calls no cast of the user's.
    const printed = `CASE WHEN pg_catalog.num_nulls(c${i}) = 0 THEN pg_catalog.concat(c${i}) END`;
    const isAsItIs = isPackable(type) || (familyOf(type) === 'text' && !type.isEnum);
    return packSql(formOf(type), isAsItIs ? `c${i}` : printed, false, filter);
  });
}

export function pageOf(rows: readonly (readonly Text[])[], types: readonly SqlType[], isLast: boolean): Page {
  const columnAt = (i: number): Text[] => rows.map((row) => row[i]);
  return { columns: types.map((type, i) => packTexts(formOf(type), columnAt(i))), isLast };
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

function decodeColumn(packed: Text, type: SqlType): Value[] {
  const values = unpack(formOf(type), packed) as Value[];
  if (isPackable(type)) return values;
  const decode = decoder(type);
  return values.map((text) => (text === null ? null : decode(text as string)));
}

export function decodePage({ columns }: Page, types: readonly SqlType[]): Value[][] {
  const values = types.map((type, i) => decodeColumn(columns[i] ?? null, type));
  return rowsOf(values[0].length, types.length, (at, i) => values[i][at]);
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
