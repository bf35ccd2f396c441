// Takes a batch's inputs from PostgreSQL as whole columns, unless they have too many bytes.
import type { Value } from '../../../../mining/core/aggregate.js';
import { packSql, unpack } from '../../../../values/columns.js';
import { BATCH_BYTES, boundedSql, bytesSql } from '../../../../values/size.js';
import type { Input } from '../core/plan.js';

/** The rows have too many bytes for one batch, and were not read. */
export interface Overflow {
  readonly columns?: undefined;
  readonly bytes: number;
}

/** `rowsSql` has the inputs as `_0`, `_1` and so on. Their text is measured, unless `feedRows` is Infinity. */
export async function gather(
  select: (fields: readonly string[], from: string) => Promise<(Buffer | string | null)[]>,
  inputs: readonly Input[],
  rowsSql: string,
  asText: boolean,
  feedRows: number,
): Promise<{ columns: Value[][]; bytes: number } | Overflow> {
  const packs = (filter?: string): string[] => inputs.map(({ form }, i) => packSql(form, `_${i}`, asText, filter));
  const columnsOf = (packed: readonly (Buffer | string | null)[]): Value[][] =>
    inputs.map(({ form }, i) => unpack(form, packed[i]));
  const sizes = inputs.flatMap(({ form }, i) => (form === 'number' ? [] : [bytesSql(`CAST(_${i} AS text)`, 'text')]));
  let bytes = 0;
  if (feedRows < Infinity && sizes.length > 0) {
    const { fields, from } = boundedSql(rowsSql, feedRows, sizes, packs);
    const [size, whole, ...packed] = await select(fields, from);
    bytes = Number(size?.toString());
    if (whole !== null) return { columns: columnsOf(packed), bytes };
    if (bytes > BATCH_BYTES && feedRows > 1) return { bytes };
  }
  return { columns: columnsOf(await select(packs(), `FROM (${rowsSql}) AS _v`)), bytes };
}
