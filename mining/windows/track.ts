// One call of an aggregate in one partition: its window, its clock and, for a classifier, its score.
import type { Result, Row, Runner, Value, Window } from '../core/aggregate.js';
import { type Keeper, keeperOf } from './keeper.js';

/** A batch of rows, one array for each column. */
export type Columns = readonly (readonly Value[])[];

/** Which columns a call reads. A row whose `filter` is NULL takes its place in the window, but is not fed. */
export interface Reads {
  readonly columns: readonly number[];
  readonly filter: number | null;
  readonly time: number | null;
}

export interface TrackState {
  readonly kept: unknown;
  /** The newest so far. */
  time: number;
  label: Value;
  tested: number;
  correct: number;
  repeated: number;
}

/** A result may share its arrays with the state that it came from. */
function detach(result: Result): Result {
  return Array.isArray(result) ? result.map(detach) : (result ?? null);
}

export class Track {
  readonly #keeper: Keeper;

  constructor(
    readonly runner: Runner<unknown>,
    readonly window: Window,
    readonly reads: Reads,
    readonly classifies = false,
  ) {
    this.#keeper = keeperOf(runner, window);
  }

  initialize(): TrackState {
    return { kept: this.#keeper.initialize(), time: -Infinity, label: null, tested: 0, correct: 0, repeated: 0 };
  }

  rowAt(columns: Columns, at: number): Row | null {
    const { columns: wanted, filter } = this.reads;
    if (filter !== null && columns[filter][at] === null) return null;
    const row = new Array<Value>(wanted.length);
    for (let i = 0; i < wanted.length; i++) row[i] = columns[wanted[i]][at];
    return row;
  }

  /**
   * Moves the clock to a row, and returns whether the row is late.
   * One that is, or has no finite time, counts as of the newest time so far.
   */
  tick(state: TrackState, columns: Columns, at: number, count: number): boolean {
    const time = this.reads.time === null ? count : columns[this.reads.time][at];
    if (typeof time !== 'number' || !Number.isFinite(time) || time < state.time) return true;
    state.time = time;
    return false;
  }

  /** `end` is that of the slide under way, in a time window that has slides. */
  add(state: TrackState, row: Row | null, end = state.time): void {
    if (state.time === -Infinity) return;
    this.#keeper.evict(state.kept, end - this.window.size + (this.window.unit === 'rows' ? 1 : 0));
    if (row) this.#keeper.add(state.kept, row, state.time);
  }

  current(state: TrackState): unknown {
    return this.#keeper.current(state.kept);
  }

  result(state: TrackState, end?: number): Result {
    if (state.time === -Infinity) return null;
    if (end !== undefined) this.#keeper.evict(state.kept, end - this.window.size);
    return detach(this.runner.terminate(this.current(state), end ?? state.time));
  }

  /** The results for rows that are not learnt from. `model` is a learner's current state. */
  apply(model: unknown, columns: Columns, rows: readonly number[], results: Result[], progress: () => void): void {
    for (const at of rows) {
      const row = this.rowAt(columns, at);
      results[at] = row && detach(this.runner.apply?.(model, row) ?? null);
      progress();
    }
  }

  score(state: TrackState, label: Value, predicted: Result): void {
    if (label === null) return;
    if (predicted !== null) {
      state.tested++;
      if (predicted === label) state.correct++;
      if (state.label === label) state.repeated++;
    }
    state.label = label;
  }

  convert(state: TrackState, way: 'save' | 'load'): TrackState {
    return {
      ...state,
      kept: this.#keeper.map(state.kept, (inner) => (this.runner[way] ? this.runner[way](inner) : inner)),
    };
  }
}
