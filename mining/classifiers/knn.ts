// k-nearest neighbours (Cover and Hart, 1967) among the latest labelled rows.
import { BadCall, type Row } from '../core/aggregate.js';
import {
  addVote,
  defineClassifier,
  hasLeft,
  labelOf,
  type Learner,
  likeliest,
  type Probabilities,
} from './core/classifier.js';
import { distancesTo, vote } from './neighbours/search.js';
import { addRow, createStore, dropRow, sizeOf, type Store } from './neighbours/store.js';

interface Options {
  k: number;
  weighted: boolean;
  scale: 'adaptive' | 'none' | 'stddev';
  max_rows: number | null;
}

interface Model {
  readonly store: Store;
  /** A fading count of how many more rows standardized distances got right than plain ones. */
  lead: number;
}

const UNBOUNDED_ROWS = 1000;
const TIME_WINDOW_ROWS = 10_000;
const FADING = 0.999;
/** A smaller lead is too often luck. */
const MARGIN = 3;

export const knn = defineClassifier<Options>(
  'knn',
  {
    k: { type: 'integer', default: 5, min: 1, max: 1000 },
    weighted: { type: 'boolean', default: true },
    scale: { type: 'text', default: 'adaptive', choices: ['adaptive', 'none', 'stddev'] },
    max_rows: { type: 'integer', default: null, min: 1 },
  },
  ({ arguments: args, window, options: { k, weighted, scale, max_rows } }): Learner<Model> => {
    const limit =
      max_rows ?? (window.size === Infinity ? UNBOUNDED_ROWS : window.unit === 'time' ? TIME_WINDOW_ROWS : Infinity);
    if (k > limit) throw new BadCall(`knn cannot find ${k} neighbours among ${limit} rows; lower k or raise max_rows`);
    const metricOf = ({ lead }: Model): 'plain' | 'standard' =>
      scale === 'stddev' || (scale === 'adaptive' && lead > MARGIN) ? 'standard' : 'plain';
    const probabilities = (model: Model, row: Row): Probabilities =>
      vote(model.store, distancesTo(model.store, row)[metricOf(model)], k, weighted);
    return {
      create: () => ({ store: createStore(), lead: 0 }),
      step(model, row, time) {
        const { store } = model;
        while (sizeOf(store) > 0 && hasLeft(window, store.times[store.start], time)) dropRow(store);
        const [label, metric, distances] = [labelOf(row), metricOf(model), distancesTo(store, row)];
        const predicted = likeliest(vote(store, distances[metric], k, weighted));
        if (label === null) return predicted;
        if (scale === 'adaptive') {
          const other = likeliest(vote(store, distances[metric === 'plain' ? 'standard' : 'plain'], k, weighted));
          model.lead =
            model.lead * FADING +
            (metric === 'standard' ? 1 : -1) * (Number(predicted === label) - Number(other === label));
        }
        if (sizeOf(store) >= limit) dropRow(store);
        addRow(store, row, time, args);
        return predicted;
      },
      predict: (model, row) => likeliest(probabilities(model, row)),
      probabilities,
      describe(model) {
        const counts = new Map<string, number>();
        for (const label of model.store.labels.slice(model.store.start)) addVote(counts, label, 1);
        return [...counts].map(([label, count]) => ({
          label,
          count,
          scale: metricOf(model) === 'plain' ? 'none' : 'stddev',
        }));
      },
    };
  },
);
