// The V-optimal histogram: the buckets within which the frequencies vary least. The frequencies are exact counts on a
// grid, and the buckets come from the dynamic programme of Jagadish and others (1998).
import { BadCall, defineAggregate } from '../../core/aggregate.js';
import { BUCKET_COLUMNS, buckets } from './buckets.js';
import { type Cells, runGrid } from './grid.js';

/**
 * Totals before each place where the frequency changes, and at the end. Some best histogram has all its edges there.
 */
function runsOf(counts: Float64Array): { places: number[]; sums: number[]; squares: number[] } {
  const [places, sums, squares] = [[0], [0], [0]];
  for (let i = 0, sum = 0, square = 0; i < counts.length; i++) {
    sum += counts[i];
    square += counts[i] ** 2;
    if (i + 1 < counts.length && counts[i + 1] === counts[i]) continue;
    places.push(i + 1);
    sums.push(sum);
    squares.push(square);
  }
  return { places, sums, squares };
}

function histogram({ first, width, sums: counts }: Cells, size: number): number[][] {
  const { places, sums, squares } = runsOf(counts);
  const runs = places.length - 1;
  const cost = (from: number, to: number): number =>
    squares[to] - squares[from] - (sums[to] - sums[from]) ** 2 / (places[to] - places[from]);

  // After each round, `best[to]` is the least cost of the runs before `to` in one more bucket, the last of which begins
  // at `cuts[round][to]`.
  let best = Float64Array.from(places, (_, to) => (to === 0 ? 0 : cost(0, to)));
  const cuts = [new Int32Array(runs + 1)];
  for (let round = 1; round < Math.min(size, runs); round++) {
    const [next, cut] = [new Float64Array(runs + 1).fill(Infinity), new Int32Array(runs + 1)];
    for (let to = round + 1; to <= runs; to++) {
      for (let from = to - 1; from >= round; from--) {
        const last = cost(from, to);
        // An earlier cut costs at least this bucket, and the runs before it in as many buckets as are allowed now.
        if (last + (from > round ? next[from] : 0) >= next[to]) break;
        if (best[from] + last < next[to]) [next[to], cut[to]] = [best[from] + last, from];
      }
    }
    best = next;
    cuts.push(cut);
  }

  const rows: number[][] = [];
  for (let to = runs, round = cuts.length - 1; to > 0; round--) {
    const from = cuts[round][to];
    rows.unshift([
      round + 1,
      (first + places[from]) * width,
      (first + places[to]) * width,
      sums[to] - sums[from],
      width,
      Math.sqrt(Math.max(0, cost(from, to))),
    ]);
    to = from;
  }
  return rows;
}

export const vOptimalHistogram = defineAggregate<unknown, { buckets: number; resolution: number }>({
  name: 'v_optimal_histogram',
  parameters: [{ name: 'value', kind: 'number' }],
  options: { buckets: buckets(100), resolution: { type: 'integer', default: 256, min: 2, max: 2048 } },
  returns: {
    columns: [
      ...BUCKET_COLUMNS,
      { name: 'step', type: 'double precision' },
      { name: 'error', type: 'double precision' },
    ],
  },
  prepare({ options: { buckets: size, resolution }, window }) {
    if (size > resolution)
      throw new BadCall(
        `v_optimal_histogram cannot make ${size} buckets from ${resolution} cells; raise its resolution`,
      );
    return runGrid(
      window,
      resolution,
      () => 1,
      (cells) => histogram(cells, size),
    );
  },
});
