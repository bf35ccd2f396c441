// Defines a lane's function, and takes it through a step in one transaction.
import { literal } from '../../../common/text.js';
import { holdRowsSql } from '../../../rete/delta/held.js';
import { MAX_DELTA_ROWS, type Outlet, PARAMETERS, type Program, type Report } from '../../../rete/delta/program.js';
import type { Selector } from '../../../rete/delta/selection.js';
import {
  type Client,
  type Context,
  contextSettings,
  setLocal,
  timestampSql,
  transaction,
  UNWANTED_PLANS,
} from '../../database/database.js';
import { limitError } from '../../database/failures.js';
import { lockTables } from '../../database/locks.js';
import { Statements } from '../../database/statements.js';
import type { Moment } from '../../log/timeline.js';
import type { Dispatchers } from '../matching/dispatchers.js';
import { Matches } from '../matching/matches.js';

export interface Run {
  readonly lane: number;
  readonly context: Context;
  readonly program: Program;
  readonly dispatchers: Dispatchers;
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
function nextStamp(): number {
  lastStamp = Math.max(lastStamp + 1, Date.now() * 2048 + Math.floor(Math.random() * 1024));
  return lastStamp;
}

/** The function sets these for the whole transaction, which costs far less than a SET statement for each. */
export function bodyOf(program: Program, { TimeZone, DateStyle, IntervalStyle }: Context): string {
  const settings = {
    ...Object.fromEntries(UNWANTED_PLANS.map((method) => [`enable_${method}`, 'off'])),
    ...{ TimeZone, DateStyle, IntervalStyle },
    plan_cache_mode: 'force_generic_plan',
    row_security: 'off',
  };
  const calls = Object.entries(settings).map(([name, value]) => `set_config('${name}', ${literal(value)}, true)`);
  return program.body(`PERFORM ${calls.join(', ')};`);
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

class Step {
  readonly #statements: Statements;
  readonly #stamp = nextStamp();
  readonly #changed = new Matches('changed', MAX_DELTA_ROWS);
  readonly #restated = new Matches('restated', MAX_DELTA_ROWS);
  #report: Report = {};

  constructor(
    client: Client,
    readonly run: Run,
  ) {
    this.#statements = new Statements(client, run.timeLimit, run.patienceMs);
  }

  /** Tables that are read directly are locked before the snapshot, since TRUNCATE ignores snapshots. */
  get #begin(): string {
    const tables = this.run.program.network.directSources.map(({ table }) => table);
    return `BEGIN ISOLATION LEVEL REPEATABLE READ; ${lockTables(tables)}`;
  }

  async #stage(stage: number): Promise<void> {
    const { lane, from, to, refresh } = this.run;
    const [was, now] = [timestampSql(from.clock), timestampSql(to.clock)];
    const args = [stage, literal(JSON.stringify(this.#report)), from.step, to.step, was, now, this.#stamp, refresh];
    const call = `SELECT argus_private.lane_${lane}(${args.join(', ')})`;
    [[this.#report]] = await this.#statements.run<[Report]>(call, stage === 0 ? this.#begin : '');
  }

  async #serve({ node, purpose, name, batch }: Outlet): Promise<void> {
    const { dispatchers, to } = this.run;
    const [rows, clock] = [batch(this.#report), timestampSql(to.clock)];
    if (!rows) return;
    if (purpose === 'match') {
      const hold = (query: string): string =>
        holdRowsSql(name, node.columns, [...node.columns.keys()], `${query} LIMIT ${MAX_DELTA_ROWS + 1}`);
      const found = await dispatchers.ofMatch(node.id)?.select<[number, number]>(this.#statements, rows, clock, hold);
      if (found?.[0]) Object.assign(this.#report, { [name]: found[0], [`${name}_least`]: found[1] });
      return;
    }
    const matches = purpose === 'alerts' ? this.#changed : this.#restated;
    const isWanted = ({ id }: Selector): boolean =>
      purpose === 'alerts' || dispatchers.members.get(id)?.production.refresh !== undefined;
    await matches.gather(this.#statements, dispatchers.ofRoot(node.id), rows, clock, isWanted);
    if (matches.isOverfull) throw Object.assign(limitError('too many changes for one step'), { table: node.id });
  }

  async #commit(): Promise<void> {
    const { lane, from, to, hasChanges } = this.run;
    // A tick of the clock lies after its step, so it is not silent for a profile that starts at that step.
    const position = to.step === from.step ? to.step + 1 : to.step;
    const settles = [this.#changed, this.#restated]
      .filter(({ count }) => count > 0)
      .map(({ sql }) => `SELECT argus_private.settle(${sql}, ${position}, false);`);
    await this.#statements.withPatience(Infinity).run(`${settles.join(' ')}
      SELECT argus_private.finish_step(${lane}, ${to.step}, ${timestampSql(to.clock)}, ${hasChanges});
      COMMIT`);
  }

  async take(): Promise<void> {
    const { stages } = this.run.program;
    for (let next = 0; next < stages.length;) {
      await this.#stage(next);
      const ran = stages.slice(next, (this.#report.stage ?? 0) + 1);
      for (const outlet of ran.flatMap(({ outlets }) => outlets)) await this.#serve(outlet);
      next += ran.length;
    }
    await this.#commit();
  }
}

export async function runProgram(client: Client, run: Run): Promise<void> {
  try {
    await new Step(client, run).take();
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}
