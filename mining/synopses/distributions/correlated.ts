// Correlated aggregates (Gehrke, Korn and Srivastava, 2001): a count or sum over the rows whose value passes a
// threshold that is itself an aggregate.
// The threshold moves, so the weight on each side of it is read from a summary of ranks.
// A threshold that follows the minimum only falls:
// as in the paper, the summary then leaves out what is above it, and starts again when all that it holds has been
// passed.
import {
  type Aggregate,
  defineAggregate,
  type Parameter,
  type Row,
  type Runner,
  type Value,
  type Window,
} from '../../core/aggregate.js';
import { answer, type BoundsOption, type Estimate, estimateOf } from '../core/estimate.js';
import { accumulate, createSum, isUsable, type Sum, totalOf } from '../core/numbers.js';
import { BOUNDS, error } from '../core/options.js';
import { type Ranked, ranksFor } from './ranks.js';

interface Options extends BoundsOption {
  comparison: '<' | '<=' | '>' | '>=';
  versus: 'avg' | 'min' | 'max';
  times: number;
  plus: number;
  error: number;
}

interface Correlated {
  /** Every value, for their number and their minimum. */
  readonly all: Ranked;
  readonly values: Sum;
  readonly amounts: Sum;
  /** The values weighted by their positive amounts, and by their negative ones. */
  readonly weighted: Ranked[];
}

function runCorrelated(options: Options, window: Window, amountOf: (row: Row) => Value): Runner<Correlated> {
  const ranks = ranksFor(window, options.error);
  // The maximum is the minimum of the negated values.
  const flip = options.versus === 'max' ? -1 : 1;
  const wantsBelow = options.comparison.startsWith('<') === flip > 0;
  const orEqual = options.comparison.endsWith('=') === wantsBelow;
  const focuses = options.versus !== 'avg' && !ranks.remove;

  function thresholdOf({ all, values }: Correlated): number {
    const least = ranks.least(all)!;
    const base =
      options.versus === 'avg'
        ? Math.max(least, Math.min(totalOf(values) / all.total, ranks.at(all, all.total)[0]))
        : least;
    return options.times * base + flip * options.plus;
  }

  function change(state: Correlated, row: Row, sign: 1 | -1): void {
    const given = row[row.length - 1];
    if (!isUsable(given)) return;
    const [value, amount] = [flip * given, amountOf(row)];
    if (sign > 0) ranks.add(state.all, value, 1);
    else ranks.remove?.(state.all, value);
    accumulate(state.values, sign * value);
    if (!isUsable(amount) || amount === 0) return;
    accumulate(state.amounts, sign * amount);
    const side = amount > 0 ? 0 : 1;
    if (sign < 0) return ranks.remove?.(state.weighted[side], value);
    if (focuses) {
      const threshold = thresholdOf(state);
      if (value > threshold) return;
      if (state.weighted[side].total > 0 && ranks.below(state.weighted[side], threshold, true)[1] === 0)
        state.weighted[side] = ranks.create();
    }
    ranks.add(state.weighted[side], value, Math.abs(amount));
  }

  function merge(state: Correlated, later: Correlated): void {
    ranks.merge?.(state.all, later.all);
    accumulate(state.values, totalOf(later.values));
    accumulate(state.amounts, totalOf(later.amounts));
    state.weighted.forEach((weighted, side) => ranks.merge?.(weighted, later.weighted[side]));
  }

  function estimate(state: Correlated): Estimate {
    if (state.all.total === 0) return [0, 0, 0];
    const threshold = thresholdOf(state);
    const [positive, negative] = state.weighted.map((weighted) => ranks.below(weighted, threshold, orEqual));
    const below = [positive[0] - negative[1], positive[1] - negative[0]];
    const [low, high] = wantsBelow ? below : [totalOf(state.amounts) - below[1], totalOf(state.amounts) - below[0]];
    return [(low + high) / 2, low, high];
  }

  return {
    initialize: () => ({
      all: ranks.create(),
      values: createSum(),
      amounts: createSum(),
      weighted: [ranks.create(), ranks.create()],
    }),
    iterate: (state, row) => change(state, row, 1),
    ...(ranks.merge ? { merge } : { expire: (state, row) => change(state, row, -1) }),
    terminate(state) {
      const found = estimate(state);
      return answer(options, amountOf === one ? [Math.round(found[0]!), found[1], found[2]] : found);
    },
  };
}

const one = (): number => 1;

function defineCorrelated(name: string, type: string, amounts: Parameter[], amountOf: (row: Row) => Value): Aggregate {
  return defineAggregate<Correlated, Options>({
    name,
    parameters: [...amounts, { name: 'value', kind: 'number' }],
    options: {
      comparison: { type: 'text', default: '>', choices: ['<', '<=', '>', '>='] },
      versus: { type: 'text', default: 'avg', choices: ['avg', 'min', 'max'] },
      times: { type: 'number', default: 1, above: 0 },
      plus: { type: 'number', default: 0 },
      error: error(0.01, 0.0001),
      bounds: BOUNDS,
    },
    returns: estimateOf(type),
    prepare: ({ options, window }) => runCorrelated(options, window, amountOf),
  });
}

export const correlatedCount = defineCorrelated('correlated_count', 'bigint', [], one);
export const correlatedSum = defineCorrelated(
  'correlated_sum',
  'double precision',
  [{ name: 'amount', kind: 'number' }],
  (row) => row[0],
);
