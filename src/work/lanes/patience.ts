/** With the search for the culprit and the step that is then taken again, the others wait under two seconds. */
const USUAL_MS = 600;
const USUAL_MS_PER_ROW = 0.008;
const LARGE_STEP_ROWS = 5000;
const LEAST_SHARE = 1 / 4;
/** A lane that was slow with nobody to blame may take this many times as long before it is looked at again. */
const LEEWAY = 2;

/** How long one statement of a lane's step may take, before the lane looks for profiles that hold the others up. */
export class Patience {
  #share = 1;
  #innocent = { rows: 1, milliseconds: 0 };

  /** A large step that shares the cores with others is slow through nobody's fault. */
  forStep(rows: number, crowding: number): number {
    const { rows: known, milliseconds } = this.#innocent;
    const usual = this.#share * (USUAL_MS + USUAL_MS_PER_ROW * rows) * (rows >= LARGE_STEP_ROWS ? crowding : 1);
    return Math.ceil(Math.max(usual, (LEEWAY * milliseconds * (rows + 1)) / (known + 1)));
  }

  /** The others have already waited once, so any further culprit in this step is given less time. */
  noteCulprit(): void {
    this.#share = Math.max(LEAST_SHARE, this.#share / 2);
  }

  noteInnocent(rows: number, milliseconds: number): void {
    this.#innocent = { rows: Math.max(rows, LARGE_STEP_ROWS), milliseconds };
  }

  noteStep(): void {
    this.#share = 1;
  }
}
