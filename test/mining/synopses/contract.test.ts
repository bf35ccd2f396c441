// What every synopsis owes the engine and its users.
import { serialize } from 'node:v8';
import { expect } from 'chai';
import { BadCall, type Row, type Window } from '../../../mining/core/aggregate.js';
import { SYNOPSES } from '../../../mining/synopses/index.js';
import { Random } from '../../tools/random.js';
import { feed, type Options, prepare, restart } from './support.js';

/** Coarse, so that a short stream outgrows the exact beginnings. */
const COARSE: Options = {
  support: 0.2,
  error: 0.1,
  failure: 0.2,
  fraction: 0.5,
  size: 5,
  resolution: 16,
  bounds: true,
};

const WINDOWS: Window[] = [
  { size: Infinity, slide: 1, unit: 'rows' },
  { size: 300, slide: 1, unit: 'rows' },
];

for (const { name, parameters, options: declared = {} } of SYNOPSES) {
  describe(name, () => {
    const options = Object.fromEntries(Object.entries(COARSE).filter(([option]) => option in declared));
    const random = new Random(name);
    const rowsOf = (count: number): Row[] =>
      Array.from({ length: count }, () =>
        parameters.map(({ name, kind }) => {
          if (kind === 'number') return random.fraction() * 100;
          return name === 'stratum' || random.chance(0.3) ? String(random.between(0, 1)) : String(random.seed());
        }),
      );
    const enough = name === 'approx_l1_distance' ? 13_000 : 2000;

    it('gives the same results when it is saved and loaded at any row', () => {
      for (const window of WINDOWS) {
        const runner = prepare(name, options, window);
        const rows = rowsOf(enough);
        const states = [runner.initialize(), runner.initialize()];
        rows.forEach((row, i) => {
          if (i < 3 || random.chance(30 / enough)) states[1] = restart(states[1]);
          const [kept, loaded] = states.map((state) => {
            if (i >= window.size) runner.expire?.(state, rows[i - window.size], i + 1 - window.size);
            runner.iterate(state, row, i + 1);
            return i % 13 === 0 && JSON.stringify(runner.terminate(state, i + 1));
          });
          if (kept !== loaded) expect(loaded, `at row ${i}`).to.equal(kept);
        });
      }
    });

    it('neither changes nor shares a state that it merges', () => {
      const runner = prepare(name, options, { size: 2000, slide: 1000, unit: 'time' });
      for (const count of [20, enough]) {
        const [merged, later] = [runner.initialize(), feed(runner, rowsOf(count))];
        const before = restart(later);
        for (const state of [later, feed(runner, rowsOf(count)), runner.initialize(), later])
          runner.merge!(merged, state);
        runner.terminate(merged, 0);
        expect(serialize(restart(later)).equals(serialize(restart(before)))).to.equal(true);
      }
    });

    it('stops growing', () => {
      const runner = prepare(name, options, WINDOWS[0]);
      const state = runner.initialize();
      // Sizes rise and fall, so each is the greatest of many.
      const sizes = [enough, 3 * enough].map((count) =>
        Math.max(
          ...rowsOf(count).map((row, i) => {
            runner.iterate(state, row, i + 1);
            return i % (count / 50) === 0 ? serialize(state).length : 0;
          }),
        ),
      );
      expect(sizes[1]).to.be.below(1.5 * sizes[0] + 500);
    });

    it('passes over NULL, NaN and the infinities', () => {
      const unusable = [null, NaN, Infinity, -Infinity].map((bad) =>
        parameters.map(({ kind }) => (kind === 'number' ? bad : null)),
      );
      for (const window of WINDOWS) {
        const runner = prepare(name, options, window);
        for (const rows of [[], rowsOf(50)]) {
          const state = feed(runner, [...unusable, ...rows], -3);
          if (window.size < Infinity) unusable.forEach((row, i) => runner.expire?.(state, row, i - 3));
          const result = runner.terminate(state, 50);
          expect(result).to.deep.equal(runner.terminate(feed(runner, rows), 50));
          expect(String(result)).not.to.match(/NaN|undefined|Infinity/);
        }
      }
    });
  });
}

describe('synopses', () => {
  for (const [name, options, message] of [
    ['approx_quantile', {}, 'needs the option "fraction"'],
    ['approx_quantile', { fraction: 95 }, 'at most 1'],
    ['approx_count_distinct', { error: 0 }, 'at least 0.001'],
    ['misra_gries', { support: 0.01, error: 0.01 }, 'must be below its support'],
    ['count_min_sketch', {}, 'add a SLIDE'],
    ['equi_width_histogram', { from_value: 1 }, 'give both'],
    ['equi_width_histogram', { from_value: 1, to_value: 1 }, 'below its to_value'],
    ['v_optimal_histogram', { buckets: 20, resolution: 10 }, 'raise its resolution'],
    ['correlated_count', { versus: 'median' }, 'one of avg, min, max'],
  ] as [string, Options, string][]) {
    it(`${name} refuses ${JSON.stringify(options)}`, () => {
      expect(() => prepare(name, options)).to.throw(BadCall, message);
    });
  }
});
