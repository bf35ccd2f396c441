// Naive Bayes. Over a bounded window, each row is subtracted from the counts as it leaves.
import type { Call, Value } from '../core/aggregate.js';
import { createQueue } from '../core/queue.js';
import { defineClassifier, featureName, labelOf, type Learner } from './core/classifier.js';
import { countRow, type Counts, createCounts, forgetRow, limitOptions, type Limits } from './counts/counts.js';
import { COUNT, deviation, MEAN, slotOf } from './counts/moments.js';
import { mostProbable, posterior } from './counts/posterior.js';
import { type Recent, remember, takeExpired } from './counts/recent.js';

interface Model {
  readonly counts: Counts;
  readonly recent: Recent;
}

function describeCounts(call: Call<Limits>, { classes, features }: Counts): Record<string, Value>[] {
  return classes.flatMap(({ label, rows, moments, categories }) => {
    const whole = { label, feature: null, category: null, count: rows, mean: null, stddev: null };
    return [
      whole,
      ...features.flatMap((index): Record<string, Value>[] => {
        const [feature, at, own] = [featureName(call, index), slotOf(index), categories[index]];
        if (own) return [...own].map(([category, count]) => ({ ...whole, feature, category, count }));
        return moments[at + COUNT] > 0
          ? [
              {
                ...whole,
                feature,
                count: moments[at + COUNT],
                mean: moments[at + MEAN],
                stddev: deviation(moments, at),
              },
            ]
          : [];
      }),
    ];
  });
}

export const naiveBayes = defineClassifier<Limits>('naive_bayes', limitOptions(100_000), (call): Learner<Model> => {
  const { window, options } = call;
  const bounded = window.size < Infinity;
  return {
    create: () => ({ counts: createCounts(bounded), recent: createQueue() }),
    step({ counts, recent }, row, time) {
      if (bounded) for (let old; (old = takeExpired(recent, window, time));) forgetRow(counts, old);
      const predicted = mostProbable(counts, row);
      if (labelOf(row) !== null) countRow(counts, bounded ? remember(recent, row, time) : row, options);
      return predicted;
    },
    predict: ({ counts }, row) => mostProbable(counts, row),
    probabilities: ({ counts }, row) => posterior(counts, row),
    describe: ({ counts }) => describeCounts(call, counts),
  };
});
