// A stream, as a turn of its team finds it.
import { type Client, type Context, contextSettings, setLocal, valueOf } from '../../../database/database.js';
import { conflictError } from '../../../database/failures.js';
import type { StreamPlan } from './plan.js';

export interface LoggedColumn {
  readonly name: string;
  readonly type: string;
  readonly collation: string | null;
  readonly slot: number;
}

export interface Stream {
  readonly id: number;
  readonly team: number;
  readonly name: string;
  readonly query: string;
  readonly version: number;
  readonly enabled: boolean;
  readonly context: Context;
  readonly leads: string;
  readonly source: number | null;
  readonly columns: readonly LoggedColumn[] | null;
  /** Of a column that has been renamed, `was` is a name that rows in the backlog may have. */
  readonly retired: readonly { readonly name: string; readonly was?: string }[] | null;
  readonly step: number;
  readonly unfilled: boolean;
  readonly plan: StreamPlan | null;
  /** Whether the plan still holds. */
  readonly isPlanned: boolean;
  readonly error: string | null;
  readonly waits: boolean;
  readonly turns: number;
  readonly lastSeq: number;
  readonly shedMs: number | null;
  readonly maxMemory: number;
  readonly maxMs: number;
  readonly maxStepMs: number;
}

/** One whose newest edit has yet to be applied is left out. */
const STREAMS = `
  SELECT coalesce(json_agg(m ORDER BY id), '[]') FROM (
    SELECT r.id, r.team, s.name, s.query, version, s.enabled, s.analysis -> 'context' AS context, r.leads, r.source, w.columns, w.retired, r.step, r.unfilled, r.plan,
           coalesce(r.mark = argus_private.stream_mark(s.owner, r.uses) AND EXISTS (SELECT FROM pg_class WHERE oid = r.output), false) AS "isPlanned",
           r.error, r.waits, r.turns, r.last_seq AS "lastSeq", extract(epoch FROM s.shed_after) * 1000 AS "shedMs", t.max_stream_memory AS "maxMemory",
           least(ceil(extract(epoch FROM t.max_build_time) * 1000), 2147483647) AS "maxMs", ceil(extract(epoch FROM t.max_step_time) * 1000) AS "maxStepMs"
    FROM argus_private.stream_runs r JOIN argus.streams s USING (id, version) LEFT JOIN argus_private.sources w ON w.id = r.source, argus.settings t
    WHERE r.team = $1) AS m`;

export function streamsOf(client: Client, team: number): Promise<Stream[]> {
  return valueOf(client, STREAMS, [team]);
}

export function begin({ context, maxMs }: Stream, isolation = 'READ COMMITTED'): string {
  return `BEGIN ISOLATION LEVEL ${isolation}; ${setLocal([...contextSettings(context), `statement_timeout = ${maxMs}`])}`;
}

/** Locks the stream for this transaction and counts a turn, unless it has been edited or deleted since it was read. */
export async function claim(client: Client, { id, turns }: Stream): Promise<void> {
  const { rowCount } = await client.query(
    'UPDATE argus_private.stream_runs SET turns = turns + 1 WHERE id = $1 AND turns = $2',
    [id, turns],
  );
  if (rowCount === 0) throw conflictError('the stream has changed');
}
