// Runs a stream's query on the rows of a feed. Each row in turn stands in for the leading table, so the result does not
// depend on where batches are cut; PostgreSQL flattens that into an ordinary plan.
import { sql } from 'kysely';
import { identifier, literal } from '../../../../common/text.js';
import type { Value } from '../../../../mining/core/aggregate.js';
import type { Columns } from '../../../../mining/windows/track.js';
import { BATCH_BYTES, bytesSql } from '../../../../values/size.js';
import { type Client, rowsOf, valueOf } from '../../../database/database.js';
import { queries } from '../../../database/queries.js';
import { Owner } from '../core/owner.js';
import type { Input, StreamPlan } from '../core/plan.js';
import type { LoggedColumn, Stream } from '../core/stream.js';
import { readFields } from './copy.js';
import { gather, type Overflow } from './gather.js';
import { backlogFeed, type RowSource } from './row-source.js';

export interface InputRows {
  readonly rows: number;
  readonly columns: Columns;
  /** The size of its text. */
  readonly bytes: number;
}

/** More than a statement can have when it is read straight from the log. */
const ROWS_PER_CHANGE = 2 ** 20;

/** The places of so many rows. `Array.from` takes ten times as long. */
export function upTo(count: number): number[] {
  const places = new Array<number>(count);
  for (let at = 0; at < count; at++) places[at] = at;
  return places;
}

/** The names that a column may have in the backlog, the present one first. */
function namesOf({ retired }: Stream, name: string): string[] {
  return [
    name,
    ...(retired ?? []).flatMap((column) => (column.name === name && column.was !== undefined ? [column.was] : [])),
  ];
}

function rowSql(stream: Stream, columns: readonly LoggedColumn[], isLog: boolean): string {
  const cellSql = (name: string): string =>
    `coalesce(${namesOf(stream, name)
      .map((each) => `_l.cells -> ${literal(each)}`)
      .join(', ')}) #>> '{}'`;
  const values = columns.map(
    ({ name, type, collation, slot }) =>
      `CAST(${isLog ? `_l.c${slot}` : cellSql(name)} AS ${type})${collation ? ` COLLATE ${collation}` : ''}
         AS ${identifier(name)}`,
  );
  return `(SELECT ${values.join(', ')})`;
}

function listed(rows: readonly unknown[]): Pick<RowSource, 'from' | 'where' | 'order'> {
  return {
    from: `jsonb_to_recordset(${literal(JSON.stringify(rows))}) AS _l (place bigint, n bigint, cells jsonb)`,
    where: 'true',
    order: '_l.place',
  };
}

/**
 * The owner cannot read the log, and so is handed the rows and columns that it could read in the table.
 * Its own code meets no others.
 */
async function handOver(
  client: Client,
  stream: Stream,
  { leading }: StreamPlan,
  feed: RowSource,
): Promise<{ feed: Pick<RowSource, 'from' | 'where' | 'order'>; columns: LoggedColumn[] }> {
  const all = stream.columns ?? [];
  const { filter, alias, readable, cells } = await queries(client)
    .selectFrom(['argus.streams as s', 'pg_class as c'])
    .select((eb) => [
      'c.relname as alias',
      eb.fn<string | null>('argus_private.row_filter', ['c.oid', 's.owner']).as('filter'),
      sql<string>`argus_private.cells_of(${all.map(({ name }) => name)}, ${stream.source})`.as('cells'),
      sql<string[]>`ARRAY${eb
        .selectFrom('pg_attribute')
        .select(sql`attname::text`.as('name'))
        .whereRef('attrelid', '=', 'c.oid')
        .where('attnum', '>', 0)
        .where(sql<boolean>`has_column_privilege(s.owner::oid, c.oid, attnum, 'SELECT')`)}`.as('readable'),
    ])
    .where('s.id', '=', stream.id)
    .where('c.oid', '=', sql<number>`${leading.table}::regclass`)
    .executeTakeFirstOrThrow();
  const found = await rowsOf<{ n: string; vetted: boolean; cells: Record<string, unknown> }>(
    client,
    `SELECT _l.n, ${feed.firstChange !== null ? `false AS vetted, ${cells} AS cells` : '_l.vetted, _l.cells'}
     FROM ${feed.from} WHERE ${feed.where} ORDER BY ${feed.order}`,
  );
  let rows = found.map((row, place) => ({ ...row, place }));
  if (filter !== null) {
    const { from } = listed(rows.filter(({ vetted }) => !vetted));
    const seen = new Set(
      await new Owner(client, stream).select<number>(
        `SELECT to_jsonb(_l.place) FROM ${from}, LATERAL (
          SELECT FROM ${rowSql(stream, all, false)} AS ${identifier(alias)} WHERE ${filter}) AS _q`,
      ),
    );
    rows = rows.filter(({ vetted, place }) => vetted || seen.has(place));
  }
  const columns = all.filter(({ name }) => readable.includes(name));
  return {
    columns,
    feed: listed(
      rows.map(({ place, n, cells: row }) => ({
        place,
        n,
        cells: Object.fromEntries(
          columns.map(({ name }) => [
            name,
            row[namesOf(stream, name).find((each) => Object.hasOwn(row, each)) ?? name],
          ]),
        ),
      })),
    ),
  };
}

/** The size of all that `handOver` would read. */
function handOverBytes(client: Client, { columns }: Stream, feed: RowSource): Promise<number> {
  const values = feed.firstChange === null ? ['cells'] : ['c0', ...(columns ?? []).map(({ slot }) => `c${slot}`)];
  const bytes = values.map((name) => bytesSql(`_l.${name}`)).join(' + ');
  return valueOf(client, `SELECT CAST(coalesce(sum(${bytes}), 0) AS float8) FROM ${feed.from} WHERE ${feed.where}`);
}

/** Gives a column for each input, in the order given, or in any if that is null. One row is never too large. */
async function run(
  client: Client,
  stream: Stream,
  plan: StreamPlan,
  given: RowSource,
  inputs: readonly Input[],
  firstBy: readonly string[] | null,
): Promise<{ columns: Value[][]; bytes: number } | Overflow> {
  const [isMeasured, canBeCut] = [given.rows < Infinity, given.rows > 1];
  const handed = plan.asOwner && isMeasured ? await handOverBytes(client, stream, given) : 0;
  if (handed > BATCH_BYTES && canBeCut) return { bytes: handed };
  const { feed, columns } = plan.asOwner
    ? await handOver(client, stream, plan, given)
    : { feed: given, columns: stream.columns ?? [] };
  const [before, after] = plan.leading.around;
  const row = rowSql(stream, columns, given.firstChange !== null && !plan.asOwner);
  const rowsSql = `
    SELECT ${inputs.map(({ sql }, i) => `${sql} AS _${i}`).join(', ')}
    FROM ${feed.from}, LATERAL (${before}${row}${after}) AS _q
    WHERE ${feed.where} ${firstBy ? `ORDER BY ${[...firstBy, feed.order, ...plan.tieBreak].join(', ')}` : ''}`;
  const select = async (fields: readonly string[], from: string): Promise<(Buffer | string | null)[]> =>
    plan.asOwner
      ? (await new Owner(client, stream).select<string[]>(`SELECT to_jsonb(ARRAY[${fields.join(', ')}]) ${from}`))[0]
      : readFields(client, `SELECT ${fields.join(', ')} ${from}`);
  const found = await gather(select, inputs, rowsSql, plan.asOwner, given.rows);
  return { ...found, bytes: Math.max(handed, found.bytes) };
}

/** The log is nearly always in order as it lies, and it is far cheaper to see that here than to have it sorted. */
export async function readBatch(
  client: Client,
  stream: Stream,
  plan: StreamPlan,
  feed: RowSource,
): Promise<InputRows | Overflow> {
  const sortsHere = feed.firstChange !== null && !plan.asOwner && plan.tieBreak.length === 0;
  const place: Input = {
    form: 'number',
    sql: `CAST(${sortsHere ? `(_l.change - ${feed.firstChange}) * ${ROWS_PER_CHANGE} + _l.n` : 0} AS float8)`,
  };
  const found = await run(client, stream, plan, feed, [place, ...plan.inputs], sortsHere ? null : []);
  if (!found.columns) return found;
  const [places, ...columns] = found.columns as [number[], ...Value[][]];
  const size = { rows: places.length, bytes: found.bytes };
  if (places.every((each, at) => at === 0 || places[at - 1] <= each)) return { ...size, columns };
  const order = upTo(places.length).sort((a, b) => places[a] - places[b]);
  return { ...size, columns: columns.map((column) => order.map((at) => column[at])) };
}

/** Renumbers a backfill by the window's ORDER BY. The new numbers are negative, so none meets an old one. */
export async function sortBackfill(client: Client, stream: Stream, plan: StreamPlan): Promise<void> {
  const { columns } = await run(
    client,
    stream,
    plan,
    backlogFeed(stream.id, 'true', Infinity),
    [{ form: 'number', sql: 'CAST(_l.n AS float8)' }],
    plan.backfillOrder,
  );
  const places = sql<{ n: number }>`(
    SELECT n, min(place) AS place FROM unnest(${columns?.[0]}::bigint[]) WITH ORDINALITY AS u (n, place) GROUP BY n)`;
  await queries(client)
    .updateTable('argus_private.stream_backlog as b')
    .from(places.as('o'))
    .set({ n: sql`o.place - (1::bigint << 62)` })
    .where('b.stream', '=', stream.id)
    .whereRef('b.n', '=', 'o.n')
    .execute();
}
