// The accuracy-weighted ensemble (Wang, Fan, Yu and Han, 2003). A member's weight is how far its mean squared error
// on the latest chunk is below that of guessing by the classes' shares, and the members with the most weight are kept.
import type { Row } from '../core/aggregate.js';
import { addVote, certainly, defineClassifier, labelOf, likeliest, type Probabilities } from './core/classifier.js';
import { type Base, prepareBase } from './ensemble/base.js';
import {
  average,
  chunked,
  type Ensemble,
  type EnsembleOptions,
  ensembleOptions,
  inRole,
  type Method,
  release,
} from './ensemble/chunks.js';

interface Own {
  /** The open chunk's rows of each class. */
  readonly classes: Map<string, number>;
}

function squaredError(opinion: Probabilities, label: string): number {
  return (1 - (opinion.get(label) ?? 0)) ** 2;
}

function errorOfGuessing(classes: Map<string, number>, rows: number): number {
  return [...classes.values()].reduce((sum, count) => sum + (count / rows) * (1 - count / rows) ** 2, 0);
}

function bagging(base: Base, size: number): Method<Own> {
  const ask = ({ members }: Ensemble<Own>, row: Row): Probabilities[] =>
    members.map((member) => base.probabilities(member, row));

  function combine({ members, others }: Ensemble<Own>, opinions: Probabilities[], row: Row): Probabilities {
    const votes = average(members, opinions);
    if (votes.size > 0) return votes;
    // No member is better than a guess, so the newest model answers.
    const newest = others.get('learning') ?? members.at(0);
    return newest ? base.probabilities(newest, row) : certainly(null);
  }

  return {
    create: () => ({ classes: new Map() }),
    probabilities: (ensemble, row) => combine(ensemble, ask(ensemble, row), row),
    learn(ensemble, row) {
      const [label, opinions] = [labelOf(row)!, ask(ensemble, row)];
      const predicted = likeliest(combine(ensemble, opinions, row));
      ensemble.members.forEach((member, i) => (member.loss += squaredError(opinions[i], label)));
      addVote(ensemble.own.classes, label, 1);
      // In place of cross-validation, the newcomer is tested on each row before it learns it.
      // The later rows count for more.
      const newcomer = inRole(base, ensemble, 'learning');
      newcomer.loss +=
        (squaredError(base.probabilities(newcomer, row), label) - newcomer.loss) * (3 / (ensemble.rows + 2));
      base.learn(newcomer, row);
      return predicted;
    },
    closeChunk(ensemble) {
      const newcomer = release(ensemble, 'learning');
      const guessing = errorOfGuessing(ensemble.own.classes, ensemble.rows);
      const ranked = [
        { member: newcomer, error: newcomer.loss },
        ...ensemble.members.map((member) => ({ member, error: member.loss / ensemble.rows })),
      ];
      const kept = ranked.sort((a, b) => a.error - b.error).slice(0, size);
      ensemble.members = kept
        .map(({ member, error }) => Object.assign(member, { weight: Math.max(0, guessing - error), loss: 0 }))
        .sort((a, b) => b.chunk - a.chunk);
      ensemble.own.classes.clear();
    },
  };
}

export const weightedBagging = defineClassifier<EnsembleOptions>('weighted_bagging', ensembleOptions(8), (call) => {
  const base = prepareBase(call);
  return chunked(call, base, bagging(base, call.options.members));
});
