// The classifier that an ensemble's members are made of. It may be any aggregate that predicts a label and has `apply`.
import { BadCall, type Call, type OptionValue, type Row } from '../../core/aggregate.js';
import { certainly, type Classifier, type Label, type Probabilities } from '../core/classifier.js';

export interface BaseOptions {
  base: string;
  base_options: string;
}

/** One model of the base classifier. */
export interface Voter {
  readonly state: unknown;
  /** The rows that it has learnt. */
  rows: number;
}

export interface Base {
  create(): Voter;
  /** Returns what the member predicted before it learnt the row. */
  learn(member: Voter, row: Row): Label;
  predict(member: Voter, row: Row): Label;
  probabilities(member: Voter, row: Row): Probabilities;
  save(state: unknown): unknown;
  load(saved: unknown): unknown;
}

/** With its usual options, a tree would seldom split within one chunk. */
const EAGER_TREE = { grace_period: 100, delta: 0.01, tie_threshold: 0.1 };
const TRIAL_ROWS = 10_000;

function parseOptions(text: string): Record<string, OptionValue> {
  const complaint = new BadCall(`the option "base_options" must be a JSON object, such as '{"grace_period": 50}'`);
  let options: unknown;
  try {
    options = JSON.parse(text);
  } catch {
    throw complaint;
  }
  if (typeof options !== 'object' || options === null || Array.isArray(options)) throw complaint;
  return options as Record<string, OptionValue>;
}

/**
 * A runner does not say whether it classifies.
 * But a classifier that sees only one label gives that label, perhaps after a while of giving none.
 */
function classifies(base: Base, args: Call['arguments']): boolean {
  const row = args.map(({ numeric }, i) => (i > 0 && numeric ? 0 : 'sample'));
  const member = base.create();
  while (member.rows < TRIAL_ROWS) {
    base.learn(member, row);
    const predicted = base.predict(member, row);
    if (predicted !== null) return predicted === row[0];
  }
  return false;
}

export function prepareBase(call: Call<BaseOptions>): Base {
  const { base: name, base_options: given } = call.options;
  const runner: Classifier<unknown> = call.prepare(name, {
    ...(name === 'hoeffding_tree' && EAGER_TREE),
    ...parseOptions(given),
  });
  const predict = ({ state }: Voter, row: Row): Label => runner.apply!(state, row) as Label;
  const base: Base = {
    create: () => ({ state: runner.initialize(), rows: 0 }),
    learn(member, row) {
      runner.iterate(member.state, row, ++member.rows);
      return runner.terminate(member.state, member.rows) as Label;
    },
    predict,
    probabilities: (member, row) => runner.probabilities?.(member.state, row) ?? certainly(predict(member, row)),
    save: (state) => (runner.save ? runner.save(state) : state),
    load: (saved) => (runner.load ? runner.load(saved) : saved),
  };
  if (runner.apply && classifies(base, call.arguments)) return base;
  throw new BadCall(
    `the base of an ensemble must be a classifier that has "apply", such as naive_bayes or hoeffding_tree, ` +
      `and ${name} is not`,
  );
}
