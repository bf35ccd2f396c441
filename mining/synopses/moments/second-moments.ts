// What the AMS sketch answers: F2 is a·a, the size of a join is a·b, and the L2 distance is the root of the F2 of the
// difference.
import { defineAggregate, type Row, type Runner, type Window } from '../../core/aggregate.js';
import { answer, type BoundsOption, type Estimate, estimateOf, exactly, rounded, within } from '../core/estimate.js';
import { BOUNDS, error, failure } from '../core/options.js';
import { runLinear } from '../core/windows.js';
import { AA, AB, Ams, BB, type Sketch } from './ams.js';
import { differenceOf, TWO_STREAMS } from './difference.js';

type Options = BoundsOption & { error: number; failure: number };

const OPTIONS = { error: error(0.05, 0.01), failure: failure(0.01), bounds: BOUNDS };

function run(
  ams: Ams,
  options: Options,
  window: Window,
  add: (sketch: Sketch, row: Row, sign: number) => void,
  estimate: (sketch: Sketch) => Estimate,
): Runner<unknown> {
  return runLinear<Sketch>(window, {
    initialize: () => ams.create(),
    add,
    merge: (sketch, later) => ams.merge(sketch, later),
    terminate: (sketch) => answer(options, estimate(sketch)),
  });
}

/** Each argument is an item of one side. */
function countItems(ams: Ams): (sketch: Sketch, row: Row, sign: number) => void {
  return (sketch, row, sign) => {
    for (let side = 0; side < row.length; side++)
      if (row[side] !== null) ams.add(sketch, side, row[side] as string, sign);
  };
}

export const approxF2 = defineAggregate<unknown, Options>({
  name: 'approx_f2',
  parameters: [{ name: 'item', kind: 'text' }],
  options: OPTIONS,
  returns: estimateOf('double precision'),
  prepare({ options, window }) {
    const ams = new Ams(options.error, options.failure, 1);
    return run(ams, options, window, countItems(ams), (sketch) =>
      rounded(within(ams.estimate(sketch, AA), sketch.cells ? options.error : 0)),
    );
  },
});

export const approxJoinSize = defineAggregate<unknown, Options>({
  name: 'approx_join_size',
  parameters: [
    { name: 'a', kind: 'text' },
    { name: 'b', kind: 'text' },
  ],
  options: OPTIONS,
  returns: estimateOf('double precision'),
  prepare({ options, window }) {
    // The bounds rest on three estimates.
    const ams = new Ams(options.error, options.failure / 3, 2);
    return run(ams, options, window, countItems(ams), (sketch) => {
      const size = Math.max(0, ams.estimate(sketch, AB));
      if (!sketch.cells) return exactly(size);
      const margin =
        (options.error / (1 - options.error)) * Math.sqrt(ams.estimate(sketch, AA) * ams.estimate(sketch, BB));
      return rounded([size, Math.max(0, size - margin), size + margin]);
    });
  },
});

export const approxL2Distance = defineAggregate<unknown, Options>({
  name: 'approx_l2_distance',
  parameters: TWO_STREAMS,
  options: OPTIONS,
  returns: estimateOf('double precision'),
  prepare({ options, window }) {
    const ams = new Ams(1 - (1 - options.error) ** 2, options.failure, 1);
    const add = (sketch: Sketch, row: Row, sign: number): void => {
      const difference = differenceOf(row);
      if (difference !== 0) ams.add(sketch, 0, row[0] as string, sign * difference);
    };
    return run(ams, options, window, add, (sketch) =>
      within(Math.sqrt(Math.max(0, ams.estimate(sketch, AA))), sketch.cells ? options.error : 0),
    );
  },
});
