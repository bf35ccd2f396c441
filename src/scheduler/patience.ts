import { MAX_STEP_ROWS } from '../log/strides.js';

const USUAL_MS = 600;
const USUAL_MS_PER_ROW = 0.008;
/** With the search for the culprit and the step that is then taken again, the others wait under two seconds. */
const MOST_MS = 900;
const LARGE_STEP_ROWS = 5000;
const LEAST_SHARE = 1 / 4;
/** A worker that was slow with nobody to blame may take this many times as long before it is looked at again. */
const LEEWAY = 2;

/** How long one statement of a step may take, before its worker looks for profiles that hold the others up. */
export class Patience {
  #share = 1;
  /** Its last large step, once one has been slow with nobody to blame. */
  #innocent: { readonly rows: number; readonly milliseconds: number } | undefined;

  /**
   * A large step that shares the cores with others is slow through nobody's fault, but no crowd excuses more than
   * `MOST_MS`. Only a transaction that is larger than a whole stride, and cannot be split, gets more.
   */
  forStep(rows: number, crowding: number): number {
    const slowdown = rows >= LARGE_STEP_ROWS ? crowding : 1;
    const usual = Math.min(MOST_MS, (USUAL_MS + USUAL_MS_PER_ROW * rows) * slowdown);
    const oversize = USUAL_MS_PER_ROW * Math.max(0, rows - MAX_STEP_ROWS) * slowdown;
    const known = this.#innocent ? (this.#innocent.milliseconds * (rows + 1)) / (this.#innocent.rows + 1) : 0;
    return Math.ceil(Math.max(this.#share * (usual + oversize), LEEWAY * known));
  }

  /** The others have already waited once, so any further culprit in this step is given less time. */
  noteCulprit(): void {
    this.#share = Math.max(LEAST_SHARE, this.#share / 2);
  }

  noteInnocent(rows: number, milliseconds: number): void {
    this.#innocent = { rows: Math.max(rows, LARGE_STEP_ROWS), milliseconds };
  }

  /** A quicker step takes the leeway back, so that one stall does not excuse every later culprit. */
  noteStep(rows: number, milliseconds: number): void {
    this.#share = 1;
    const known = this.#innocent;
    if (known && rows >= LARGE_STEP_ROWS && milliseconds / rows < known.milliseconds / known.rows)
      this.noteInnocent(rows, milliseconds);
  }
}
