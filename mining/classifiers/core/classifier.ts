// What all classifiers share: their parameters, and the step from a learner to a stream aggregate.
import {
  type Aggregate,
  type Call,
  defineAggregate,
  type Row,
  type Runner,
  type Value,
  type Window,
} from '../../core/aggregate.js';

/** As PostgreSQL prints it. NULL is no label, or no prediction. */
export type Label = string | null;
export type Probabilities = ReadonlyMap<string, number>;

/** A row holds the label and then the features. It may be wider than the call, since an ensemble can add features. */
export interface Learner<Model> {
  create(): Model;
  /** Forgets what has left the window, predicts the row, and then learns it if it has a label. */
  step(model: Model, row: Row, time: number): Label;
  predict(model: Model, row: Row): Label;
  probabilities(model: Model, row: Row): Probabilities;
  describe(model: Model): Record<string, Value>[];
  save?(model: Model): Model;
  load?(saved: Model): Model;
}

/** Ensembles use the probabilities of a base that has them. */
export interface Classifier<State> extends Runner<State> {
  probabilities?(state: State, row: Row): Probabilities;
}

interface State<Model> {
  readonly model: Model;
  predicted: Label;
}

function toRunner<Model>(learner: Learner<Model>): Classifier<State<Model>> {
  return {
    ownsWindow: true,
    initialize: () => ({ model: learner.create(), predicted: null }),
    iterate(state, row, time) {
      state.predicted = learner.step(state.model, row, time);
    },
    terminate: (state) => state.predicted,
    apply: (state, row) => learner.predict(state.model, row),
    probabilities: (state, row) => learner.probabilities(state.model, row),
    describe: (state) => learner.describe(state.model),
    save: ({ model, predicted }) => ({ model: learner.save?.(model) ?? model, predicted }),
    load(saved) {
      const { model, predicted } = saved as State<Model>;
      return { model: learner.load?.(model) ?? model, predicted };
    },
  };
}

export function defineClassifier<Options>(
  name: string,
  options: Aggregate<unknown, Options>['options'],
  prepare: (call: Call<Options>) => Learner<unknown>,
): Aggregate {
  return defineAggregate<State<unknown>, Options>({
    name,
    parameters: [
      { name: 'label', kind: 'text' },
      { name: 'features', kind: 'feature', variadic: true },
    ],
    options,
    returns: { like: 0 },
    classifies: true,
    prepare: (call) => toRunner(prepare(call)),
  });
}

export function labelOf(row: Row): Label {
  return row[0] as Label;
}

/** Beyond this, sums of squares could overflow. */
const LARGEST = 1e100;

/** Any other number counts as missing, as NULL does. */
export function isMeasured(value: Value): value is number {
  return typeof value === 'number' && Math.abs(value) <= LARGEST;
}

export function featureName({ arguments: args }: Pick<Call, 'arguments'>, feature: number): string {
  return args[feature]?.name ?? `earlier prediction ${feature - args.length + 1}`;
}

/** Whether a row of time `then` is outside the window that ends `now`. */
export function hasLeft({ size, unit }: Window, then: number, now: number): boolean {
  return unit === 'rows' ? now - then >= size : now - then > size;
}

export function certainly(label: Label): Probabilities {
  return new Map(label === null ? [] : [[label, 1]]);
}

/** Of equals, the first. */
export function likeliest(votes: Probabilities): Label {
  let best: Label = null;
  let most = -Infinity;
  for (const [label, vote] of votes) {
    if (vote <= most) continue;
    best = label;
    most = vote;
  }
  return best;
}

export function addVote(votes: Map<string, number>, label: string, weight: number): void {
  votes.set(label, (votes.get(label) ?? 0) + weight);
}

/** Scales the votes in place, to a sum of 1. */
export function normalize(votes: Map<string, number>): Probabilities {
  let sum = 0;
  for (const vote of votes.values()) sum += vote;
  for (const [label, vote] of votes) votes.set(label, vote / sum);
  return votes;
}
