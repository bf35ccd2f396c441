// Quantiles, and the equi-depth histogram whose edges they are.
import { defineAggregate } from '../../core/aggregate.js';
import { answer, type BoundsOption, columnsOf, estimateOf, UNKNOWN } from '../core/estimate.js';
import { BOUNDS, error } from '../core/options.js';
import { BUCKET_COLUMNS, buckets } from './buckets.js';
import { rankOf, ranksFor, runRanks } from './ranks.js';

export const approxQuantile = defineAggregate<unknown, BoundsOption & { fraction: number; error: number | null }>({
  name: 'approx_quantile',
  parameters: [{ name: 'value', kind: 'number' }],
  options: { fraction: { type: 'number', min: 0, max: 1 }, error: error(null, 0.0001), bounds: BOUNDS },
  returns: estimateOf('double precision'),
  prepare({ options, window }) {
    const { fraction } = options;
    // To within 1%, the 99th percentile could be the maximum. The extremes themselves are always exact.
    const tail = Math.min(fraction, 1 - fraction) || 1;
    const ranks = ranksFor(window, options.error ?? Math.max(0.0001, Math.min(0.01, tail / 10)));
    return runRanks(ranks, (state) =>
      answer(options, state.total === 0 ? UNKNOWN : ranks.at(state, rankOf(fraction, state))),
    );
  },
});

export const equiDepthHistogram = defineAggregate<unknown, { buckets: number; error: number | null }>({
  name: 'equi_depth_histogram',
  parameters: [{ name: 'value', kind: 'number' }],
  options: { buckets: buckets(1000), error: error(null, 0.0001) },
  returns: { columns: [...BUCKET_COLUMNS, ...columnsOf('bigint', 'low', 'high')] },
  prepare({ options, window }) {
    const ranks = ranksFor(window, options.error ?? Math.min(0.01, 0.1 / options.buckets));
    return runRanks(ranks, (state) => {
      const rows: number[][] = [];
      let from = ranks.least(state);
      let before: readonly number[] = [0, 0];
      for (let bucket = 1; from !== undefined && bucket <= options.buckets; bucket++) {
        const [to] = ranks.at(state, Math.ceil((bucket * state.total) / options.buckets));
        if (rows.length > 0 && to <= from) continue;
        const upTo = ranks.below(state, to, true);
        const count = Math.round((upTo[0] + upTo[1]) / 2) - Math.round((before[0] + before[1]) / 2);
        rows.push([
          rows.length + 1,
          from,
          to,
          Math.max(0, count),
          Math.max(0, upTo[0] - before[1]),
          upTo[1] - before[0],
        ]);
        [from, before] = [to, upTo];
      }
      return rows;
    });
  },
});
