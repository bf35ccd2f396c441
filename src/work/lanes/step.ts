// Takes a lane through a step, in one transaction. Between the stages of its function, the engine matches rows.
import { holdRowsSql } from '../../../rete/delta/held.js';
import { MAX_DELTA_ROWS } from '../../../rete/delta/program.js';
import type { Outlet, Report } from '../../../rete/delta/stage.js';
import type { Selector } from '../../../rete/delta/selection.js';
import { type Client, timestampSql } from '../../database/database.js';
import { limitError } from '../../database/failures.js';
import { Statements } from '../../database/statements.js';
import { Matches } from '../matching/matches.js';
import { beginSql, callSql, finishSql, nextStamp, type Run } from './lane-program.js';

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

  async #stage(stage: number): Promise<void> {
    const call = `SELECT ${callSql(this.run, stage, this.#report, this.#stamp)}`;
    [[this.#report]] = await this.#statements.run<[Report]>(call, stage === 0 ? beginSql(this.run) : '');
  }

  /** Returns whether a quiet step could not have served it. */
  async #serve({ node, input, purpose, name, batch }: Outlet): Promise<boolean> {
    const { dispatchers, shared, to } = this.run;
    const rows = batch(this.#report);
    if (!rows) return false;
    const selecting = { statements: this.#statements, rows, clock: timestampSql(to.clock), shared };
    if (purpose === 'match') {
      const hold = (query: string): string =>
        holdRowsSql(name, node.columns, [...node.columns.keys()], `${query} LIMIT ${MAX_DELTA_ROWS + 1}`);
      const found = await dispatchers.ofMatch(node.id)?.select<[number, number]>(selecting, hold);
      if (found?.[0]) Object.assign(this.#report, { [name]: found[0], [`${name}_least`]: found[1] });
      return found !== undefined || input.op !== 'source';
    }
    const matches = purpose === 'alerts' ? this.#changed : this.#restated;
    const isWanted = ({ id }: Selector): boolean =>
      purpose === 'alerts' || dispatchers.members.get(id)?.production.refresh !== undefined;
    const wasTested = await matches.gather(dispatchers.ofRoot(node.id), selecting, isWanted);
    if (matches.isOverfull) throw Object.assign(limitError('too many changes for one step'), { table: node.id });
    return wasTested || input.op !== 'source';
  }

  async #commit(): Promise<void> {
    const { from, to } = this.run;
    // A tick of the clock lies after its step, so it is not silent for a profile that starts at that step.
    const position = to.step === from.step ? to.step + 1 : to.step;
    const settles = [this.#changed, this.#restated]
      .filter(({ count }) => count > 0)
      .map(({ sql }) => `SELECT argus_private.settle(${sql}, ${position}, false);`);
    await this.#statements.withPatience(Infinity).run(`${settles.join(' ')} ${finishSql(this.run)}; COMMIT`);
  }

  async take(): Promise<boolean> {
    let isQuiet = true;
    const { stages } = this.run.program;
    for (let next = 0; next < stages.length;) {
      await this.#stage(next);
      const ran = stages.slice(next, (this.#report.stage ?? 0) + 1);
      for (const outlet of ran.flatMap(({ outlets }) => outlets)) if (await this.#serve(outlet)) isQuiet = false;
      next += ran.length;
    }
    await this.#commit();
    return isQuiet;
  }
}

/** Returns whether a quiet step would have done. */
export async function takeStep(client: Client, run: Run): Promise<boolean> {
  try {
    return await new Step(client, run).take();
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}
