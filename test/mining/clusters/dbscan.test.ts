import { expect } from 'chai';
import fc from 'fast-check';
import { drive, rowsWindow } from './drive.js';
import { runs, windowed } from './windows.js';

const squared = (a, b) => a.reduce((sum, value, i) => sum + (value - b[i]) ** 2, 0);
const usable = (row) => row.every(Number.isFinite);

/** Straight from the definitions. */
function bruteForce(rows, { epsilon, min_points }) {
  const points = rows.filter(usable);
  const near = (a, b) => squared(a, b) <= epsilon * epsilon;
  const cores = points.filter((point) => points.filter((other) => near(point, other)).length >= min_points);
  const labels = cores.map(() => 0);
  const spread = (i, label) => {
    labels[i] = label;
    cores.forEach((core, j) => labels[j] === 0 && near(core, cores[i]) && spread(j, label));
  };
  cores.forEach((_, i) => labels[i] === 0 && spread(i, i + 1));
  const place = (point) => {
    const distances = cores.map((core) => squared(core, point));
    const i = distances.indexOf(Math.min(...distances));
    return {
      cluster: i >= 0 && near(cores[i], point) ? labels[i] : null,
      score: i < 0 ? null : Math.sqrt(distances[i]) / epsilon,
    };
  };
  return { points, place };
}

/** Clusters renumbered in order of appearance. */
const pattern = (labels) => labels.map((label) => (label === null ? null : labels.indexOf(label)));

// Points on a lattice lie exactly epsilon apart, coincide, and tie as the nearest core.
const cases = fc.constantFrom([1, 30], [2, 6], [2, 9], [4, 2]).chain(([width, span]) =>
  fc.constantFrom(0, 1e12).chain((offset) => {
    const coordinate = fc.integer({ min: 0, max: span }).map((value) => offset + value - 2);
    return windowed(
      fc.array(fc.oneof({ arbitrary: coordinate, weight: 60 }, fc.constantFrom(null, NaN)), {
        minLength: width,
        maxLength: width,
      }),
    );
  }),
);
const settings = fc.record({ epsilon: fc.constantFrom(1, 1.5, 2), min_points: fc.integer({ min: 1, max: 5 }) });

for (const name of ['dbscan', 'incremental_dbscan']) {
  describe(name, () => {
    it('lists the clusters that brute force finds in any window', () => {
      fc.assert(
        fc.property(cases, settings, ({ rows, ...plan }, options) => {
          const { results, froms, tos } = drive(name, rows, { ...plan, options: { ...options, output: 'clusters' } });
          results.forEach((result, i) => {
            const { points, place } = bruteForce(rows.slice(froms[i], tos[i]), options);
            const labels = points.map((point) => place(point).cluster);
            const expected = [...new Set(labels)]
              .filter((label) => label !== null)
              .map((label) => points.filter((_, j) => labels[j] === label));
            expect(result).to.have.length(expected.length);
            for (const members of expected) {
              const mean = members[0].map(
                (_, axis) => members.reduce((sum, point) => sum + point[axis], 0) / members.length,
              );
              const spread = Math.sqrt(members.reduce((sum, point) => sum + squared(point, mean), 0) / members.length);
              expect(
                result.some(
                  ([, weight, centre, radius]) =>
                    weight === members.length && squared(centre, mean) < 1e-4 && Math.abs(radius - spread) < 0.01,
                ),
              ).to.be.true;
            }
          });
        }),
        runs(80),
      );
    });

    it('places and scores rows as brute force does', () => {
      fc.assert(
        fc.property(cases, settings, ({ rows, window, times }, options) => {
          const run = (output) =>
            drive(name, rows, {
              window: { ...window, slide: null },
              times,
              options: { ...options, output, warm_up: 0 },
            });
          const [placed, scored] = [run('cluster'), run('score')];
          const { points, place } = bruteForce(rows.slice(placed.froms.at(-1)), options);
          expect(pattern(points.map((point) => placed.runner.apply(placed.state, point)))).to.eql(
            pattern(points.map((point) => place(point).cluster)),
          );
          const last = rows.at(-1);
          expect(placed.results.at(-1)).to.equal(placed.runner.apply(placed.state, last));
          expect(scored.results.at(-1)).to.equal(
            usable(last) ? bruteForce(rows.slice(scored.froms.at(-1), -1), options).place(last).score : null,
          );
        }),
        runs(200),
      );
    });
  });
}

describe('incremental_dbscan', () => {
  it("keeps the larger part's number through a split and a merge", () => {
    const rows = [2, 0, 1, 3, 4, 5, 6, 7, 8, 9, 2].map((x) => [x]);
    const { results } = drive('incremental_dbscan', rows.toSpliced(-1, 0, [1]), {
      options: { epsilon: 1, min_points: 1, output: 'clusters' },
      window: rowsWindow(10),
    });
    const [whole, split, merged] = results
      .slice(-3)
      .map((result) => result.map(([cluster, weight]) => [cluster, weight]));
    const [[number]] = whole;
    expect(whole).to.eql([[number, 10]]);
    expect(split).to.have.length(2).and.deep.include([number, 7]);
    expect(merged).to.eql([[number, 10]]);
  });
});
