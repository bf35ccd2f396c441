// Three ways to ask Count-Min: for the frequent items, for the current row's item, and later in SQL for any item.
import { createHash } from 'node:crypto';
import { BadCall, defineAggregate, type Result, type Runner, type Window } from '../../core/aggregate.js';
import { answer, type BoundsOption, estimateOf, UNKNOWN } from '../core/estimate.js';
import { BOUNDS, error, failure } from '../core/options.js';
import { runLinear } from '../core/windows.js';
import { CountMin, createSketch, type Sketch } from './count-min.js';
import { type Count, type Counted, defineFrequent } from './frequent.js';

interface Hitters extends Counted, Sketch {
  /** Each had a large share when it last occurred, as any item that has one now must have had. */
  readonly candidates: Set<string>;
  pruneAt: number;
}

export const countMin = defineFrequent<Hitters, { failure: number }>(
  'count_min',
  { failure: failure(0.01) },
  (options) => {
    const sketch = new CountMin(options);
    const share = (options.support + options.error) / 2;
    const count = (state: Hitters, item: string): Count => sketch.count(state, item, state.rows);

    function nominate(state: Hitters, item: string): void {
      if (state.candidates.add(item).size <= state.pruneAt) return;
      for (const candidate of state.candidates)
        if (count(state, candidate)[0] + 1 <= share * state.rows) state.candidates.delete(candidate);
      state.pruneAt = 2 * state.candidates.size + 16;
    }

    return {
      initialize: () => ({ rows: 0, ...createSketch(), candidates: new Set(), pruneAt: 0 }),
      add(state, item) {
        if (sketch.add(state, item, 1) + 1 > share * state.rows) nominate(state, item);
      },
      merge(state, later) {
        sketch.merge(state, later);
        for (const item of later.candidates) nominate(state, item);
      },
      items: ({ candidates }) => candidates,
      count,
    };
  },
);

interface Points extends Counted, Sketch {
  /** Undefined until a row has come. */
  latest: string | null | undefined;
}

function runPoints(sketch: CountMin, window: Window, terminate: (state: Points) => Result): Runner<unknown> {
  return runLinear<Points>(window, {
    initialize: () => ({ rows: 0, ...createSketch(), latest: undefined }),
    add(state, row, sign) {
      const item = row[0] as string | null;
      if (sign > 0) state.latest = item;
      if (item === null) return;
      state.rows += sign;
      sketch.add(state, item, sign);
    },
    merge(state, later) {
      state.rows += later.rows;
      if (later.latest !== undefined) state.latest = later.latest;
      sketch.merge(state, later);
    },
    terminate,
  });
}

type Accuracy = { error: number; failure: number };

const ACCURACY = { error: error(0.001, 0.00001), failure: failure(0.01) };

export const countMinFrequency = defineAggregate<unknown, Accuracy & BoundsOption>({
  name: 'count_min_frequency',
  parameters: [{ name: 'item', kind: 'text' }],
  options: { ...ACCURACY, bounds: BOUNDS },
  returns: estimateOf('bigint'),
  prepare({ options, window }) {
    const sketch = new CountMin(options);
    return runPoints(sketch, window, (state) =>
      answer(options, state.latest == null ? UNKNOWN : sketch.count(state, state.latest, state.rows)),
    );
  },
});

/** `argus.count_min_point` must find the same cells, and SHA-256 is a hash that PostgreSQL has. */
const sha256 = (item: string): number => createHash('sha256').update(item).digest().readInt32BE(0);

export const countMinSketch = defineAggregate<unknown, Accuracy>({
  name: 'count_min_sketch',
  parameters: [{ name: 'item', kind: 'text' }],
  options: ACCURACY,
  returns: 'jsonb',
  prepare({ options, window, arguments: [{ numeric }] }) {
    if (window.slide === null)
      throw new BadCall(
        'count_min_sketch would write a whole sketch for every row; add a SLIDE, or use count_min_frequency',
      );
    const sketch = new CountMin(options, sha256);
    const { width, depth } = sketch;
    return runPoints(sketch, window, ({ rows, exact, cells }) =>
      JSON.stringify({
        rows,
        numeric,
        ...(cells
          ? { error: sketch.excess(rows), width, depth, cells: [...cells] }
          : { error: 0, counts: Object.fromEntries(exact) }),
      }),
    );
  },
});
