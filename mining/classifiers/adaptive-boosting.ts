// Adaptive boosting (Chu and Zaniolo, 2004).
// Each chunk trains a member, with the rows that the ensemble got wrong weighted up by (1 - e) / e.
// Members vote equally, the oldest leaves first, and all leave when a change of concept is detected.
import type { Row } from '../core/aggregate.js';
import { certainly, defineClassifier, labelOf, likeliest, type Probabilities } from './core/classifier.js';
import { type Base, prepareBase } from './ensemble/base.js';
import { createHistory, hasChanged, type History } from './ensemble/change.js';
import {
  average,
  chunked,
  type Ensemble,
  type EnsembleOptions,
  ensembleOptions,
  inRole,
  type Method,
  recruit,
  release,
  type Trained,
} from './ensemble/chunks.js';

interface Options extends EnsembleOptions {
  significance: number;
}

interface Own {
  /** The open chunk. */
  examples: { readonly row: Row; readonly wrong: boolean }[];
  history: History;
}

function boosting(base: Base, { members: size, significance }: Options): Method<Own> {
  function probabilities({ members, others }: Ensemble<Own>, row: Row): Probabilities {
    if (members.length > 0)
      return average(
        members,
        members.map((member) => base.probabilities(member, row)),
      );
    return others.has('learning') ? base.probabilities(others.get('learning')!, row) : certainly(null);
  }

  /** A base takes no weights, so a row is repeated instead, and the fractions are carried over. */
  function train(ensemble: Ensemble<Own>, weightOfWrong: number): Trained {
    const member = recruit(base, ensemble);
    let owed = 0;
    for (const { row, wrong } of ensemble.own.examples)
      for (owed += wrong ? weightOfWrong : 1; owed >= 1; owed--) base.learn(member, row);
    return member;
  }

  function nextMember(ensemble: Ensemble<Own>): Trained {
    if (ensemble.others.has('learning')) return release(ensemble, 'learning');
    const { own, rows } = ensemble;
    const errors = own.examples.filter(({ wrong }) => wrong).length;
    if (!hasChanged(own.history, rows, errors, significance))
      return train(ensemble, errors > 0 ? Math.max(1, (rows - errors) / errors) : 1);
    [ensemble.members, own.history] = [[], createHistory()];
    return train(ensemble, 1);
  }

  return {
    create: () => ({ examples: [], history: createHistory() }),
    probabilities,
    learn(ensemble, row) {
      const predicted = likeliest(probabilities(ensemble, row));
      const { examples } = ensemble.own;
      examples.push({ row, wrong: predicted !== labelOf(row) });
      // With nothing to boost, the first member learns as the rows come, so that it can answer meanwhile.
      if (ensemble.members.length === 0)
        for (const example of examples.splice(0)) base.learn(inRole(base, ensemble, 'learning'), example.row);
      return predicted;
    },
    closeChunk(ensemble) {
      const newcomer = Object.assign(nextMember(ensemble), { weight: 1 });
      ensemble.members = [newcomer, ...ensemble.members].slice(0, size);
      ensemble.own.examples = [];
    },
  };
}

export const adaptiveBoosting = defineClassifier<Options>(
  'adaptive_boosting',
  {
    ...ensembleOptions(8),
    significance: { type: 'number', default: 0.001, above: 0, below: 1 },
  },
  (call) => {
    const base = prepareBase(call);
    return chunked(call, base, boosting(base, call.options));
  },
);
