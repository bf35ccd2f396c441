import { PARAMETERS, programSql } from '../../../rete/delta/program.js';
import { literal } from '../../../rete/text.js';
import { type Client, type Context, contextSettings, FIXED_PLANS, timestampSql } from '../connection/database.js';
import type { Layout } from './layout.js';
import { lockTables } from '../connection/locks.js';
import type { Moment } from '../timeline.js';

export interface Run {
  readonly from: Moment;
  readonly to: Moment;
  /** Whether the lane's sources changed, so that its new position must be stored. */
  readonly hasChanges: boolean;
  /** Brings data that depends on the clock up to date. */
  readonly refresh: boolean;
  readonly members: number;
  readonly timeLimit: number;
  /** The lane's cost before this step. */
  readonly spent: number;
  /** Only tries the profiles with ids in this range, and keeps nothing. */
  readonly trial?: readonly [number, number];
}

let lastStamp = 0;

/** Rows keep their stamps, so one must never come again. It is random in its low bits in case a clock is set back. */
function nextStamp(): number {
  lastStamp = Math.max(lastStamp + 1, Date.now() * 2048 + Math.floor(Math.random() * 1024));
  return lastStamp;
}

export async function defineProgram(client: Client, lane: number, context: Context, layout: Layout): Promise<void> {
  const body = programSql(layout.network, { lane, extents: layout.extents, table: (state) => layout.table(state) });
  const settings = [
    ...contextSettings(context),
    ...FIXED_PLANS,
    'plan_cache_mode = force_generic_plan',
    'row_security = off',
  ];
  await client.query(`CREATE OR REPLACE FUNCTION argus_private.lane_${lane}(${PARAMETERS}) RETURNS void LANGUAGE plpgsql
    ${settings.map((setting) => `SET ${setting}`).join(' ')} AS ${literal(body)};
    REVOKE ALL ON FUNCTION argus_private.lane_${lane} FROM PUBLIC`);
}

/** One transaction, in one round trip. Tables that are read directly are locked before the snapshot, since TRUNCATE ignores snapshots. */
export async function runProgram(
  client: Client,
  lane: number,
  layout: Layout,
  { from, to, hasChanges, refresh, members, timeLimit, spent, trial }: Run,
): Promise<void> {
  // A tick of the clock lies after its step, so it is not silent for a profile that starts at that step.
  const position = to.step === from.step ? to.step + 1 : to.step;
  const args = [
    from.step,
    to.step,
    timestampSql(from.clock),
    timestampSql(to.clock),
    position,
    nextStamp(),
    refresh,
    members,
    ...(trial ?? [0, Number.MAX_SAFE_INTEGER]),
  ];
  try {
    await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL statement_timeout = ${timeLimit};
      ${lockTables(layout.network.directSources.map(({ table }) => table))}
      SELECT argus_private.lane_${lane}(${args.join(', ')});
      UPDATE argus_private.lanes SET step = ${to.step}, clock = ${timestampSql(to.clock)},
        spent = ${spent.toFixed(3)} + date_part('epoch', clock_timestamp() - now()) * 1000, spent_at = now() WHERE id = ${lane}${hasChanges ? '' : ' AND pg_current_xact_id_if_assigned() IS NOT NULL'};
      ${trial ? 'ROLLBACK' : 'COMMIT'}`);
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}
