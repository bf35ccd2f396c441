// Reads a feature's values for some rows, from an array in PostgreSQL's binary form.

/** NULL is NaN. PostgreSQL's own NaN is its greatest number, and so becomes Infinity. */
export type Numbers = Float64Array;

/**
 * Row `i` is `bytes[starts[i]]` up to `ends[i]`, with a zero byte at both ends and ASCII in lower case. NULL is empty.
 */
export interface Texts {
  readonly bytes: Buffer;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** A text that is too long to send comes as this one character. */
export const OVERLONG = 2;

export function isOverlong({ bytes, starts, ends }: Texts, row: number): boolean {
  return ends[row] - starts[row] === 3 && bytes[starts[row] + 1] === OVERLONG;
}

const TYPE_AT = 8;
const LENGTH_AT = 12;
const FIRST_AT = 20;
const NUMERIC_BASE = 10_000;
const NUMERIC_NEGATIVE = 0x4000;
const NUMERIC_MINUS_INFINITY = 0xf000;
/** Five digits of base 10,000 are more than a float holds. */
const NUMERIC_DIGITS = 5;
const IPV4_BYTES = 4;
export const TID_OFFSETS = 2 ** 16;

/** Close to its value, and with its exact sign. */
function numericAt(view: DataView, at: number): number {
  const count = view.getInt16(at);
  const weight = view.getInt16(at + 2);
  const sign = view.getUint16(at + 4);
  if (sign > NUMERIC_NEGATIVE) return sign === NUMERIC_MINUS_INFINITY ? -Infinity : Infinity;
  if (count === 0) return 0;
  const used = count < 0 ? NUMERIC_DIGITS : Math.min(count, NUMERIC_DIGITS);
  let size = 0;
  for (let digit = 0; digit < used; digit++) size = size * NUMERIC_BASE + view.getInt16(at + 8 + 2 * digit);
  const exponent = weight + 1 - used;
  if (exponent !== 0) size = exponent === -1 ? size / NUMERIC_BASE : size * NUMERIC_BASE ** exponent;
  return sign === NUMERIC_NEGATIVE ? -(size || Number.MIN_VALUE) : size || Number.MIN_VALUE;
}

/** A number that never falls as an `inet` address rises. IPv6 comes after IPv4. */
export function addressAt(view: DataView, at: number): number {
  const length = view.getUint8(at + 3);
  let address = length === IPV4_BYTES ? 0 : 1;
  for (let byte = 0; byte < length; byte++) address = address * 256 + view.getUint8(at + 4 + byte);
  return address;
}

function floatAt(view: DataView, at: number): number {
  const value = view.getFloat64(at);
  return Number.isNaN(value) ? Infinity : value;
}

/** By the OID of the type: bigint, smallint, integer, tid, double precision, inet and numeric. */
const READERS: Readonly<Record<number, (view: DataView, at: number) => number>> = {
  20: (view, at) => view.getInt32(at) * 2 ** 32 + view.getUint32(at + 4),
  21: (view, at) => view.getInt16(at),
  23: (view, at) => view.getInt32(at),
  27: (view, at) => view.getUint32(at) * TID_OFFSETS + view.getUint16(at + 4),
  701: floatAt,
  869: addressAt,
  1700: numericAt,
};

export function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function readNumbers(hex: string): Numbers {
  const view = viewOf(Buffer.from(hex, 'hex'));
  const read = READERS[view.getInt32(TYPE_AT)];
  const numbers = new Float64Array(view.getInt32(LENGTH_AT));
  for (let row = 0, at = FIRST_AT; row < numbers.length; row++) {
    const length = view.getInt32(at);
    numbers[row] = length < 0 ? NaN : read(view, at + 4);
    at += 4 + Math.max(0, length);
  }
  return numbers;
}

export function foldAscii(bytes: Buffer): Buffer {
  const view = viewOf(bytes);
  let at = 0;
  // Four bytes at a time: the sums set a byte's top bit if it is at least "A", and if it is past "Z".
  for (; at + 4 <= bytes.length; at += 4) {
    const four = view.getInt32(at, true);
    const ascii = four & 0x7f7f7f7f;
    view.setInt32(at, four | (((ascii + 0x3f3f3f3f) & ~(ascii + 0x25252525) & ~four & 0x80808080) >>> 2), true);
  }
  for (; at < bytes.length; at++) if (bytes[at] >= 65 && bytes[at] <= 90) bytes[at] += 32;
  return bytes;
}

export function readTexts(hex: string): Texts {
  const bytes = Buffer.allocUnsafe(hex.length / 2 + 1);
  bytes[bytes.write(hex, 'hex')] = 0;
  const view = viewOf(bytes);
  const count = view.getInt32(LENGTH_AT);
  const [starts, ends] = [new Int32Array(count), new Int32Array(count)];
  for (let row = 0, at = FIRST_AT; row < count; row++) {
    const length = view.getInt32(at);
    // The bytes of the lengths become the zeros around the texts.
    view.setInt32(at, 0);
    starts[row] = at + 3;
    ends[row] = length < 0 ? at + 3 : at + 5 + length;
    at += 4 + Math.max(0, length);
  }
  return { bytes: foldAscii(bytes), starts, ends };
}
