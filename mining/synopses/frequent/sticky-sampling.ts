// Sticky Sampling (Manku and Motwani, 2002).
// An item gets a counter with chance 1 / rate, and is counted exactly from then on.
// The rate doubles whenever the stream does, so about 2t counters are in use however long it runs.
import { type Coin, createCoin, geometric, toss } from '../core/coin.js';
import { addTo } from '../core/numbers.js';
import { failure, SEED } from '../core/options.js';
import { mergesPanes } from '../core/windows.js';
import { type Counted, defineFrequent } from './frequent.js';

interface Sticky extends Counted {
  readonly counts: Map<string, number>;
  readonly coin: Coin;
  rate: number;
}

/** A count can fall short in its pane, in its block of panes, in a run of blocks, and in the whole window. */
const MERGED_LOSSES = 4;

export const stickySampling = defineFrequent<Sticky, { failure: number; seed: number }>(
  'sticky_sampling',
  { failure: failure(0.001), seed: SEED },
  (options, window) => {
    const { support, error, seed } = options;
    const t = ((mergesPanes(window) ? MERGED_LOSSES : 1) * Math.log(1 / (support * options.failure))) / error;
    const draw = (state: Sticky): number => toss(state.coin, seed, state.rows);

    /** What a count taken at an earlier rate would have been at the present one. */
    function thin(state: Sticky, count: number, earlier: number): number {
      if (earlier === state.rate || draw(state) < earlier / state.rate) return count;
      return Math.max(0, count - 1 - geometric(draw(state), 1 / state.rate));
    }

    function slowDown(state: Sticky): void {
      const earlier = state.rate;
      while (state.rows > 2 * t * state.rate) state.rate *= 2;
      if (state.rate !== earlier)
        for (const [item, count] of state.counts) addTo(state.counts, item, thin(state, count, earlier) - count);
    }

    return {
      initialize: () => ({ rows: 0, counts: new Map(), coin: createCoin(), rate: 1 }),
      add(state, item, time) {
        state.coin.start ??= time;
        slowDown(state);
        const count = state.counts.get(item);
        if (count !== undefined) state.counts.set(item, count + 1);
        else if (state.rate === 1 || draw(state) * state.rate < 1) state.counts.set(item, 1);
      },
      merge(state, later) {
        state.coin.start ??= later.coin.start;
        slowDown(state);
        for (const [item, count] of later.counts)
          addTo(state.counts, item, state.counts.has(item) ? count : thin(state, count, later.rate));
      },
      items: ({ counts }) => counts.keys(),
      count({ counts, rate, rows }, item) {
        const count = counts.get(item) ?? 0;
        return [count, count, rate === 1 ? count : count + Math.floor(error * rows)];
      },
    };
  },
);
