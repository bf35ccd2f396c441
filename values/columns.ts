// A whole column as one value on its way from PostgreSQL, which is several times quicker to take in than its rows.
import { decoder, familyOf, type SqlType, type Text, type Value } from './value.js';

/**
 * How a column travels:
 * - `number`: a binary array of float8, so that no number is printed;
 * - `text`: a JSON array;
 * - `items`: a JSON array of arrays, each of which arrives flat and without its NULLs;
 * - a type that `isPackable`: the array as PostgreSQL prints it, which keeps each value exact.
 */
export type Form = 'number' | 'text' | 'items' | SqlType;

export type Cell = Value | Value[];

const PACKABLE = ['integer', 'float', 'timestamp', 'timestamptz', 'date', 'uuid'];
/** In a binary array of one dimension: where its length is, and where its elements start. */
const ARRAY_LENGTH = 12;
const ARRAY_HEADER = 20;

export const isPackable = (type: SqlType): boolean => PACKABLE.includes(familyOf(type));

/**
 * An aggregate that gathers a column, and is NULL if there are no rows. It takes only the rows that pass `filter`.
 * With `asText`, a binary form is spelt in hex.
 */
export function packSql(form: Form, column: string, asText = false, filter?: string): string {
  const array = `pg_catalog.array_agg(${column})${filter ? ` FILTER (WHERE ${filter})` : ''}`;
  if (form === 'text' || form === 'items') return `CAST(pg_catalog.to_json(${array}) AS text)`;
  return form === 'number' && asText ? `pg_catalog.encode(pg_catalog.array_send(${array}), 'hex')` : array;
}

/** Packs values that came row by row, as `packSql` would have. */
export function packTexts(form: 'text' | SqlType, texts: readonly Text[]): Text {
  if (texts.length === 0) return null;
  return form === 'text' ? JSON.stringify(texts) : `{${texts.map((text) => text ?? 'NULL').join(',')}}`;
}

/** An array that never meets a NULL holds its numbers unboxed. */
function unpackDense(view: DataView, count: number): number[] {
  const numbers = new Array<number>(count);
  for (let i = 0; i < count; i++) numbers[i] = view.getFloat64(ARRAY_HEADER + 12 * i + 4);
  return numbers;
}

function unpackNumbers(bytes: Buffer): Value[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const count = view.getInt32(ARRAY_LENGTH);
  if (bytes.length === ARRAY_HEADER + 12 * count) return unpackDense(view, count);
  const values: Value[] = [];
  for (let at = ARRAY_HEADER; at < bytes.length;) {
    const isNull = view.getInt32(at) < 0;
    values.push(isNull ? null : view.getFloat64(at + 4));
    at += isNull ? 4 : 12;
  }
  return values;
}

/** No packable value needs quotes in an array, but for a date before Christ. */
function unpackPrinted(array: string, type: SqlType): Value[] {
  const list = array.slice(1, -1);
  const numbers =
    familyOf(type) === 'integer' && !list.includes('N') ? (JSON.parse(`[${list}]`) as number[]) : undefined;
  if (numbers?.every(Number.isSafeInteger)) return numbers;
  const decode = decoder(type);
  return list
    .replaceAll('"', '')
    .split(',')
    .map((text) => (text === 'NULL' ? null : decode(text)));
}

/** Reads what `packSql` gave. Only the form `items` has cells that are arrays. */
export function unpack(form: Form, packed: Buffer | string | null): Cell[] {
  if (packed === null) return [];
  if (form === 'number') return unpackNumbers(typeof packed === 'string' ? Buffer.from(packed, 'hex') : packed);
  if (typeof form === 'object') return unpackPrinted(packed.toString(), form);
  const cells = JSON.parse(packed.toString()) as Cell[];
  if (form === 'text') return cells;
  return cells.map(
    (items) => items && ((items as unknown[]).flat(Infinity) as Value[]).filter((item) => item !== null),
  );
}
