// Moves whole columns between PostgreSQL and the engine. Numbers are never printed on the way in.
import { once } from 'node:events';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import type { Value } from '../../../../mining/aggregate.js';
import type { Client } from '../../connection/database.js';
import type { Input } from '../plan/plan.js';

/** What comes before the first field of a binary COPY, and before the elements of a one-dimensional array. */
const COPY_HEADER = 21;
const ARRAY_HEADER = 20;
const ARRAY_LENGTH = 12;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const [TAB, NEWLINE, ZERO, BACKSLASH] = Buffer.from('\t\n0\\');
const FIRST_BYTES = 2048;
const SHORT = 40;

/** Gathers a column into one value, which is NULL if there are no rows. */
export function packSql(form: Input['form'], column: string, asText: boolean): string {
  const packed = form === 'number' ? `array_agg(${column})` : `CAST(to_json(array_agg(${column})) AS text)`;
  return asText && form === 'number' ? `encode(array_send(${packed}), 'hex')` : packed;
}

/** An array that never meets a NULL holds its numbers unboxed. */
function unpackNumbers(view: DataView, count: number): number[] {
  const numbers = new Array<number>(count);
  for (let i = 0; i < count; i++) numbers[i] = view.getFloat64(ARRAY_HEADER + 12 * i + 4);
  return numbers;
}

export function unpack(form: Input['form'], packed: Buffer | string | null): Value[] {
  if (packed === null) return [];
  if (form === 'text') return JSON.parse(packed.toString()) as Value[];
  if (form === 'items')
    return (JSON.parse(packed.toString()) as (unknown[] | null)[]).map(
      (items) => items && (items.flat(Infinity) as Value[]).filter((item) => item !== null),
    );
  const bytes = typeof packed === 'string' ? Buffer.from(packed, 'hex') : packed;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const count = view.getInt32(ARRAY_LENGTH);
  if (bytes.length === ARRAY_HEADER + 12 * count) return unpackNumbers(view, count);
  const values: Value[] = [];
  for (let at = ARRAY_HEADER; at < bytes.length;) {
    const isNull = view.getInt32(at) < 0;
    values.push(isNull ? null : view.getFloat64(at + 4));
    at += isNull ? 4 : 12;
  }
  return values;
}

/** The fields of a query's one row, in their binary form. */
export async function readFields(client: Client, query: string): Promise<(Buffer | null)[]> {
  const bytes = Buffer.concat(
    (await client.query(copyTo(`COPY (${query}) TO STDOUT (FORMAT binary)`)).toArray()) as Buffer[],
  );
  let at = COPY_HEADER;
  return Array.from({ length: bytes.readInt16BE(COPY_HEADER - 2) }, () => {
    const [start, length] = [at + 4, bytes.readInt32BE(at)];
    at = start + Math.max(0, length);
    return length < 0 ? null : bytes.subarray(start, at);
  });
}

/** Lines for COPY, written straight into bytes: a string for each cell would be most of a batch's garbage. */
export class Lines {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #at = 0;

  #reserve(more: number): void {
    if (this.#at + more > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * (this.#at + more));
  }

  /** From 0 to 2^31 - 1. */
  addCount(count: number): void {
    this.#reserve(11);
    const bytes = this.#bytes;
    let end = this.#at + 1;
    for (let rest = count; rest >= 10; rest = (rest / 10) | 0) end++;
    for (let at = end - 1, rest = count; at >= this.#at; at--, rest = (rest / 10) | 0) bytes[at] = ZERO + (rest % 10);
    bytes[end] = TAB;
    this.#at = end + 1;
  }

  addText(text: string | null): void {
    this.#reserve(3 * (text?.length ?? 1) + 1);
    if (text === null || !this.#copyPlain(text))
      this.#at += this.#bytes.write(text?.replace(/[\\\n\r\t]/g, (found) => ESCAPES[found]) ?? '\\N', this.#at);
    this.#bytes[this.#at++] = TAB;
  }

  /** A call into Node costs more than copying a short text here. */
  #copyPlain(text: string): boolean {
    if (text.length > SHORT) return false;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < 32 || code > 126 || code === BACKSLASH) return false;
      this.#bytes[this.#at + i] = code;
    }
    this.#at += text.length;
    return true;
  }

  endLine(): void {
    this.#bytes[this.#at - 1] = NEWLINE;
  }

  /** `target` is a table with its list of columns. */
  async copyTo(client: Client, target: string): Promise<void> {
    await once(client.query(copyFrom(`COPY ${target} FROM STDIN`)).end(this.#bytes.subarray(0, this.#at)), 'finish');
  }
}
