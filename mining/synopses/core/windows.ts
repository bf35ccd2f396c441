// How a synopsis follows a bounded window: by merging one summary for each pane, or by taking rows out as they leave.
import type { Result, Row, Runner, Window } from '../../core/aggregate.js';
import { slidesMakePanes } from '../../windows/panes.js';

export const holdsRows = (window: Window): boolean => window.size !== Infinity && !slidesMakePanes(window);

export const mergesPanes = ({ size, slide }: Window): boolean => size !== Infinity && size !== slide;

/** A synopsis that is a sum over its rows, so that adding a row with the sign -1 takes it out. */
export interface Linear<State> {
  initialize(this: void): State;
  add(state: State, row: Row, sign: 1 | -1): void;
  merge(this: void, state: State, later: State): void;
  terminate(this: void, state: State): Result;
}

interface Renewed<State> {
  current: State;
  /** The newest rows, none of which has left. */
  next: State;
  inCurrent: number;
  inNext: number;
}

/**
 * Subtraction leaves traces: rounding errors, and room made for rows that have gone.
 * So once in each window, a state that has only been added to takes over.
 */
function renewed<State>(synopsis: Linear<State>): Runner<Renewed<State>> {
  return {
    initialize: () => ({ current: synopsis.initialize(), next: synopsis.initialize(), inCurrent: 0, inNext: 0 }),
    iterate(state, row) {
      synopsis.add(state.current, row, 1);
      if (state.inCurrent++ === 0) return;
      synopsis.add(state.next, row, 1);
      state.inNext++;
    },
    expire(state, row) {
      if (--state.inCurrent > state.inNext) synopsis.add(state.current, row, -1);
      else [state.current, state.next, state.inNext] = [state.next, synopsis.initialize(), 0];
    },
    terminate: (state) => synopsis.terminate(state.current),
  };
}

export function runLinear<State>(window: Window, synopsis: Linear<State>): Runner<unknown> {
  if (holdsRows(window)) return renewed(synopsis);
  const { initialize, merge, terminate } = synopsis;
  const runner: Runner<State> = { initialize, iterate: (state, row) => synopsis.add(state, row, 1), merge, terminate };
  return runner;
}
