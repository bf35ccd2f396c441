// Reads and writes with COPY, which spares the driver its work on each row.
import { once } from 'node:events';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import type { Client } from '../../../database/database.js';
import { allAtOnce } from '../../../database/watched-client.js';

/** What comes before the first field of a binary COPY. */
const COPY_HEADER = 21;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const [TAB, NEWLINE, ZERO, BACKSLASH] = Buffer.from('\t\n0\\');
const FIRST_BYTES = 2048;
const SHORT = 40;

/** The fields of a query's one row, in their binary form. */
export async function readFields(client: Client, query: string): Promise<(Buffer | null)[]> {
  const bytes = Buffer.concat(
    (await client.query(allAtOnce(copyTo(`COPY (${query}) TO STDOUT (FORMAT binary)`))).toArray()) as Buffer[],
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
    const copy = client.query(allAtOnce(copyFrom(`COPY ${target} FROM STDIN`)));
    await once(copy.end(this.#bytes.subarray(0, this.#at)), 'finish');
  }
}
