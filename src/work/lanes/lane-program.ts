// Defines a lane's function, and writes the calls to it.
import { literal } from '../../../common/text.js';
import { PARAMETERS, type Program } from '../../../rete/delta/program.js';
import type { Report } from '../../../rete/delta/stage.js';
import {
  type Client,
  type Context,
  contextSettings,
  FIXED_PLANS,
  setLocal,
  timestampSql,
  transaction,
} from '../../database/database.js';
import { lockTables } from '../../database/locks.js';
import { Statements } from '../../database/statements.js';
import type { Moment } from '../../log/timeline.js';
import type { Dispatchers } from '../matching/dispatchers.js';
import type { SharedFeatures } from '../matching/shared-features.js';

export interface Run {
  readonly lane: number;
  readonly context: Context;
  readonly program: Program;
  readonly dispatchers: Dispatchers;
  /** Absent for a lane that nobody should wait for. */
  readonly shared?: SharedFeatures;
  readonly from: Moment;
  readonly to: Moment;
  /** Whether the lane's sources changed, so that its new position must be stored. */
  readonly hasChanges: boolean;
  /** Brings data that depends on the clock up to date. */
  readonly refresh: boolean;
  readonly timeLimit: number;
  /** A statement that takes longer throws `Overrun`. */
  readonly patienceMs: number;
}

let lastStamp = 0;

/** Rows keep their stamps, so one must never come again. It is random in its low bits in case a clock is set back. */
export function nextStamp(): number {
  lastStamp = Math.max(lastStamp + 1, Date.now() * 2048 + Math.floor(Math.random() * 1024));
  return lastStamp;
}

/** The settings that the function's statements, and the engine's between its stages, run under. */
export function stepSettings(context: Context): string[] {
  return [...FIXED_PLANS, ...contextSettings(context), 'plan_cache_mode = force_generic_plan', 'row_security = off'];
}

/** The function makes the settings itself, which spares the engine a reply for each. */
export function bodyOf(program: Program, context: Context): string {
  return program.body(setLocal(stepSettings(context)));
}

export async function defineProgram(client: Client, lane: number, body: string): Promise<void> {
  await client.query(`
    CREATE OR REPLACE FUNCTION argus_private.lane_${lane}(${PARAMETERS}) LANGUAGE plpgsql AS ${literal(body)};
    REVOKE ALL ON FUNCTION argus_private.lane_${lane} FROM PUBLIC`);
}

/** Files new members ahead of the next step, which would otherwise wait for that. */
export async function prepareDispatchers(
  client: Client,
  run: Pick<Run, 'context' | 'dispatchers' | 'timeLimit'>,
): Promise<void> {
  const statements = new Statements(client, run.timeLimit);
  const prepare = async (): Promise<void> => {
    for (const dispatcher of run.dispatchers.unprepared) await dispatcher.prepare(statements);
  };
  await transaction(client, prepare, `BEGIN READ ONLY; ${setLocal(contextSettings(run.context))}`);
}

/** Tables that are read directly are locked before the snapshot, since TRUNCATE ignores snapshots. */
export function beginSql({ program }: Run): string {
  const tables = program.network.directSources.map(({ table }) => table);
  return `BEGIN ISOLATION LEVEL REPEATABLE READ; ${lockTables(tables)}`;
}

export function callSql({ lane, from, to, refresh }: Run, stage: number, report: Report, stamp: number): string {
  const [was, now] = [timestampSql(from.clock), timestampSql(to.clock)];
  const args = [stage, literal(JSON.stringify(report)), from.step, to.step, was, now, stamp, refresh];
  return `argus_private.lane_${lane}(${args.join(', ')})`;
}

export function finishSql({ lane, to, hasChanges }: Run): string {
  return `SELECT argus_private.finish_step(${lane}, ${to.step}, ${timestampSql(to.clock)}, ${hasChanges})`;
}
