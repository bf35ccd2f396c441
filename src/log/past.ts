// Reading tables as they were at a step: as they are now, less the changes that their logs hold from after it.
import { sql } from 'kysely';
import { stopClock } from '../../rete/analysis/clock.js';
import { deparse, parseSelect } from '../../rete/analysis/syntax.js';
import { type Client, type Context, contextSettings, setLocal, timestampSql } from '../database/database.js';
import { lockTables } from '../database/locks.js';
import { anyOf, queries } from '../database/queries.js';

/** The state of some tables to read. */
export interface Past {
  readonly step: number;
  /** Only the rows that were there at the step and still are count. No worker can go on from that. */
  readonly survivorsOnly?: boolean;
}

interface Span {
  readonly rows: number;
  readonly first_tid: string;
  readonly last_tid: string;
  readonly alone: boolean;
}

/** Tables are locked before the snapshot is taken, since TRUNCATE and a rewrite ignore snapshots. */
export function beginReading(
  tables: readonly string[],
  context: Context,
  timeLimit: number,
  settings: readonly string[] = [],
): string {
  const all = [...contextSettings(context), ...settings, `statement_timeout = ${timeLimit}`, 'row_security = off'];
  return `BEGIN ISOLATION LEVEL REPEATABLE READ; ${setLocal(all)} ${lockTables(tables)}`;
}

/**
 * For each source that has changes after the step, and up to another if that is given, the condition that picks them
 * out of its log in this snapshot.
 */
export async function laterChanges(
  client: Client,
  sources: readonly number[],
  step: number,
  upto?: number,
): Promise<Map<number, string>> {
  const spans = await queries(client)
    .selectFrom([
      sql<{ source: number }>`unnest(CAST(${sources} AS integer[]))`.as('source'),
      sql<Span>`argus_private.span_of(source, ${step}, ${upto ?? null})`.as('s'),
    ])
    .select(['source.source', 's.first_tid', 's.last_tid', 's.alone'])
    .where('s.rows', '>', 0)
    .execute();
  return new Map(
    spans.map(({ source, first_tid: first, last_tid: last, alone }) => {
      const changes = `SELECT unnest(_s.changes)
        FROM argus_private.span_of(${source}, ${step}, ${upto ?? 'NULL'}) AS _s`;
      const among = alone ? '' : ` AND (_l.change IN (${changes})) IS TRUE`;
      return [source, `_l.ctid >= '${first}' AND _l.ctid <= '${last}'${among}`];
    }),
  );
}

/** As `laterChanges`, but without them a table holds only the rows that it had at the step and still has. */
async function laterAdditions(client: Client, sources: readonly number[], step: number): Promise<Map<number, string>> {
  const later = [...(await laterChanges(client, sources, step))];
  const isAdded = (source: number): string =>
    `(_l.ctid IN (SELECT argus_private.added_rows(${source}, ${step}))) IS TRUE`;
  return new Map(later.map(([source, condition]) => [source, `${condition} AND ${isAdded(source)}`]));
}

export function changesToUndo(
  client: Client,
  sources: readonly number[],
  { step, survivorsOnly }: Past,
): Promise<Map<number, string>> {
  return (survivorsOnly ? laterAdditions : laterChanges)(client, sources, step);
}

export async function tablesOf(client: Client, sources: readonly number[]): Promise<string[]> {
  const rows = await queries(client)
    .selectFrom('argus_private.sources')
    .select('relation')
    .where('id', '=', anyOf(sources))
    .execute();
  return rows.map(({ relation }) => relation);
}

/** The query as it would read with the clock stopped. */
export function atTime(query: string, clock: number): string {
  return deparse({ SelectStmt: stopClock(parseSelect(query), timestampSql(clock)) });
}
