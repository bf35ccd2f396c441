import { findAggregate, makeCall } from '../../../mining/core/call.js';
import { CLASSIFIERS } from '../../../mining/classifiers/index.js';
import { createRandom, uniform } from '../../../mining/core/random.js';

export const NAMES = CLASSIFIERS.map(({ name }) => name);
export const ENSEMBLES = ['weighted_bagging', 'adaptive_boosting', 'inductive_transfer'];

export const preceding = (rows) => ({ size: rows + 1, slide: null, unit: 'rows' });
export const lasting = (size) => ({ size, slide: null, unit: 'time' });

/** `kinds` has a letter for each feature: n if it is numeric, and c if not. The features are named f1, f2 and so on. */
export function start(name, kinds, { options = {}, window = undefined, others = [] } = {}) {
  const known = [...CLASSIFIERS, ...others];
  const aggregate = findAggregate(known, name);
  const args = [...`c${kinds}`].map((kind, i) => ({ name: `f${i}`, numeric: kind === 'n' }));
  const runner = aggregate.prepare(makeCall(known, aggregate, args, options, window));
  let count = 0;
  const model = {
    runner,
    state: runner.initialize(),
    step(row, time = count + 1) {
      count++;
      runner.iterate(model.state, row, time);
      return runner.terminate(model.state, time);
    },
    feed: (rows) => rows.map((row) => model.step(row)),
    apply: (...features) => runner.apply(model.state, [null, ...features]),
    describe: () => runner.describe(model.state),
    /** The share of these rows that it predicts before learning them. */
    score: (rows) => rows.filter((row) => model.step(row) === row[0]).length / rows.length,
  };
  return model;
}

export function make(count, row, seed = 1) {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, i) => row(() => uniform(random), i));
}

/** Rows of three uniform features, labelled by a rule. */
export function ruled(count, rule, seed = 1) {
  return make(
    count,
    (next) => {
      const x = [next(), next(), next()];
      return [String(rule(...x)), ...x];
    },
    seed,
  );
}

const ODD = [null, NaN, Infinity, -Infinity, 1e308, -1e99, 1e18, 5e-324, -0];

/**
 * Of kinds nncnc: odd values, a constant column, an identifier, missing labels, and a rule that flips every 700 rows.
 */
export function messy(count, seed = 1) {
  return make(
    count,
    (next, i) => {
      const [x, colour] = [next(), ['red', 'green', '__proto__', '', null][Math.floor(next() * 5)]];
      const label = next() < 0.1 ? null : colour === 'red' ? 'c' : x > 0.5 === i % 1400 < 700 ? 'a' : '';
      return Object.freeze([
        label,
        x,
        next() < 0.05 ? ODD[Math.floor(next() * ODD.length)] : next(),
        colour,
        7,
        `id${i}`,
      ]);
    },
    seed,
  );
}
