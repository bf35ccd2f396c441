// Most small steps match nothing. Such a step needs no conversation: the index looks at its rows beforehand, and then
// one message runs the lane's function and commits. If anything more turns out to be needed, nothing has changed.
import { stepsScan } from '../../../rete/delta/batch.js';
import { QUIET } from '../../../rete/delta/stage.js';
import { type Client, setLocal } from '../../database/database.js';
import { Statements } from '../../database/statements.js';
import type { Timeline } from '../../log/timeline.js';
import { beginSql, callSql, finishSql, nextStamp, type Run, stepSettings } from './lane-program.js';

const MOST_ROWS = 64;
/** An attempt that fails is time lost, so it gets little. */
const TIME_LIMIT_MS = 100;
/** How much the newest step counts in the share of quiet ones. */
const WEIGHT = 0.25;

/** One lane's attempts, which are made while most of its small steps are quiet. */
export class QuietSteps {
  #share = 0.5;

  constructor(readonly timeline: Timeline) {}

  note(isQuiet: boolean, rows: number): void {
    if (rows <= MOST_ROWS) this.#share += WEIGHT * (Number(isQuiet) - this.#share);
  }

  /** Whether the index offers any changed row of a table to a profile or a filter. */
  async #isOffered(statements: Statements, run: Run): Promise<boolean> {
    const { program, dispatchers, context, shared, from, to } = run;
    const begin = `BEGIN READ ONLY; ${setLocal(stepSettings(context))}`;
    const query = (sql: string): Promise<string[][]> => statements.run<string[]>(`${sql}; COMMIT`, begin);
    for (const { node, input, purpose } of program.stages[0].outlets) {
      if (input.op !== 'source') continue;
      const rows = this.timeline.rowsBetween([input.source], from.step, to.step);
      const dispatcher = purpose === 'match' ? dispatchers.ofMatch(node.id) : dispatchers.ofRoot(node.id);
      if (rows > 0 && (await dispatcher?.offersAny(query, stepsScan(input, from.step, to.step, rows), shared)))
        return true;
    }
    return false;
  }

  /** Returns whether it took the step. */
  async attempt(client: Client, run: Run, rows: number): Promise<boolean> {
    if (rows > MOST_ROWS || run.refresh || this.#share <= 0.5) return false;
    const statements = new Statements(client, Math.min(run.timeLimit, TIME_LIMIT_MS));
    const step = `${finishSql(run)} WHERE ${callSql(run, 0, QUIET, nextStamp())} IS NOT NULL; COMMIT`;
    try {
      if ((await this.#isOffered(statements, run)) || (await statements.run(step, beginSql(run))).length === 0)
        return false;
    } catch {
      // The full step meets the same error, if it is one that lasts, and finds out whose it is.
      await client.query('ROLLBACK');
      this.#share = 0;
      return false;
    }
    this.note(true, rows);
    return true;
  }
}
