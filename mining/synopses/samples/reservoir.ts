// A uniform sample without replacement: each row draws a random priority, and the least priorities are the sample.
// That is the distribution of Vitter's reservoir (1985), and unlike his it can be merged and can follow a window.
import type { Value } from '../../core/aggregate.js';
import { type Coin, geometric, toss } from '../core/coin.js';

interface Entry {
  readonly value: Value;
  readonly priority: number;
}

interface Reservoir {
  rows: number;
  entries: Entry[];
  /** No greater priority can be in the sample. */
  threshold: number;
  /** The rows to pass over before the next whose priority is below the threshold, as in Li's Algorithm L (1994). */
  skip: number;
}

/** It offers `expire` or `merge`. */
export interface Sampler<State extends { rows: number } = { rows: number }> {
  create(): State;
  add(state: State, value: Value, coin: Coin): void;
  expire?(state: State): void;
  merge?(state: State, later: State): void;
  sample(state: State): Value[];
}

export function reservoir(size: number, seed: number): Sampler<Reservoir> {
  function trim(state: Reservoir): void {
    state.entries.sort((a, b) => a.priority - b.priority);
    if (state.entries.length > size) state.entries.length = size;
  }

  return {
    create: () => ({ rows: 0, entries: [], threshold: 1, skip: 0 }),
    add(state, value, coin) {
      state.rows++;
      if (state.skip-- > 0) return;
      if (state.entries.push({ value, priority: toss(coin, seed, state.rows) * state.threshold }) >= 2 * size)
        trim(state);
      // Only here may the threshold move, since each skip is drawn for one threshold.
      if (state.entries.length === size)
        state.threshold = state.entries.reduce((most, { priority }) => Math.max(most, priority), 0);
      state.skip = geometric(toss(coin, seed, state.rows), state.threshold);
    },
    merge(state, later) {
      state.rows += later.rows;
      state.entries = state.entries.concat(later.entries);
      if (state.entries.length >= 2 * size) trim(state);
    },
    sample: ({ entries }) =>
      entries
        .sort((a, b) => a.priority - b.priority)
        .slice(0, size)
        .map(({ value }) => value),
  };
}
