// Runs a large build as a series of transactions. Each reads the tables as of the build's start, does one slice of one
// task, and stores a checkpoint. So locks are brief, and after a restart the same plan goes on where it stopped.
import { type Client, LONGEST_TIMEOUT, transaction } from '../../../database/database.js';
import {
  allow,
  type Allowance,
  CANCELLED,
  conflictError,
  diagnose,
  LOG_HAS_GAP,
  OUT_OF_TIME,
  overtimeError,
} from '../../../database/failures.js';
import { Statements } from '../../../database/statements.js';
import type { Scale } from '../../../log/scale.js';
import type { Runtime } from '../../../scheduler/runtime.js';
import { Matches } from '../../matching/matches.js';
import { type Checkpoint, closeBuild, type Position, saveBuild } from './checkpoint.js';
import { Slicer } from './slicer.js';
import type { Tally, Task } from './tasks.js';

export interface Course {
  readonly runtime: Runtime;
  readonly client: Client;
  readonly lane: number;
  /** The profiles that are claimed for it. */
  readonly ids: readonly number[];
  readonly scale: Scale;
  /** For one slice. */
  readonly allowance: Allowance;
  readonly maxMatches: number;
  /** The table in which the results wait for the last piece. */
  readonly results: string;
  begin(readsSources: boolean): string;
  /** Makes the queries of this transaction read the sources as of the start. Returns whether they differ from now. */
  lookBack(readsSources: boolean): Promise<boolean>;
}

const MAX_TRIES = 20;
const PAUSE_MS = 250;

export class Pieces {
  readonly #slicer: Slicer;
  /** The time limit of the piece in hand. */
  #allowance: Allowance;

  constructor(
    readonly course: Course,
    readonly tasks: readonly Task[],
    public checkpoint: Checkpoint,
  ) {
    this.#slicer = new Slicer(course.scale);
    this.#allowance = course.allowance;
  }

  get #totalMs(): number {
    return Math.round(this.course.allowance.milliseconds * this.course.scale.time);
  }

  /** What cannot be cut may take all the time that the build has left. */
  #statements(isSlice: boolean): Statements {
    const { client, allowance } = this.course;
    const left = Math.min(LONGEST_TIMEOUT, this.#totalMs - this.checkpoint.spentMs);
    this.#allowance = allow(Math.max(allowance.milliseconds, isSlice ? 0 : left), allowance.setting);
    return new Statements(client, this.#allowance.milliseconds);
  }

  #progress({ task, driver, share }: Position): number {
    const count = (tasks: readonly Task[]): number => tasks.filter(({ isInstant }) => !isInstant).length;
    const part = (driver + Math.min(1, share)) / (this.tasks.at(task)?.scan?.drivers.length ?? 1);
    const done = (count(this.tasks.slice(0, task)) + part) / Math.max(1, count(this.tasks));
    return Math.min(999, Math.floor(1000 * done)) / 1000;
  }

  async #takePiece(): Promise<Checkpoint> {
    const { client, lane, maxMatches, results } = this.course;
    const { position, spentMs } = this.checkpoint;
    const [task, tally, started] = [this.tasks[position.task], { ...this.checkpoint.tally }, Date.now()];
    const [{ after }, { drivers = [], readsSources = false } = {}] = [position, task.scan];
    const driver = drivers.at(position.driver);
    const isCorrected = await this.course.lookBack(readsSources);
    if (task.needsIndexes || driver?.source || driver?.table) await client.query('SET LOCAL enable_seqscan = off');
    const { upto, share = 0 } = driver ? await this.#slicer.cut(this.#statements(true), driver, after) : {};

    const [statements, matches] = [this.#statements(!!(after ?? upto)), new Matches('built', maxMatches - tally.found)];
    await task.run({ statements, tally, matches, isCorrected, slice: driver && { driver: driver.id, after, upto } });
    if (matches.count > 0) await statements.run(`INSERT INTO ${results} VALUES (${matches.sql})`);
    tally.found += matches.count;

    const next = upto
      ? { ...position, after: upto, share: position.share + share }
      : position.driver + 1 < drivers.length
        ? { task: position.task, driver: position.driver + 1, share: 0 }
        : { task: position.task + 1, driver: 0, share: 0 };
    const checkpoint = { position: next, tally, spentMs: spentMs + Date.now() - started };
    await saveBuild(client, lane, checkpoint, this.#progress(next));
    this.#slicer.noteTime(Date.now() - started);
    return checkpoint;
  }

  /** A piece that meets a lock, or gives way to a migration, is tried again for a while. */
  async #attempt<T>(readsSources: boolean, work: () => Promise<T>): Promise<T> {
    const { runtime, client, ids } = this.course;
    for (let tries = 1; ; tries++) {
      this.#allowance = { ...this.course.allowance, started: Date.now() };
      try {
        return await transaction(client, work, this.course.begin(readsSources));
      } catch (thrown) {
        const failure = diagnose(thrown, this.#allowance);
        const { error } = failure;
        if (failure.kind !== 'passing')
          throw failure.isOvertime ? Object.assign(error, { code: OUT_OF_TIME, message: failure.message }) : thrown;
        const revised = runtime.revised();
        // The caller would take a cancelled statement for one that ran out of time.
        if (error.code === LOG_HAS_GAP || tries === MAX_TRIES || ids.some((id) => revised.has(id)))
          throw error.code === CANCELLED ? conflictError('its build keeps being cancelled') : error;
        await runtime.clock.sleep(PAUSE_MS, runtime.ended);
      }
    }
  }

  /** An edit waits until its profile is let go of. If the build is still wanted then, it goes on from here. */
  #requireWanted(): void {
    const { runtime, ids, allowance } = this.course;
    const revised = runtime.revised();
    if (runtime.ended.aborted || (ids.length > 0 && ids.every((id) => revised.has(id))))
      throw conflictError('it keeps being edited');
    if (this.checkpoint.spentMs > this.#totalMs) throw overtimeError({ ...allowance, milliseconds: this.#totalMs });
  }

  /** `finish` shares the last transaction. It is given the array of all the results. */
  async run<T>(finish: (statements: Statements, tally: Tally, results: string) => Promise<T>): Promise<T> {
    const { client, lane, results } = this.course;
    while (this.checkpoint.position.task < this.tasks.length) {
      this.#requireWanted();
      const readsSources = this.tasks[this.checkpoint.position.task].scan?.readsSources ?? false;
      this.checkpoint = await this.#attempt(readsSources, () => this.#takePiece());
    }
    return this.#attempt(false, async () => {
      await saveBuild(client, lane, this.checkpoint, 1);
      await closeBuild(client, lane);
      return finish(this.#statements(false), this.checkpoint.tally, `ARRAY(SELECT unnest(found) FROM ${results})`);
    });
  }
}
