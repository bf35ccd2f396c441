// Where values stand in order. Each has a positive weight, which is 1 where rows are counted.
import type { Result, Row, Runner, Window } from '../../core/aggregate.js';
import { isUsable } from '../core/numbers.js';
import { holdsRows, mergesPanes } from '../core/windows.js';
import { greenwaldKhanna } from './greenwald-khanna.js';
import { SORTED_BLOCKS } from './sorted-blocks.js';

export interface Ranked {
  total: number;
}

/** It offers `remove` or `merge`. */
export interface Ranks<State extends Ranked = Ranked> {
  create(this: void): State;
  add(state: State, value: number, weight: number): void;
  /** Takes out the oldest entry of this value. */
  remove?(state: State, value: number): void;
  merge?(this: void, state: State, later: State): void;
  /** Exact, and undefined when there are no values. */
  least(state: State): number | undefined;
  /** Bounds on the weight of the values below this one, or not above it. */
  below(state: State, value: number, orEqual: boolean): readonly [low: number, high: number];
  /** For weights of 1: a value of about this rank, counted from 1, and two between which the exact one lies. */
  at(state: State, rank: number): readonly [estimate: number, low: number, high: number];
}

export function ranksFor(window: Window, error: number): Ranks {
  return holdsRows(window) ? SORTED_BLOCKS : greenwaldKhanna(error, mergesPanes(window));
}

/** The rank of a fraction, as `percentile_disc` has it. */
export const rankOf = (fraction: number, { total }: Ranked): number => Math.max(1, Math.ceil(fraction * total));

/** Ranks the first argument. */
export function runRanks(ranks: Ranks, terminate: (state: Ranked) => Result): Runner<Ranked> {
  const expire = (state: Ranked, row: Row): void => {
    if (isUsable(row[0])) ranks.remove?.(state, row[0]);
  };
  return {
    initialize: ranks.create,
    iterate(state, row) {
      if (isUsable(row[0])) ranks.add(state, row[0], 1);
    },
    ...(ranks.merge ? { merge: ranks.merge } : { expire }),
    terminate,
  };
}
