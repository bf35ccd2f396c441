// Reads a pattern's input a page at a time. A page is bounded both in rows and in bytes.
import { type Page, pageOf, pageSql } from '../../../../values/rows.js';
import { BATCH_BYTES, boundedSql, bytesSql, canBeLong, textLength } from '../../../../values/size.js';
import { familyOf, type SqlType, type Text } from '../../../../values/value.js';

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

function numbered(sql: string, types: readonly SqlType[]): string {
  return `SELECT * FROM (${sql}) AS _p (${types.map((_, i) => `c${i}`).join(', ')})`;
}

function sizesSql(types: readonly SqlType[], counts: (type: SqlType) => boolean): string[] {
  return types.flatMap((type, i) => (counts(type) ? [bytesSql(`_p.c${i}`, type.name)] : []));
}

/** All the rows in one page that PostgreSQL packs, unless they are too large for that. */
async function packedPage(
  select: Select,
  sql: string,
  types: readonly SqlType[],
  count: number,
): Promise<Page | undefined> {
  // One numeric cannot be long, but a whole column of them can.
  const sizes = sizesSql(types, (type) => canBeLong(type) || familyOf(type) === 'numeric');
  if (sizes.length === 0) {
    const [columns] = await select(`SELECT ${pageSql(types).join(', ')} FROM (${numbered(sql, types)}) AS _p`);
    return { columns, isLast: true };
  }
  const { fields, from } = boundedSql(numbered(sql, types), count, sizes, (filter) => pageSql(types, filter));
  const [[, fits, ...columns]] = await select(`SELECT ${fields.join(', ')} ${from}`);
  return fits === null ? undefined : { columns, isLast: true };
}

/**
 * FETCH counts rows, and cannot stop at a size. So a long row is followed by rows of NULLs in proportion to its
 * length, and no fetch then holds more than PAGE_BYTES beside its last row.
 */
function padded(sql: string, types: readonly SqlType[]): string {
  const fillers = `(${sizesSql(types, canBeLong).join(' + ')}) / ${PAGE_BYTES / PADDED_FETCH}`;
  return `
    SELECT ${types.map((_, i) => `CASE WHEN _p.pad = 0 THEN _p.c${i} END`).join(', ')}
    FROM (SELECT _p.*, pg_catalog.generate_series(0, ${fillers}) AS pad
          FROM (${numbered(sql, types)} OFFSET 0) AS _p) AS _p`;
}

async function* fetchPages(
  select: Select,
  sql: string,
  types: readonly SqlType[],
  perPage: number,
): AsyncGenerator<Page> {
  const [query, perFetch] = types.some(canBeLong) ? [padded(sql, types), PADDED_FETCH] : [sql, PAGE_ROWS];
  const cursor = `argus_input_${++cursors}`;
  let texts: Text[][] = [];
  let [bytes, fetches] = [0, 0];
  for (let isLast = false; !isLast;) {
    const declare = fetches++ === 0 ? `DECLARE ${cursor} NO SCROLL CURSOR FOR ${query}; ` : '';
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
    const page = pageOf(texts, types, isLast);
    [texts, bytes] = [[], 0];
    yield page;
  }
}

/** The last column of `sql` is never NULL. `count` is the most rows that it has, or Infinity. */
export async function* readPages(
  select: Select,
  sql: string,
  types: readonly SqlType[],
  count: number,
): AsyncGenerator<Page> {
  if (count < PACKED_FROM && !types.some(canBeLong)) {
    yield pageOf(await select(sql), types, true);
    return;
  }
  const packed = count >= PACKED_FROM && count <= ONE_PAGE && (await packedPage(select, sql, types, count));
  if (packed) yield packed;
  else yield* fetchPages(select, sql, types, count <= ONE_PAGE ? Infinity : PAGE_ROWS);
}
