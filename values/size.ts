// The sizes of values, by which batches are bounded. Node holds no string of over 512 MiB, and PostgreSQL no jsonb of
// over 256 MiB.
import { familyOf, type SqlType } from './value.js';

/** A batch of this size still fits in one string when JSON has escaped every byte of it. */
export const BATCH_BYTES = 64 * 2 ** 20;

/** The most that PostgreSQL gathers before it can tell that a batch is too large. */
const GATHERED_BYTES = 4 * BATCH_BYTES;

/** Whether a value of this type can take megabytes. */
export function canBeLong(type: SqlType): boolean {
  return ['text', 'other'].includes(familyOf(type)) && !type.isEnum;
}

/** SQL for about how many bytes a value of any type has once it is read. Only a compressed one is unpacked for it. */
export function bytesSql(value: string, typeName = ''): string {
  const bytes = ['text', 'character varying'].includes(typeName)
    ? `pg_catalog.octet_length(${value})`
    : `CASE WHEN pg_catalog.pg_column_compression(${value}) IS NULL THEN pg_catalog.pg_column_size(${value})
       ELSE pg_catalog.octet_length(pg_catalog.concat(${value})) END`;
  return `CAST(COALESCE(${bytes}, 0) AS bigint)`;
}

/**
 * A query that gathers columns and measures them in one pass. Its one row has their size as text, then a field that is
 * NULL if they were too large, and then the columns. `packs` gives their aggregates, for the rows that pass a filter.
 * That leaves out a row which is far longer than its share, so even a batch that is given up takes bounded memory.
 */
export function boundedSql(
  rowsSql: string,
  mostRows: number,
  sizes: readonly string[],
  packs: (filter: string) => string[],
): { fields: string[]; from: string } {
  const total = 'COALESCE(pg_catalog.sum(_bytes), 0)';
  const isShort = `_bytes <= ${Math.ceil(GATHERED_BYTES / mostRows)}`;
  const fits = `COALESCE(pg_catalog.bool_and(${isShort}), true) AND ${total} <= ${BATCH_BYTES}`;
  return {
    fields: [
      `CAST(${total} AS text)`,
      ...["''", ...packs(isShort)].map((field) => `CASE WHEN ${fits} THEN ${field} END`),
    ],
    from: `FROM (SELECT *, ${sizes.join(' + ')} AS _bytes FROM (${rowsSql} OFFSET 0) AS _p) AS _p`,
  };
}

/** The length of the strings among some values. All else is short. */
export function textLength(values: readonly unknown[]): number {
  let length = 0;
  for (const value of values) if (typeof value === 'string') length += value.length;
  return length;
}

/** Cuts items into runs of at most `limit` in size. An item that is larger has a run to itself. */
export function cutBySize<T>(items: readonly T[], sizeOf: (item: T) => number, limit: number): (readonly T[])[] {
  const runs: (readonly T[])[] = [];
  let [from, total] = [0, 0];
  for (let at = 0; at < items.length; at++) {
    const size = sizeOf(items[at]);
    if (total + size > limit && at > from) {
      runs.push(items.slice(from, at));
      [from, total] = [at, 0];
    }
    total += size;
  }
  if (from < items.length) runs.push(from === 0 ? items : items.slice(from));
  return runs;
}
