// Temporal inductive transfer (Forman, 2006). Each chunk trains a model whose features include the predictions of the
// models of earlier chunks, so it learns which of them are of use now. Those earlier models see only the plain
// features:
// otherwise each would need its own predecessors, back to the start of the stream.
import type { Row } from '../core/aggregate.js';
import { certainly, defineClassifier, type Label, labelOf } from './core/classifier.js';
import { type Base, prepareBase } from './ensemble/base.js';
import {
  chunked,
  type Ensemble,
  type EnsembleOptions,
  ensembleOptions,
  inRole,
  type Method,
  release,
  type Trained,
} from './ensemble/chunks.js';

const FADING = 0.98;

function transfer(base: Base, size: number): Method<null> {
  const ask = ({ members }: Ensemble<null>, row: Row): Label[] => members.map((member) => base.predict(member, row));

  /** Adds the predictions of the members that came before this model, newest first. */
  function widen({ members }: Ensemble<null>, model: Trained, row: Row, predictions: Label[]): Row {
    const first = members[0]?.chunk === model.chunk ? 1 : 0;
    const wide = row.slice();
    for (let i = first; i < first + size; i++) wide.push(predictions[i] ?? null);
    return wide;
  }

  return {
    create: () => null,
    probabilities(ensemble, row) {
      const model = [...ensemble.others.values()].find(({ weight }) => weight > 0) ?? ensemble.others.get('current');
      return model ? base.probabilities(model, widen(ensemble, model, row, ask(ensemble, row))) : certainly(null);
    },
    learn(ensemble, row) {
      const [label, predictions] = [labelOf(row), ask(ensemble, row)];
      const [current, previous] = [inRole(base, ensemble, 'current'), ensemble.others.get('previous')];
      base.learn(inRole(base, ensemble, 'learning'), row);
      const byCurrent = base.learn(current, widen(ensemble, current, row, predictions));
      if (!previous) return byCurrent;
      const byPrevious = base.predict(previous, widen(ensemble, previous, row, predictions));
      const predicted = current.weight > 0 ? byCurrent : byPrevious;
      // The open chunk's model starts from nothing, so the last one answers until it is overtaken.
      current.loss = current.loss * FADING + Number(byCurrent !== label) - Number(byPrevious !== label);
      current.weight = current.loss < 0 ? 1 : 0;
      previous.weight = 1 - current.weight;
      return predicted;
    },
    closeChunk(ensemble) {
      // One more than `size` is kept, as the previous model's oldest feature.
      ensemble.members = [release(ensemble, 'learning'), ...ensemble.members].slice(0, size + 1);
      ensemble.others.set('previous', Object.assign(release(ensemble, 'current'), { weight: 1 }));
    },
  };
}

export const inductiveTransfer = defineClassifier<EnsembleOptions>('inductive_transfer', ensembleOptions(4), (call) => {
  const base = prepareBase(call);
  return chunked(call, base, transfer(base, call.options.members));
});
