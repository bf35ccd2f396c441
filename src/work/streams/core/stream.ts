// A stream, as a turn of its team finds it.
import { sql } from 'kysely';
import { type Client, type Context, contextSettings, setLocal } from '../../../database/database.js';
import { conflictError } from '../../../database/failures.js';
import { milliseconds, queries } from '../../../database/queries.js';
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

const IS_PLANNED = sql<boolean>`coalesce(
  r.mark = argus_private.stream_mark(s.owner, r.uses) AND EXISTS (SELECT FROM pg_class WHERE oid = r.output), false)`;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** One whose newest edit has yet to be applied is left out. */
export async function streamsOf(client: Client, team: number): Promise<Stream[]> {
  const rows = await queries(client)
    .selectFrom(['argus.settings as t', 'argus_private.stream_runs as r'])
    .innerJoin('argus.streams as s', (join) => join.onRef('s.id', '=', 'r.id').onRef('s.version', '=', 'r.version'))
    .leftJoin('argus_private.sources as w', 'w.id', 'r.source')
    .select([
      's.name',
      's.query',
      's.version',
      's.enabled',
      'w.columns',
      'w.retired',
      't.max_stream_memory as maxMemory',
    ])
    .select([
      'r.id',
      'r.team',
      'r.leads',
      'r.source',
      'r.step',
      'r.unfilled',
      'r.plan',
      'r.error',
      'r.waits',
      'r.turns',
    ])
    .select((eb) => [
      'r.last_seq as lastSeq',
      sql<Context>`s.analysis -> 'context'`.as('context'),
      IS_PLANNED.as('isPlanned'),
      milliseconds(eb.ref('s.shed_after')).as('shedMs'),
      milliseconds(eb.ref('t.max_build_time')).as('maxMs'),
      milliseconds(eb.ref('t.max_step_time')).as('maxStepMs'),
    ])
    .where('r.team', '=', team)
    .orderBy('r.id')
    .$narrowType<Pick<Stream, 'columns' | 'retired' | 'plan' | 'team' | 'leads' | 'step'>>()
    .execute();
  const asTimeout = (ms: number): number => Math.min(Math.ceil(ms), LONGEST_TIMEOUT_MS);
  return rows.map((row) => ({ ...row, maxMs: asTimeout(row.maxMs), maxStepMs: asTimeout(row.maxStepMs) }));
}

export function begin({ context, maxMs }: Stream, isolation = 'READ COMMITTED'): string {
  const settings = [...contextSettings(context), `statement_timeout = ${maxMs}`];
  return `BEGIN ISOLATION LEVEL ${isolation}; ${setLocal(settings)}`;
}

/** Locks the stream for this transaction and counts a turn, unless it has been edited or deleted since it was read. */
export async function claim(client: Client, { id, turns }: Stream): Promise<void> {
  const { numUpdatedRows } = await queries(client)
    .updateTable('argus_private.stream_runs')
    .set({ turns: turns + 1 })
    .where('id', '=', id)
    .where('turns', '=', turns)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw conflictError('the stream has changed');
}
