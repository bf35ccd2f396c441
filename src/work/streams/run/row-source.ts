// Chooses the rows of a stream's next batch: from its backlog while that has any, and otherwise straight from the log.
import { literal } from '../../../../common/text.js';
import { logTable } from '../../../../rete/delta/source.js';
import { type Client, idsSql, rowsOf, valueOf } from '../../../database/database.js';
import { call } from '../../../database/queries.js';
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

const HEAD = `
  SELECT coalesce(
    (SELECT json_build_object('step', step, 'change', change, 'age', extract(epoch FROM now() - at) * 1000, 'inLog', '[]'::json)
     FROM argus_private.stream_backlog WHERE stream = r.id AND r.backlog_rows > 0
     ORDER BY stream, step, change, n LIMIT 1),
    (SELECT json_build_object('inLog', json_agg(p), 'age', (SELECT extract(epoch FROM now() - first_at) * 1000 FROM argus_private.steps WHERE step = min(p.step)))
     FROM (SELECT * FROM argus_private.pending_inserts(r, $2) ORDER BY step, change LIMIT ${MOST_CHANGES}) AS p
     HAVING count(*) > 0)) AS head,
    (SELECT sum(rows)::float8 FROM argus_private.batches b WHERE b.source = r.source AND b.step > r.step AND b.step <= $2) AS behind,
    EXISTS (SELECT FROM argus_private.batches b WHERE b.source = r.source AND b.step > r.step AND b.gap = 'g')
      OR EXISTS (SELECT FROM argus_private.changes c WHERE c.xid >= '0' AND c.source = r.source AND c.kind = 'g') AS "hasGap"
  FROM argus_private.stream_runs r WHERE id = $1`;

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
  const [{ head = null, behind = 0, hasGap = false } = {}] = await rowsOf<{
    head: Head | null;
    behind: number;
    hasGap: boolean;
  }>(client, HEAD, [stream.id, upto]);
  if (!head) return undefined;
  const [first] = head.inLog;
  // Before a gap the table may have had other columns, and the backlog goes by their names.
  const leavesLog = behind > MOST_ROWS_BEHIND || (hasGap && first !== undefined);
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
  const [span] = await rowsOf<{ first_tid: string; last_tid: string }>(
    client,
    'SELECT first_tid, last_tid FROM argus_private.span_of($1, $2, $3)',
    [source, step, end.step],
  );
  return {
    from: `${logTable(source as number)} AS _l`,
    where: `_l.ctid >= ${literal(span.first_tid)} AND _l.ctid <= ${literal(span.last_tid)} AND _l.change = ANY (${idsSql(inLog.slice(0, count).map(({ change }) => change))})`,
    order: '_l.change, _l.n',
    rows,
    firstChange: inLog[0].change,
    consume: `SELECT argus_private.move_stream(${id}, ${endsStep ? `${end.step}, 0` : `${end.step - 1}, ${end.change}`})`,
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
      WITH taken AS (DELETE FROM argus_private.stream_backlog AS _l WHERE ${mine} RETURNING CASE WHEN at IS NOT NULL THEN length(cells::text) END AS size)
      UPDATE argus_private.stream_runs SET (backlog_rows, backlog_bytes) = (SELECT backlog_rows - count(*), backlog_bytes - coalesce(sum(size), 0) FROM taken) WHERE id = ${stream}`,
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
  const end = await valueOf<string>(
    client,
    `
    SELECT concat_ws(', ', step, change, n)
    FROM (SELECT step, change, n FROM argus_private.stream_backlog WHERE stream = $1 ${last ? `AND (step, change) <= (${last.step}, ${last.change})` : ''} ORDER BY step, change, n LIMIT $2) AS next
    ORDER BY step DESC, change DESC, n DESC LIMIT 1`,
    [stream.id, rows],
  );
  return backlogFeed(stream.id, `(_l.step, _l.change, _l.n) <= (${end})`, rows);
}
