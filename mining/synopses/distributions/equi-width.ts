// Exact counts in buckets of equal width, over a given range or over that of the values.
import { BadCall, defineAggregate, type Runner, type Window } from '../../core/aggregate.js';
import { isUsable } from '../core/numbers.js';
import { runLinear } from '../core/windows.js';
import { BUCKET_COLUMNS, buckets } from './buckets.js';
import { runGrid } from './grid.js';

/** Numbered as by `width_bucket`: 0 is below the range, and `size` + 1 above it. */
function runFixed(window: Window, size: number, from: number, to: number): Runner<unknown> {
  const edges = [-Infinity, ...Array.from({ length: size }, (_, i) => from + ((to - from) * i) / size), to, Infinity];

  function bucketOf(value: number): number {
    const near = Math.max(0, Math.min(size + 1, Math.floor(((value - from) / (to - from)) * size) + 1));
    // Rounding must not put a value outside the edges that are reported.
    return value < edges[near] ? near - 1 : value >= edges[near + 1] ? near + 1 : near;
  }

  return runLinear<Float64Array>(window, {
    initialize: () => new Float64Array(size + 2),
    add(counts, row, sign) {
      if (isUsable(row[0])) counts[bucketOf(row[0])] += sign;
    },
    merge: (counts, later) => later.forEach((count, i) => (counts[i] += count)),
    terminate: (counts) =>
      Array.from(counts, (count, i) => [i, edges[i], edges[i + 1], count]).filter(
        ([i, , , count]) => count > 0 || (i > 0 && i <= size),
      ),
  });
}

export const equiWidthHistogram = defineAggregate<
  unknown,
  { buckets: number; from_value: number | null; to_value: number | null }
>({
  name: 'equi_width_histogram',
  parameters: [{ name: 'value', kind: 'number' }],
  options: {
    buckets: buckets(10_000),
    from_value: { type: 'number', default: null },
    to_value: { type: 'number', default: null },
  },
  returns: { columns: BUCKET_COLUMNS },
  prepare({ options: { buckets: size, from_value: from, to_value: to }, window }) {
    if (from === null && to === null) {
      return runGrid(
        window,
        size,
        () => 1,
        ({ first, width, sums }) =>
          Array.from(sums, (count, i) => [i + 1, (first + i) * width, (first + i + 1) * width, count]),
      );
    }
    if (from === null || to === null || from >= to || !Number.isFinite((to - from) * size)) {
      throw new BadCall(
        'equi_width_histogram needs a from_value below its to_value, a finite distance away; give both, ' +
          'or neither to follow the values',
      );
    }
    return runFixed(window, size, from, to);
  },
});
