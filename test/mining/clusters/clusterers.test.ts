import { expect } from 'chai';
import { BadCall } from '../../../mining/core/aggregate.js';
import { drive, prepare, rowsWindow, snapshot } from './drive.js';
import { agreement, blobs, rings } from './shapes.js';

const CENTRES = [
  [0, 0],
  [20, 0],
  [0, 20],
];
const ALGORITHMS = {
  kmeans: [{ k: 3 }, 300],
  stream_kmedian: [{ k: 3 }, Infinity],
  clustream: [{ k: 3 }, 300],
  denstream: [{ epsilon: 1.5 }, 300],
  dbscan: [{ epsilon: 2 }, 90],
  incremental_dbscan: [{ epsilon: 2 }, 300],
};

const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const totalWeight = (clusters) => clusters.reduce((sum, [, weight]) => sum + weight, 0);

function expectCentres(clusters, centres, within = 0.7) {
  expect(clusters).to.have.length(centres.length);
  for (const centre of centres)
    expect(Math.min(...clusters.map((cluster) => distance(cluster[2], centre)))).to.be.below(within);
}

for (const [name, [base, size]] of Object.entries(ALGORITHMS)) {
  describe(name, () => {
    const { rows, truth } = blobs(900, CENTRES);
    const run = (input, options = {}, slide = null, plan = {}) =>
      drive(name, input, { options: { ...base, ...options }, window: rowsWindow(size, slide), ...plan });

    it('gives each row its cluster', () => {
      const { results } = run(rows);
      // Batch DBSCAN numbers its clusters afresh for each row.
      if (name === 'dbscan') expect(new Set(results.slice(200))).to.include.keys(1, 2, 3);
      else expect(agreement(results.slice(200), truth.slice(200))).to.be.above(0.98);
    });

    it('lists the clusters for each slide, far from the origin too', () => {
      for (const offset of [0, 1e12]) {
        const move = (points) => points.map((point) => point.map((value) => value + offset));
        const clusters = run(move(rows), {}, 300).results.at(-1);
        expectCentres(clusters, move(CENTRES));
        for (const [, , , radius] of clusters) expect(radius).to.be.within(1, 1.9);
      }
    });

    it('scores planted outliers above 1, and few other rows', () => {
      const planted = new Map([
        [500, [12, 12]],
        [501, [12, 12.1]],
        [700, [-15, 3]],
      ]);
      const { results } = run(
        rows.map((row, i) => planted.get(i) ?? row),
        { output: 'score' },
      );
      expect(results.slice(0, 30)).to.eql(Array(30).fill(null));
      for (const i of planted.keys()) expect(results[i]).to.be.above(1);
      expect(results.slice(100).filter((score) => score > 1).length).to.be.below(20);
    });

    it('learns nothing from NULL, NaN or an infinity', () => {
      const bad = [
        [null, 1],
        [1, NaN],
        [Infinity, 1],
        [null, -1e200],
      ];
      const input = [...rows.slice(0, 80), ...bad];
      expect(run(input).results.slice(80)).to.eql([null, null, null, null]);
      const scored = run(input, { output: 'score' });
      expect(scored.results.slice(80)).to.eql([null, null, Infinity, Infinity]);
      const clean = run(rows.slice(0, 80), { output: 'score' });
      expect(snapshot(scored.runner, scored.state.model).equals(snapshot(clean.runner, clean.state.model))).to.be.true;
      expect(run(bad, {}, 2).results).to.eql([[], []]);
    });

    it('makes one cluster of a constant', () => {
      const same = Array(400).fill([0.1, 7]);
      expect(run(same, {}, 400).results[0].map(([, , centre, radius]) => [centre, radius])).to.eql([[[0.1, 7], 0]]);
      const scores = run([...same, [0.1, 70]], { output: 'score' }).results;
      expect(scores.at(-2)).to.equal(0);
      expect(scores.at(-1)).to.be.above(1);
    });

    it('places a row, and describes itself, without learning', () => {
      const { runner, state } = run(rows.slice(0, 400));
      const before = snapshot(runner, state);
      const described = runner.describe(state);
      expect(new Set(CENTRES.map((centre) => runner.apply(state, centre))).size).to.equal(3);
      expect(described.at(-1)).to.include.keys('cluster', 'weight', 'centre', 'radius');
      expect(snapshot(runner, state).equals(before)).to.be.true;
    });

    it('gives the same results when restarted at every row', () => {
      const { rows: mixed } = blobs(450, CENTRES, 3);
      for (const [options, slide] of [
        [{ output: 'score' }, null],
        [{}, 70],
      ]) {
        expect(run(mixed, options, slide, { restarts: true }).results).to.eql(run(mixed, options, slide).results);
      }
    });

    it('follows clusters that move, and ends with none after a silence', () => {
      const moved = CENTRES.map(([x, y]) => [x + 100, y - 50]);
      const input = [...rows, ...blobs(1500, moved).rows, [0, 0]];
      const times = input.map((_, i) => 1.7e12 + 1000 * (i < 2400 ? i : 6000));
      const { results, tos } = drive(name, input, {
        options: base,
        window: { size: 300_000, slide: 100_000, unit: 'time' },
        times,
      });
      expectCentres(results[tos.indexOf(2400)], moved);
      expect(results.at(-1)).to.eql([]);
    });
  });
}

describe('clusters of any shape', () => {
  for (const [name, options] of [
    ['denstream', { epsilon: 0.8 }],
    ['incremental_dbscan', { epsilon: 1.5 }],
  ]) {
    it(`${name} tells two rings apart`, () => {
      const { rows, truth } = rings(5000);
      const { results } = drive(name, rows, { options, window: rowsWindow(3000) });
      expect(agreement(results.slice(3000), truth.slice(3000))).to.be.above(0.95);
    });
  }
});

describe('kmeans', () => {
  it("lists a fixed point of Lloyd's algorithm on exactly the window's rows", () => {
    const { rows } = blobs(600, CENTRES, 8);
    const { results, froms, tos } = drive('kmeans', rows, { options: { k: 4 }, window: rowsWindow(130, 50) });
    results.forEach((clusters, i) =>
      clusters.forEach(([, weight, centre]) => {
        const members = rows
          .slice(froms[i], tos[i])
          .filter((row) => clusters.every((other) => distance(row, centre) <= distance(row, other[2])));
        expect(weight).to.equal(members.length);
        expect(
          distance(
            centre,
            [0, 1].map((axis) => members.reduce((sum, row) => sum + row[axis], 0) / weight),
          ),
        ).to.be.below(1e-9);
      }),
    );
  });

  it('is left no trace of a huge value that has expired', () => {
    const rows = Array.from({ length: 125 }, (_, i) => [i === 20 ? 1e50 : i % 2]);
    const { runner, state } = drive('kmeans', rows, { options: { k: 1 }, window: rowsWindow(100) });
    expect(runner.describe(state)[0].centre[0]).to.be.closeTo(0.5, 1e-9);
  });
});

describe('a stream with no bound', () => {
  for (const name of ['kmeans', 'stream_kmedian', 'clustream']) {
    it(`${name} accounts for every row in little space`, () => {
      const centres = [
        [0, 0],
        [20, 0],
      ];
      const { results, runner, state } = drive(
        name,
        centres.flatMap((centre) => blobs(20_000, [centre]).rows),
        { options: { k: 2 }, window: rowsWindow(Infinity, 40_000) },
      );
      // A median has to be one of the few rows that are left.
      expectCentres(results[0], centres, name === 'stream_kmedian' ? 1.2 : undefined);
      expect(totalWeight(results[0])).to.be.closeTo(40_000, 1e-6);
      expect(snapshot(runner, state).length).to.be.below(60_000);
    });
  }

  it('stream_kmedian costs little more than the best medians, through several levels', () => {
    const { rows } = blobs(
      400,
      [
        [0, 0],
        [6, 0],
        [0, 9],
      ],
      2,
    );
    const cost = (distances, others) => distances.reduce((sum, each, i) => sum + Math.min(each, others[i]), 0);
    const from = (centre) => rows.map((row) => distance(row, centre));
    const all = rows.map(from);
    const best = Math.min(...all.map((a, i) => Math.min(...all.slice(i).map((b) => cost(a, b)))));
    for (const seed of [1, 2, 3, 4, 5]) {
      const [[a, b]] = drive('stream_kmedian', rows, {
        options: { k: 2, chunk: 20, seed },
        window: rowsWindow(Infinity, 400),
      }).results;
      expect(cost(from(a[2]), from(b[2])) / best).to.be.within(1, 1.2);
    }
  });

  it("stream_kmedian's centres are rows", () => {
    const { rows } = blobs(3000, CENTRES);
    const [clusters] = drive('stream_kmedian', rows, {
      options: { k: 3, chunk: 30 },
      window: rowsWindow(Infinity, 3000),
    }).results;
    expect(rows).to.include.deep.members(clusters.map(([, , centre]) => centre));
    expectCentres(clusters, CENTRES, 1.2);
  });
});

describe('clustream', () => {
  const { rows } = blobs(6400, CENTRES, 5);

  it('answers each horizon with exactly its rows, from few snapshots', () => {
    const { runner, state } = drive('clustream', rows, {
      options: { k: 1, micro_clusters: 20, l: 2 },
      window: rowsWindow(Infinity, 10),
    });
    const described = runner.describe(state);
    for (const { horizon, weight, centre } of described) {
      expect(weight).to.equal(horizon);
      expect(centre[0]).to.be.closeTo(rows.slice(-horizon).reduce((sum, [x]) => sum + x, 0) / horizon, 1e-6);
    }
    expect(described.length).to.be.at.most(5 * Math.log2(640));
    // The paper's bound: a snapshot within 1 + 1 / alpha^(l - 1) of any horizon.
    for (let wanted = 20; wanted <= 6400; wanted += 10)
      expect(described.find(({ horizon }) => horizon >= wanted).horizon).to.be.at.most(1.5 * wanted);
  });

  it('takes the window as the horizon', () => {
    const { results } = drive('clustream', rows, { options: { max_age: 1e9 }, window: rowsWindow(1000, 200) });
    expect(results.slice(4).map(totalWeight)).to.eql(Array(28).fill(1000));
    const timed = drive('clustream', rows, {
      options: { max_age: 1e9 },
      window: { size: 10_000, slide: 2000, unit: 'time' },
      times: rows.map((_, i) => 1000 * Math.floor(i / 100)),
    });
    expect(timed.results.slice(4).map(totalWeight)).to.eql(Array(27).fill(1000));
  });

  it('merges the closest pair to make room', () => {
    const input = [0, 10, 11, 30, 100, 33, 200].map((x) => [x]);
    const { results } = drive('clustream', input, { options: { k: 4, micro_clusters: 4, output: 'clusters' } });
    const centres = results.slice(4).map((clusters) => clusters.map(([, , [x]]) => x).sort((a, b) => a - b));
    expect(centres).to.eql([
      [0, 10.5, 30, 100],
      [7, 30, 33, 100],
      [7, 31.5, 100, 200],
    ]);
  });

  it('deletes stale micro-clusters to make room', () => {
    const input = [...blobs(500, [[-500, 0]]).rows, ...rows.slice(0, 2000)];
    const oldest = (options) =>
      Math.min(
        ...drive('clustream', input, { options, window: rowsWindow(Infinity, 2500) }).results[0].map(([, , [x]]) => x),
      );
    expect(oldest({})).to.be.below(-400);
    expect(oldest({ max_age: 300 })).to.be.above(-100);
  });
});

describe('denstream', () => {
  it('halves a weight in each half-life', () => {
    const [[[, weight]]] = drive('denstream', Array(200).fill([1]), {
      options: { epsilon: 1, half_life: 50 },
      window: rowsWindow(Infinity, 200),
    }).results;
    expect(weight).to.be.closeTo((1 - 2 ** -4) / (1 - 2 ** (-1 / 50)), 1e-9);
  });

  it('stops at the limit on micro-clusters', () => {
    expect(() =>
      drive(
        'denstream',
        Array.from({ length: 20_001 }, (_, i) => [10 * i]),
        { options: { epsilon: 1, half_life: 1e9 } },
      ),
    ).to.throw(BadCall, /more than 20000 micro-clusters.*raise epsilon/);
  });

  it('prunes noise', () => {
    const { state } = drive(
      'denstream',
      Array.from({ length: 5000 }, (_, i) => [10 * i]),
      { options: { epsilon: 1, half_life: 50 } },
    );
    expect(state.model.outliers.count).to.be.at.most(100);
  });
});

describe('clustering options', () => {
  for (const [name, options, window, message] of [
    ['kmeans', { k: 0 }, undefined, /"k" of kmeans is 0, but must be at least 1/],
    ['kmeans', { output: 'centres' }, undefined, /one of cluster, score, clusters/],
    ['stream_kmedian', { k: 10, chunk: 20 }, undefined, /at least 4 times k/],
    ['stream_kmedian', {}, rowsWindow(100), /add a SLIDE/],
    ['clustream', { k: 10, micro_clusters: 5 }, undefined, /must be at least k/],
    ['clustream', { alpha: 10, l: 10 }, undefined, /lower alpha or l/],
    ['denstream', { epsilon: 1, mu: 2 }, undefined, /beta times mu/],
    ['dbscan', {}, undefined, /needs the option "epsilon"/],
    ['incremental_dbscan', { epsilon: 0 }, undefined, /"epsilon"/],
  ]) {
    it(`${name} refuses ${JSON.stringify(options)}`, () =>
      expect(() => prepare(name, options, window)).to.throw(BadCall, message));
  }
});
