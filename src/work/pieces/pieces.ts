// Runs a large build as a series of transactions. Each reads the tables as of the build's start, does one slice of one
// task, and stores a checkpoint. So locks are brief, and after a restart the same plan goes on where it stopped.
import { LONGEST_TIMEOUT, transaction } from '../../database/database.js';
import {
  allow,
  type Allowance,
  CANCELLED,
  conflictError,
  diagnose,
  LOG_HAS_GAP,
  OUT_OF_TIME,
  overtimeError,
} from '../../database/failures.js';
import { Statements } from '../../database/statements.js';
import { type Checkpoint, closeBuild, type Position, saveBuild } from './checkpoint.js';
import type { Course, Piece, Work } from './course.js';
import { requireMarks } from './marks.js';
import { Slicer, WHOLE } from './slicer.js';

const MAX_TRIES = 20;
const PAUSE_MS = 250;

export class Pieces<Tally, Outcome> {
  readonly #slicer: Slicer;
  /** The time limit of the piece in hand. */
  #allowance: Allowance;

  constructor(
    readonly course: Course,
    readonly work: Work<Tally, Outcome>,
    readonly lane: number,
    public checkpoint: Checkpoint<Tally>,
  ) {
    this.#slicer = new Slicer(course.scale);
    this.#allowance = course.allowance;
  }

  get #totalMs(): number {
    return Math.round(this.course.allowance.milliseconds * this.course.scale.time);
  }

  /** What is not known to be small may take all the time that the build has left. */
  #piece(isSmall: boolean): Piece<Tally> {
    const { client, allowance } = this.course;
    const left = Math.min(LONGEST_TIMEOUT, this.#totalMs - this.checkpoint.spentMs);
    this.#allowance = allow(Math.max(allowance.milliseconds, isSmall ? 0 : left), allowance.setting);
    const statements = new Statements(client, this.#allowance.milliseconds);
    return { statements, allowance: this.#allowance, tally: { ...this.checkpoint.tally } };
  }

  #progress({ task, driver, share }: Position): number {
    const { tasks } = this.work;
    const count = (some: typeof tasks): number => some.filter(({ isInstant }) => !isInstant).length;
    const part = (driver + Math.min(1, share)) / (tasks.at(task)?.scan?.drivers.length ?? 1);
    const done = (count(tasks.slice(0, task)) + part) / Math.max(1, count(tasks));
    return Math.min(999, Math.floor(1000 * done)) / 1000;
  }

  async #takePiece(): Promise<Checkpoint<Tally>> {
    const { position, spentMs, clock } = this.checkpoint;
    const [task, started] = [this.work.tasks[position.task], Date.now()];
    const [{ after }, drivers] = [position, task.scan?.drivers ?? []];
    const driver = drivers.at(position.driver);
    const { cut } = driver ?? {};
    if (task.needsIndexes || (cut && cut.by !== 'hash'))
      await this.course.client.query('SET LOCAL enable_seqscan = off');
    const { upto, share, isSmall } = cut ? await this.#slicer.cut(this.#piece(true).statements, cut, after) : WHOLE;

    const piece = { ...this.#piece(isSmall && !!(after ?? upto)), slice: driver && { driver: driver.id, after, upto } };
    await task.run(piece);

    const next = upto
      ? { ...position, after: upto, share: position.share + share }
      : position.driver + 1 < drivers.length
        ? { task: position.task, driver: position.driver + 1, share: 0 }
        : { task: position.task + 1, driver: 0, share: 0 };
    const checkpoint = { position: next, tally: piece.tally, spentMs: spentMs + Date.now() - started, clock };
    await saveBuild(this.course.client, this.lane, checkpoint, this.#progress(next));
    this.#slicer.noteTime(Date.now() - started);
    return checkpoint;
  }

  /** A piece that meets a lock, or gives way to a migration, is tried again for a while. */
  async #attempt<T>(readsSources: boolean, work: () => Promise<T>): Promise<T> {
    const { runtime, client, ids, marks } = this.course;
    const checked = async (): Promise<T> => {
      if (readsSources) await requireMarks(client, marks);
      return work();
    };
    for (let tries = 1; ; tries++) {
      this.#allowance = { ...this.course.allowance, started: Date.now() };
      try {
        return await transaction(client, checked, this.course.begin(readsSources));
      } catch (thrown) {
        const failure = diagnose(thrown, this.#allowance);
        const { error } = failure;
        if (failure.kind !== 'passing')
          throw failure.isOvertime ? Object.assign(error, { code: OUT_OF_TIME, message: failure.message }) : thrown;
        const revised = runtime.revised();
        const isUnwanted = runtime.ended.aborted || ids.some((id) => revised.has(id));
        // The caller would take a cancelled statement for one that ran out of time.
        if (error.code === LOG_HAS_GAP || tries === MAX_TRIES || isUnwanted)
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

  async run(): Promise<Outcome> {
    const { course, work, lane } = this;
    while (this.checkpoint.position.task < work.tasks.length) {
      this.#requireWanted();
      const readsSources = work.tasks[this.checkpoint.position.task].scan?.readsSources ?? false;
      this.checkpoint = await this.#attempt(readsSources, () => this.#takePiece());
    }
    return this.#attempt(work.finishReadsSources ?? false, async () => {
      await saveBuild(course.client, lane, this.checkpoint, 1);
      const outcome = await work.finish(this.#piece(false));
      await closeBuild(course.client, lane);
      return outcome;
    });
  }
}
