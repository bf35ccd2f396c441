// Chooses the rows of a stream's next batch: from its backlog while that has any, and otherwise straight from the log.
import { sql, type SqlBool } from 'kysely';
import { literal } from '../../../../common/text.js';
import type { Span } from '../../../../rete/delta/batch.js';
import { logTable } from '../../../../rete/delta/source.js';
import { type Client, idsSql } from '../../../database/database.js';
import { conflictError } from '../../../database/failures.js';
import { call, queries } from '../../../database/queries.js';
import type { Stream } from '../core/stream.js';

/** A statement's place in the order of arrival. */
export interface Place {
  readonly step: number;
  readonly change: number;
}

/** What a stream will take next. */
export interface Head extends Place {
  readonly age: number | null;
  /** Empty if it is in the backlog. `rows` counts a change's whole step. */
  readonly inLog: readonly (Place & { readonly rows: number })[];
}

export interface RowSource {
  /** A FROM item named `_l`, with `change` and `n`, and a condition on it. */
  readonly from: string;
  readonly where: string;
  readonly order: string;
  /** The most rows that it has. */
  readonly rows: number;
  /** Null for the backlog. */
  readonly firstChange: number | null;
  /** The statement that takes these rows off the stream's hands. */
  readonly consume: string;
}

const MOST_CHANGES = 20_000;
/** A stream that is further behind than this does not keep the logs waiting. */
const MOST_ROWS_BEHIND = 1_000_000;

const IN_BACKLOG = sql`(
  SELECT json_build_object(
    'step', step, 'change', change, 'age', extract(epoch FROM now() - at) * 1000, 'inLog', '[]'::json)
  FROM argus_private.stream_backlog WHERE stream = r.id AND r.backlog_rows > 0
  ORDER BY stream, step, change, n LIMIT 1)`;

/** `behind` counts the rows of the steps that the stream has yet to take. */
function outlookOf(
  client: Client,
  stream: number,
  upto: number,
): Promise<{ head: Head | null; behind: number | null; hasGap: SqlBool } | undefined> {
  const inLog = sql`(
    SELECT json_build_object('inLog', json_agg(p), 'age', (
      SELECT extract(epoch FROM now() - first_at) * 1000 FROM argus_private.steps WHERE step = min(p.step)))
    FROM (SELECT * FROM argus_private.pending_inserts(r, ${upto})
          ORDER BY step, change LIMIT ${sql.lit(MOST_CHANGES)}) AS p
    HAVING count(*) > 0)`;
  return queries(client)
    .selectFrom('argus_private.stream_runs as r')
    .select((eb) => {
      const ahead = eb
        .selectFrom('argus_private.batches as b')
        .whereRef('b.source', '=', 'r.source')
        .whereRef('b.step', '>', 'r.step');
      const gapsWithoutStep = eb
        .selectFrom('argus_private.changes as c')
        .select('c.id')
        .where('c.xid', '>=', '0')
        .whereRef('c.source', '=', 'r.source')
        .where('c.kind', '=', 'g');
      return [
        sql<Head | null>`coalesce(${IN_BACKLOG}, ${inLog})`.as('head'),
        ahead
          .select(sql<number>`sum(rows)::float8`.as('rows'))
          .where('b.step', '<=', upto)
          .as('behind'),
        eb.or([eb.exists(ahead.select('b.step').where('b.gap', '=', 'g')), eb.exists(gapsWithoutStep)]).as('hasGap'),
      ];
    })
    .where('r.id', '=', stream)
    .executeTakeFirst();
}

export function comparePlaces(a: Place, b: Place): number {
  return a.step - b.step || a.change - b.change;
}

export async function setAside(client: Client, { id }: Stream, upto: number): Promise<void> {
  await call(client, 'set_aside', id, upto);
}

export async function headOf(
  client: Client,
  stream: Stream,
  batchRows: number,
  upto: number,
): Promise<Head | undefined> {
  const { head, behind, hasGap } = (await outlookOf(client, stream.id, upto)) ?? {};
  if (!head) return undefined;
  const [first] = head.inLog;
  // Before a gap the table may have had other columns, and the backlog goes by their names.
  const leavesLog = (behind ?? 0) > MOST_ROWS_BEHIND || (hasGap && first !== undefined);
  // A step that is too large for one batch is cut up in the backlog, which has an index.
  if (!leavesLog && !(first?.rows > Math.max(1, 2 * batchRows))) return { ...head, ...first };
  await setAside(client, stream, leavesLog ? upto : first.step);
  return headOf(client, stream, batchRows, upto);
}

async function fromLog(
  client: Client,
  { id, source, step }: Stream,
  { inLog }: Head,
  batchRows: number,
  last: Place | undefined,
): Promise<RowSource> {
  let [count, rows] = [1, inLog[0].rows];
  for (; count < inLog.length; count++) {
    const [previous, next] = [inLog[count - 1], inLog[count]];
    const more = next.step === previous.step ? 0 : next.rows;
    // Rows are sorted by change, so a transaction that began early and committed late begins a new batch.
    if (
      (more > 0 && rows + more > batchRows) ||
      next.change < previous.change ||
      (last && comparePlaces(next, last) > 0)
    )
      break;
    rows += more;
  }
  const end = inLog[count - 1];
  const endsStep = count < inLog.length ? inLog[count].step > end.step : count < MOST_CHANGES;
  const spanOf = sql<Pick<Span, 'first_tid' | 'last_tid'>>`argus_private.span_of(${source}, ${step}, ${end.step})`;
  const span = await queries(client)
    .selectFrom(spanOf.as('span'))
    .select(['first_tid', 'last_tid'])
    .executeTakeFirstOrThrow();
  const changes = idsSql(inLog.slice(0, count).map(({ change }) => change));
  const place = endsStep ? `${end.step}, 0` : `${end.step - 1}, ${end.change}`;
  return {
    from: `${logTable(source as number)} AS _l`,
    where: `_l.ctid >= ${literal(span.first_tid)} AND _l.ctid <= ${literal(span.last_tid)}
      AND _l.change = ANY (${changes})`,
    order: '_l.change, _l.n',
    rows,
    firstChange: inLog[0].change,
    consume: `SELECT argus_private.move_stream(${id}, ${place})`,
  };
}

export function backlogFeed(stream: number, where: string, rows: number): RowSource {
  const mine = `_l.stream = ${stream} AND ${where}`;
  return {
    from: 'argus_private.stream_backlog AS _l',
    where: mine,
    order: '_l.step, _l.change, _l.n',
    rows,
    firstChange: null,
    consume: `
      WITH taken AS (DELETE FROM argus_private.stream_backlog AS _l WHERE ${mine}
                     RETURNING CASE WHEN at IS NOT NULL THEN length(cells::text) END AS size)
      UPDATE argus_private.stream_runs SET (backlog_rows, backlog_bytes) = (
        SELECT backlog_rows - count(*), backlog_bytes - coalesce(sum(size), 0) FROM taken) WHERE id = ${stream}`,
  };
}

/** The batch takes nothing that came after `last`. */
export async function feedOf(
  client: Client,
  stream: Stream,
  head: Head,
  batchRows: number,
  last: Place | undefined,
): Promise<RowSource> {
  if (head.inLog.length > 0) return fromLog(client, stream, head, batchRows, last);
  const rows = Math.ceil(batchRows);
  const next = queries(client)
    .selectFrom('argus_private.stream_backlog')
    .select(['step', 'change', 'n'])
    .where('stream', '=', stream.id)
    .$if(last !== undefined, (query) => query.where(sql<boolean>`(step, change) <= (${last?.step}, ${last?.change})`))
    .orderBy(sql`step, change, n`)
    .limit(rows);
  const { end } = await queries(client)
    .selectFrom(next.as('next'))
    .select(sql<string>`concat_ws(', ', step, change, n)`.as('end'))
    .orderBy(sql`step DESC, change DESC, n DESC`)
    .limit(1)
    .executeTakeFirstOrThrow(() => conflictError('the stream has changed'));
  return backlogFeed(stream.id, `(_l.step, _l.change, _l.n) <= (${end})`, rows);
}
