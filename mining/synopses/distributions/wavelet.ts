// The largest Haar wavelet coefficients of a signal to which each row adds an amount at a position (Matias, Vitter and
// Wang, 1998; Gilbert and others, 2001). The basis is orthonormal, so no other choice of as many leaves a smaller
// squared error, which is that of the dropped ones.
// `argus.wavelet_range` reads the result.
import { defineAggregate } from '../../core/aggregate.js';
import { select } from '../core/numbers.js';
import { type Cells, runGrid } from './grid.js';

/**
 * Coefficient 0 is the constant.
 * Coefficient 2^level + i is positive on the first half of the ith of 2^level equal parts, and negative on the second.
 */
function transform(signal: Float64Array): Float64Array {
  const size = 2 ** Math.ceil(Math.log2(Math.max(1, signal.length)));
  const [sums, coefficients] = [new Float64Array(size), new Float64Array(size)];
  sums.set(signal);
  for (let parts = size >> 1; parts > 0; parts >>= 1) {
    const scale = Math.sqrt(size / parts);
    for (let i = 0; i < parts; i++) {
      coefficients[parts + i] = (sums[2 * i] - sums[2 * i + 1]) / scale;
      sums[i] = sums[2 * i] + sums[2 * i + 1];
    }
  }
  coefficients[0] = sums[0] / Math.sqrt(size);
  return coefficients;
}

function synopsis({ first, width, sums }: Cells, count: number): string {
  const all = transform(sums);
  const sizes = all.map(Math.abs);
  const largestDropped = count < all.length ? select(sizes, all.length - count - 1) : 0;
  let tiesToKeep = largestDropped === 0 ? 0 : count - sizes.filter((size) => size > largestDropped).length;
  const coefficients: Record<number, number> = {};
  let dropped = 0;
  all.forEach((coefficient, i) => {
    const size = Math.abs(coefficient);
    if (size > largestDropped || (size === largestDropped && tiesToKeep-- > 0)) coefficients[i] = coefficient;
    else dropped += size * size;
  });
  return JSON.stringify({
    start: first * width,
    step: width,
    cells: all.length,
    error: Math.sqrt(dropped),
    largest_dropped: largestDropped,
    coefficients,
  });
}

export const haarWavelet = defineAggregate<unknown, { coefficients: number; resolution: number }>({
  name: 'haar_wavelet',
  parameters: [
    { name: 'position', kind: 'number' },
    { name: 'amount', kind: 'number' },
  ],
  options: {
    coefficients: { type: 'integer', default: 32, min: 1, max: 65_536 },
    resolution: { type: 'integer', default: 1024, min: 2, max: 65_536 },
  },
  returns: 'jsonb',
  prepare: ({ options, window }) =>
    runGrid(
      window,
      options.resolution,
      (row) => row[1],
      (cells) => synopsis(cells, options.coefficients),
    ),
});
