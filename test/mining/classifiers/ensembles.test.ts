import { deserialize, serialize } from 'node:v8';
import { expect } from 'chai';
import { BadCall, defineAggregate } from '../../../mining/core/aggregate.js';
import { createHistory, hasChanged } from '../../../mining/classifiers/ensemble/change.js';
import { ENSEMBLES, lasting, make, NAMES, ruled, start } from './support.js';

const members = (model) => model.describe().filter(({ role }) => role === 'member');
const above = (x) => x > 0.5;
const below = (x) => x <= 0.5;

/**
 * An operator's own classifier: it repeats its first label, has no probabilities, and its state needs `save` and
 * `load`.
 */
const firstLabel = (answer = (label) => label) =>
  defineAggregate({
    name: 'first_label',
    parameters: [],
    returns: 'text',
    prepare: () => ({
      initialize: () => ({ get: () => null }),
      iterate(state, [label]) {
        if (state.get() === null) state.get = () => label;
      },
      terminate: (state) => state.get(),
      apply: (state) => answer(state.get()),
      save: (state) => state.get(),
      load: (label) => ({ get: () => label }),
    }),
  });

for (const name of ENSEMBLES) {
  describe(`the base of ${name}`, () => {
    for (const base of NAMES) {
      it(`may be ${base}`, () => {
        expect(
          start(name, 'nnn', { options: { base, chunk_rows: 100, members: 3 } }).score(ruled(600, above)),
        ).to.be.above(0.85);
      });
    }

    it("may be an operator's own", () => {
      const model = start(name, 'n', { options: { base: 'first_label', chunk_rows: 10 }, others: [firstLabel()] });
      model.feed(make(35, () => ['a', 1]));
      model.state = model.runner.load(deserialize(serialize(model.runner.save(model.state))));
      expect(model.apply(1)).to.equal('a');
    });

    it('is checked, with its options', () => {
      const failure = (options) => expect(() => start(name, 'n', { options, others: [firstLabel(() => 0)] }));
      failure({ base: 'forest' }).to.throw(BadCall, 'no stream aggregate named "forest"');
      failure({ base: 'first_label' }).to.throw(BadCall, 'must be a classifier');
      expect(() => start(name, 'n', { options: { base: 'first_label' }, others: [firstLabel(() => null)] })).to.throw(
        BadCall,
        'must be a classifier',
      );
      failure({ base_options: '{"delta": 2}' }).to.throw(BadCall, 'must be below 1');
      for (const text of ['delta => 2', '[]', 'null'])
        failure({ base_options: text }).to.throw(BadCall, 'must be a JSON object');
    });

    it('is trained on chunks that fit a window of time', () => {
      const model = start(name, 'nnn', { window: lasting(1000) });
      ruled(400, above).forEach((row, i) => model.step(row, i * 10));
      expect(members(model).map(({ count }) => count >= 26)).to.deep.equal([true, true, true]);
    });
  });
}

describe('weighted_bagging', () => {
  it('weighs a member by its error on the latest chunk, so an old concept can return', () => {
    const model = start('weighted_bagging', 'nnn', { options: { base: 'naive_bayes' } });
    const voting = () =>
      members(model)
        .filter(({ weight }) => weight > 0)
        .map(({ chunk }) => chunk);
    model.feed([...ruled(1000, above), ...ruled(500, below, 2)]);
    expect(voting()).to.deep.equal([3]);
    model.feed(ruled(500, above, 3));
    expect(voting()).to.deep.equal([4, 2, 1]);
  });

  it('gives a faultless member the error of guessing as its weight', () => {
    const model = start('weighted_bagging', 'n', { options: { base: 'knn', chunk_rows: 100 } });
    model.feed(make(200, (_, i) => (i % 4 ? ['a', 0] : ['b', 1])));
    expect(members(model).at(-1).weight).to.be.closeTo(0.75 * 0.25 ** 2 + 0.25 * 0.75 ** 2, 1e-12);
  });
});

describe('adaptive_boosting', () => {
  it('gives the misclassified rows half of the weight', () => {
    const model = start('adaptive_boosting', 'n', { options: { base: 'naive_bayes', chunk_rows: 100 } });
    model.feed(make(200, (_, i) => [i % 5 ? 'a' : 'b', 1]));
    expect(members(model).map(({ count }) => count)).to.deep.equal([80 + 20 * 4, 100]);
  });

  it('keeps its newest members until the concept changes', () => {
    const model = start('adaptive_boosting', 'nnn', { options: { members: 3 } });
    model.feed(ruled(2500, above));
    expect(members(model).map(({ chunk }) => chunk)).to.deep.equal([5, 4, 3]);
    model.feed(ruled(500, below, 2));
    expect(members(model).map(({ chunk }) => chunk)).to.deep.equal([6]);
  });

  it('detects a fall that is too small for any one chunk to show', () => {
    const history = createHistory();
    const changes = [...Array(20).fill(50), 68, 68, 68].map((errors) => hasChanged(history, 500, errors, 0.01));
    expect(changes.indexOf(true)).to.be.within(21, 22);
  });
});

describe('inductive_transfer', () => {
  it('learns from earlier predictions what one chunk is too short to teach', () => {
    const rows = make(4000, (next) => {
      const group = Math.floor(next() * 300);
      return [String(group % 2), `g${group}`];
    });
    const score = (count) =>
      start('inductive_transfer', 'c', { options: { base: 'naive_bayes', chunk_rows: 100, members: count } }).score(
        rows,
      );
    expect(score(10)).to.be.above(score(1) + 0.1);
  });
});
