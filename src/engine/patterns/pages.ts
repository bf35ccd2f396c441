// Reads a pattern's input a page at a time. A page is bounded both in rows and in bytes.
import { isPackable } from '../../../values/columns.js';
import { type Page, packRowsSql } from '../../../values/rows.js';
import { BATCH_BYTES, bytesSql, canBeLong, textLength } from '../../../values/size.js';
import type { SqlType, Text } from '../../../values/value.js';

/** Runs some statements, and gives the rows of the last. */
type Select = (sql: string) => Promise<Text[][]>;

const PAGE_ROWS = 100_000;
/** So many rows are taken in at once, if they are short. */
export const ONE_PAGE = 2 * PAGE_ROWS;
const PACKED_FROM = 500;
/** A page ends with the fetch that takes it past this size. */
const PAGE_BYTES = BATCH_BYTES / 2;
const PADDED_FETCH = 4096;

let cursors = 0;

/**
 * FETCH counts rows, and cannot stop at a size. So a long row is followed by rows of NULLs in proportion to its
 * length, and no fetch then holds more than PAGE_BYTES beside its last row.
 */
function padded(sql: string, types: readonly SqlType[]): string {
  const names = types.map((_, i) => `c${i}`);
  const bytes = types.flatMap((type, i) => (canBeLong(type) ? [bytesSql(`_p.c${i}`, type.name)] : [])).join(' + ');
  return `
    SELECT ${names.map((name) => `CASE WHEN _p.pad = 0 THEN _p.${name} END`).join(', ')}
    FROM (SELECT _p.*, pg_catalog.generate_series(0, (${bytes}) / ${PAGE_BYTES / PADDED_FETCH}) AS pad
          FROM (SELECT * FROM (${sql}) AS _p OFFSET 0) AS _p (${names.join(', ')})) AS _p`;
}

async function* fetchPages(select: Select, sql: string, perFetch: number, perPage: number): AsyncGenerator<Page> {
  const cursor = `argus_input_${++cursors}`;
  let texts: Text[][] = [];
  let [bytes, fetches] = [0, 0];
  for (let isLast = false; !isLast;) {
    const declare = fetches++ === 0 ? `DECLARE ${cursor} NO SCROLL CURSOR FOR ${sql}; ` : '';
    const fetched = await select(`${declare}FETCH ${perFetch} FROM ${cursor}`);
    isLast = fetched.length < perFetch;
    for (const row of fetched) {
      if (row[row.length - 1] === null) continue;
      texts.push(row);
      bytes += textLength(row);
    }
    if (!isLast && texts.length < perPage && bytes < PAGE_BYTES) continue;
    // A small cursor is left to end with the transaction, which saves a round trip.
    if (isLast && fetches > 1) await select(`CLOSE ${cursor}`);
    yield { texts, isPacked: false, isLast };
    [texts, bytes] = [[], 0];
  }
}

/**
 * The last column of `sql` is never NULL. `count` is the most rows that it has.
 * With `areTexts`, its columns are the texts of values of these types.
 */
export async function* readPages(
  select: Select,
  sql: string,
  types: readonly SqlType[],
  count: number,
  areTexts: boolean,
): AsyncGenerator<Page> {
  if (types.some(canBeLong)) {
    yield* fetchPages(select, padded(sql, types), PADDED_FETCH, count <= ONE_PAGE ? Infinity : PAGE_ROWS);
  } else if (count > ONE_PAGE) {
    yield* fetchPages(select, sql, PAGE_ROWS, PAGE_ROWS);
  } else {
    const isPacked = count >= PACKED_FROM && !areTexts && types.every(isPackable);
    yield { texts: await select(isPacked ? packRowsSql(sql, types) : sql), isPacked, isLast: true };
  }
}
