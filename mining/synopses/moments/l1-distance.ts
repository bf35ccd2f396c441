// Indyk's sketch (2000).
// Each cell sums the keys' differences, each times a Cauchy variate that the key and the cell determine.
// Such a sum is a Cauchy variate times the L1 norm, so the median of the cells' sizes estimates that norm.
import { defineAggregate } from '../../core/aggregate.js';
import { answer, type BoundsOption, type Estimate, estimateOf, exactly, within } from '../core/estimate.js';
import { hash, mix, stepOf } from '../core/hash.js';
import { accumulate, addTo, createSum, median, type Sum, totalOf } from '../core/numbers.js';
import { BOUNDS, error, failure } from '../core/options.js';
import { runLinear } from '../core/windows.js';
import { differenceOf, TWO_STREAMS } from './difference.js';

interface Sketch {
  /** Differences that are not in the cells. A key costs a visit to every cell, so its rows are summed here first. */
  readonly pending: Map<string, number>;
  /** The L1 norm of `pending`. */
  norm: Sum;
  cells: Float64Array | null;
  /** The cells' estimate, until they change. */
  estimate: number | null;
}

const MAX_PENDING = 8192;
/** What a merger of panes leaves pending is put in the cells again for every result. */
const MAX_MERGED = 2048;

/**
 * The share of the error that is spent on leaving pending keys out, so that a result after each row need not touch the
 * cells.
 */
const DEFERRED = 0.1;

/** The tangent of u × π / 2, to four digits and in a fraction of the time, for u spread evenly between -1 and 1. */
function cauchy(bits: number): number {
  const u = (bits + 0.5) * 2 ** -31;
  const square = u * u;
  return (u * (1.5707963 - square * (0.27887 + square * (0.01685 + square * 0.0018368)))) / (1 - square);
}

function project(cells: Float64Array, key: string, amount: number): void {
  const hashed = hash(key);
  const step = stepOf(hashed);
  for (let i = 0, bits = hashed | 0; i < cells.length; i++, bits = (bits + step) | 0)
    cells[i] += amount * cauchy(mix(bits));
}

/** By Hoeffding's inequality. Being too high is the likelier failure. */
function cellsFor(error: number, failure: number): number {
  const margin = (2 / Math.PI) * Math.atan(1 + error) - 0.5;
  return Math.ceil(Math.log(2 / failure) / (2 * margin ** 2)) | 1;
}

export const approxL1Distance = defineAggregate<unknown, BoundsOption & { error: number; failure: number }>({
  name: 'approx_l1_distance',
  parameters: TWO_STREAMS,
  options: { error: error(0.1, 0.02), failure: failure(0.01), bounds: BOUNDS },
  returns: estimateOf('double precision'),
  prepare({ options, window }) {
    const ownError = options.error * (1 - DEFERRED);
    const size = cellsFor(ownError, options.failure);
    const deferrable = (options.error * DEFERRED) / (1 + options.error) ** 2;

    function changeCells(sketch: Sketch): Float64Array {
      sketch.estimate = null;
      return (sketch.cells ??= new Float64Array(size));
    }

    function flush(sketch: Sketch): void {
      for (const [key, amount] of sketch.pending) project(changeCells(sketch), key, amount);
      sketch.pending.clear();
      sketch.norm = createSum();
    }

    function add(sketch: Sketch, key: string, amount: number): void {
      const before = addTo(sketch.pending, key, amount);
      accumulate(sketch.norm, -Math.abs(before));
      accumulate(sketch.norm, Math.abs(before + amount));
      if (sketch.pending.size > MAX_PENDING) flush(sketch);
    }

    function estimate(sketch: Sketch): Estimate {
      const { cells } = sketch;
      if (!cells) return exactly(totalOf(sketch.norm));
      if (totalOf(sketch.norm) > deferrable * (sketch.estimate ?? 0)) flush(sketch);
      return within((sketch.estimate ??= median(cells.map(Math.abs))), options.error);
    }

    return runLinear<Sketch>(window, {
      initialize: () => ({ pending: new Map(), norm: createSum(), cells: null, estimate: null }),
      add(sketch, row, sign) {
        const difference = differenceOf(row);
        if (difference !== 0) add(sketch, row[0] as string, sign * difference);
      },
      merge(sketch, later) {
        for (const [key, amount] of later.pending) add(sketch, key, amount);
        if (sketch.cells || later.cells || sketch.pending.size > MAX_MERGED) flush(sketch);
        if (!later.cells) return;
        const cells = changeCells(sketch);
        for (let i = 0; i < size; i++) cells[i] += later.cells[i];
      },
      terminate: (sketch) => answer(options, estimate(sketch)),
    });
  },
});
