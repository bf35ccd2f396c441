// Naive Bayes and nearest neighbours against answers worked out afresh from the window's rows.
import { expect } from 'chai';
import { BadCall } from '../../../mining/core/aggregate.js';
import { lasting, make, messy, preceding, ruled, start } from './support.js';

const sum = (values) => values.reduce((a, b) => a + b, 0);
const greatest = (labels, score) => labels.reduce((best, label) => (score(label) > score(best) ? label : best));

describe('naive_bayes', () => {
  it("follows Bayes' rule over the window", () => {
    const rows = make(600, (next, i) => [
      `c${i % 3}`,
      next() * (1 + (i % 3)),
      next() < 0.1 ? null : next() + (i % 3) / 4,
      next() < 0.3 + (i % 3) / 5 ? 'x' : 'y',
    ]);
    const predictions = start('naive_bayes', 'nnc', { window: preceding(100) }).feed(rows);
    for (let i = 100; i < rows.length; i++) {
      const likelihood = (label) => {
        const own = rows.slice(i - 100, i).filter((row) => row[0] === label);
        const density = (feature) => {
          const values = own.map((row) => row[feature]).filter((value) => value !== null);
          const mean = sum(values) / values.length;
          const variance = sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1);
          const z = Math.abs(rows[i][feature] - mean) / Math.sqrt(variance);
          return rows[i][feature] === null
            ? 1
            : (z <= 2 ? Math.exp((-z * z) / 2) : Math.exp(-2) * (2 / z) ** 4) / Math.sqrt(variance);
        };
        return (
          (own.length * density(1) * density(2) * (own.filter((row) => row[3] === rows[i][3]).length + 1)) /
          (own.length + 2)
        );
      };
      expect(predictions[i], `row ${i}`).to.equal(greatest(['c0', 'c1', 'c2'], likelihood));
    }
  });

  it('keeps no trace of rows that have left, however large they were', () => {
    const rows = messy(1500, 3);
    const sliding = start('naive_bayes', 'nncnc', { window: lasting(30) });
    const content = (model) =>
      model
        .describe()
        .map((row) => ({ key: JSON.stringify([row.label, row.feature, row.category, row.count]), ...row }))
        .sort((a, b) => (a.key < b.key ? -1 : 1));
    rows.forEach((row, i) => {
      sliding.step(row, i);
      const fresh = start('naive_bayes', 'nncnc');
      fresh.feed(rows.slice(Math.max(0, i - 30), i + 1));
      const [actual, expected] = [content(sliding), content(fresh)];
      expect(actual.map(({ key }) => key)).to.deep.equal(expected.map(({ key }) => key));
      expected.forEach(({ mean, stddev }, j) => {
        if (mean !== null)
          expect(Math.abs(actual[j].mean - mean) + Math.abs(actual[j].stddev - stddev)).to.be.at.most(
            1e-6 * (Math.abs(mean) + stddev),
          );
      });
    });
  });

  it('is not swayed by a constant column, an unseen category or the units', () => {
    const rows = ruled(500, (x, y) => x + y > 1);
    const dressed = rows.map(([label, x, y, z], i) => [label, x * 1e-30, y * 1e30, z + 1e6, 0.1, `id${i}`]);
    expect(start('naive_bayes', 'nnnnc').feed(dressed).slice(20)).to.deep.equal(
      start('naive_bayes', 'nnn').feed(rows).slice(20),
    );
  });

  it('lets no single feature overrule many, and still finds the nearer class far from both', () => {
    const model = start('naive_bayes', 'n'.repeat(9));
    model.feed(
      make(400, (next, i) => [
        `c${i % 2}`,
        next() + 5 * (i % 2),
        ...Array.from({ length: 8 }, () => next() + 0.6 * (i % 2)),
      ]),
    );
    expect(model.apply(5.5, ...Array(8).fill(0.3))).to.equal('c0');
    expect([-3, 9].map((x) => model.apply(x, ...Array(8).fill(null)))).to.deep.equal(['c0', 'c1']);
  });

  it('weighs thousands of features without overflow', () => {
    const rows = make(60, (next, i) => [`c${i % 2}`, ...Array.from({ length: 3000 }, () => next() + (i % 2))]);
    expect(start('naive_bayes', 'n'.repeat(3000)).score(rows)).to.be.above(0.9);
  });

  it('keeps a common label and category that come after the limits are reached', () => {
    const model = start('naive_bayes', 'c', { options: { max_classes: 10, max_categories: 10 } });
    model.feed(make(1000, (_, i) => (i > 500 && i % 2 ? [`late${i % 4}`, `sign${i % 4}`] : [`label${i}`, `id${i}`])));
    expect([model.apply('sign1'), model.apply('sign3')]).to.deep.equal(['late1', 'late3']);
  });
});

describe('knn', () => {
  for (const weighted of [true, false]) {
    it(`agrees with sorting the window, ${weighted ? 'with' : 'without'} weights`, () => {
      const rows = make(500, (next) => [
        next() < 0.1 ? null : `c${Math.floor(next() * 3)}`,
        next(),
        next() * 3,
        next() < 0.5 ? 'x' : 'y',
      ]);
      const predictions = start('knn', 'nnc', {
        options: { k: 4, weighted, scale: 'none' },
        window: preceding(40),
      }).feed(rows);
      for (let i = 5; i < rows.length; i++) {
        const distance = (row) =>
          (row[1] - rows[i][1]) ** 2 + (row[2] - rows[i][2]) ** 2 + Number(row[3] !== rows[i][3]);
        const nearest = rows
          .slice(Math.max(0, i - 40), i)
          .filter(([label]) => label !== null)
          .sort((a, b) => distance(a) - distance(b))
          .slice(0, 4);
        const votes = (label) =>
          sum(nearest.filter((row) => row[0] === label).map((row) => (weighted ? 1 / distance(row) : 1)));
        expect(predictions[i], `row ${i}`).to.equal(
          greatest(
            nearest.map(([label]) => label),
            votes,
          ),
        );
      }
    });
  }

  it('standardizes when a large unit drowns the signal, and not when that would amplify noise', () => {
    const rows = ruled(800, (x) => x > 0.5);
    for (const [unit, scale] of [
      [1000, 'stddev'],
      [0.001, 'none'],
    ]) {
      const model = start('knn', 'nnn');
      expect(model.score(rows.map(([label, x, y, z]) => [label, x, y * unit, z * unit]))).to.be.above(0.9);
      expect(model.describe()[0].scale).to.equal(scale);
    }
  });

  it('keeps at most max_rows, and refuses a larger k', () => {
    const model = start('knn', 'nnn', { options: { max_rows: 25 } });
    model.feed(ruled(100, (x) => x > 0.5));
    expect(sum(model.describe().map(({ count }) => count))).to.equal(25);
    expect(() => start('knn', 'n', { options: { k: 5, max_rows: 4 } })).to.throw(BadCall, 'lower k or raise max_rows');
  });
});
