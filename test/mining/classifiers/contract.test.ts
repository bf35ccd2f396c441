// What every classifier promises, over every kind of window.
import { deserialize, serialize } from 'node:v8';
import { expect } from 'chai';
import { BadCall } from '../../../mining/core/aggregate.js';
import { ENSEMBLES, lasting, make, messy, NAMES, preceding, ruled, start } from './support.js';

// Small enough for trees to split, swap subtrees and run out of memory, and for chunks to close, within a short stream.
const TREE = { grace_period: 20, delta: 0.1, tie_threshold: 0.3, max_categories: 16, max_megabytes: 0.05 };
const BUSY = {
  naive_bayes: { max_categories: 16 },
  hoeffding_tree: TREE,
  cvfdt: { ...TREE, check_period: 30, test_rows: 20 },
  knn: { max_rows: 60 },
  ...Object.fromEntries(
    ENSEMBLES.map((name) => [name, { chunk_rows: 40, members: 3, base_options: JSON.stringify(TREE) }]),
  ),
};
const WINDOWS = { everything: undefined, 'a window of rows': preceding(250), 'a window of time': lasting(500) };

for (const name of NAMES) {
  describe(name, () => {
    for (const [what, window] of Object.entries(WINDOWS)) {
      const timeOf = (i) => (window?.unit === 'time' ? (i >> 1) * 4 + Math.floor(i / 400) * 450 : i + 1);

      it(`goes on alike when saved and loaded, over ${what}`, () => {
        const [steady, reloaded] = [0, 1].map(() => start(name, 'nncnc', { options: BUSY[name], window }));
        messy(900).forEach((row, i) => {
          expect(reloaded.step(row, timeOf(i)), `row ${i}`).to.equal(steady.step(row, timeOf(i)));
          // Seven divides no period or chunk, so it comes at every stage of them.
          if (i < 50 || i % 7 === 0)
            reloaded.state = reloaded.runner.load(deserialize(serialize(reloaded.runner.save(reloaded.state))));
        });
        expect(reloaded.describe()).to.deep.equal(steady.describe());
      });

      it(`takes NaN, the infinities and numbers too large to square as NULL, over ${what}`, () => {
        const [model, cleaned] = [0, 1].map(() => start(name, 'nncnc', { window }));
        messy(700, 2).forEach((row, i) => {
          const clean = row.map((value) => ([NaN, Infinity, -Infinity, 1e308].includes(value) ? null : value));
          expect(model.step(row, timeOf(i)), `row ${i}`).to.equal(cleaned.step(clean, timeOf(i)));
        });
        expect(model.describe()).to.not.be.empty;
        expect(
          model
            .describe()
            .flatMap(Object.values)
            .filter((value) => typeof value === 'number' && !Number.isFinite(value)),
        ).to.be.empty;
        expect(model.apply(NaN, Infinity, 'unseen', 8, null)).to.be.oneOf(['a', '', 'c']);
      });
    }

    it('predicts before it learns', () => {
      expect(
        start(name, 'n').feed([
          ['a', 1],
          ['b', 2],
        ]),
      ).to.deep.equal([null, 'a']);
    });

    it('learns nothing from a NULL label, `apply` or `describe`, which agree with the next prediction', () => {
      const [plain, asked] = [0, 1].map(() => start(name, 'nncnc', { options: BUSY[name] }));
      for (const row of messy(800)) {
        const answers = [asked.apply(...row.slice(1)), asked.step([null, ...row.slice(1)])];
        asked.describe();
        const expected = plain.step(row);
        expect([...answers, asked.step(row)]).to.deep.equal([expected, expected, expected]);
      }
    });

    it('knows nothing once all its rows have left the window', () => {
      const model = start(name, 'nnn', { options: BUSY[name], window: lasting(1000) });
      ruled(800, (x) => x > 0.5).forEach((row, i) => model.step(row, i));
      expect([model.step(['new', 1, 1, 1], 1800), model.step(['new', 0, 0, 0], 2800)]).to.deep.equal([null, 'new']);
      expect(
        start(name, 'n', { window: preceding(0) }).feed([
          ['a', 1],
          ['a', 1],
        ]),
      ).to.deep.equal([null, null]);
    });

    it('stops growing when every label and category is new', () => {
      const limits = { max_classes: 20, max_categories: 50 };
      const options = name === 'knn' ? { max_rows: 100 } : ENSEMBLES.includes(name) ? { chunk_rows: 20 } : limits;
      const model = start(name, 'nc', { options, window: name === 'cvfdt' ? preceding(100) : undefined });
      const rows = make(5000, (next, i) => [`label${i}`, next(), `id${i}`]);
      const largest = (part) =>
        Math.max(...part.map((row, i) => (model.step(row), i % 37 === 0 ? serialize(model.state).length : 0)));
      const early = largest(rows.slice(0, 1000));
      expect(largest(rows.slice(1000))).to.be.below(early * 1.5);
    });

    it('names an unknown option', () => {
      expect(() => start(name, 'n', { options: { depth: 3 } })).to.throw(BadCall, 'has no option "depth"');
    });
  });
}

describe('after a change of concept', () => {
  const before = ruled(30_000, (x, y) => x + y > 1);
  const after = ruled(8000, (x, _, z) => z > x, 2);

  function recovered(name, window = undefined) {
    const model = start(name, 'nnn', { window });
    expect(model.score(before)).to.be.above(0.88);
    model.feed(after.slice(0, 6000));
    return model.score(after.slice(6000));
  }

  it('the plain tree stays behind', () => expect(recovered('hoeffding_tree')).to.be.below(0.8));
  for (const name of ['cvfdt', 'knn', ...ENSEMBLES])
    it(`${name} recovers`, () => expect(recovered(name)).to.be.above(0.88));
  for (const name of ['naive_bayes', 'hoeffding_tree'])
    it(`${name} recovers over a window`, () => expect(recovered(name, preceding(3000))).to.be.above(0.88));
});
