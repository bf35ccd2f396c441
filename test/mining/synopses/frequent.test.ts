import { expect } from 'chai';
import { expectEstimate, feed, holdsItsBound, prepare, sumBy, summarize } from './support.js';

const NAMES = ['misra_gries', 'lossy_counting', 'sticky_sampling', 'count_min'];

describe('frequent items', () => {
  const [support, error] = [0.04, 0.02];
  for (const name of NAMES) {
    holdsItsBound<[string, number, number, number][]>(name, {
      options: { support, error },
      count: 12_000,
      range: 3000,
      check(found, rows) {
        const counts = sumBy(rows);
        expect(found.map(([item]) => item)).to.include.members(
          [...counts].filter(([, count]) => count >= support * rows.length).map(([item]) => item),
        );
        for (const [item, ...estimate] of found) {
          expect(counts.get(item)).to.be.at.least((support - error) * rows.length);
          expectEstimate([estimate], counts.get(item)!, error * rows.length);
        }
      },
    });

    it(`${name} reports an item at the very row that makes it frequent`, () => {
      const runner = prepare(name, { support: 0.07 });
      const state = runner.initialize();
      const reported = Array.from({ length: 100 }, (_, i) => {
        runner.iterate(state, [i < 93 ? 'usual' : 'new'], i + 1);
        return (runner.terminate(state, i + 1) as unknown[]).length;
      });
      expect(reported.indexOf(2)).to.equal(99);
    });
  }

  it('reports an item that becomes frequent because others leave', () => {
    const runner = prepare('misra_gries', { support: 0.5 }, { size: 1000, slide: null, unit: 'time' });
    const state = runner.initialize();
    for (const item of [...'a'.repeat(99), 'b']) runner.iterate(state, [item], 0);
    expect(runner.terminate(state, 0)).to.deep.equal([['a', 99, 99, 99]]);
    for (let i = 0; i < 99; i++) runner.expire!(state, ['a'], 0);
    expect(runner.terminate(state, 0)).to.deep.equal([['b', 1, 1, 1]]);
  });

  it(
    'count_min_frequency is too high no more often than its failure allows, ' + 'on items chosen to make that likely',
    () => {
      // Sharing a cell with any of these breaks the bound, and they fill about a fifth of each line.
      const runner = prepare('count_min_frequency', { error: 0.011, failure: 0.02, bounds: true });
      const state = feed(
        runner,
        Array.from({ length: 60 * 1000 }, (_, i) => [`heavy${i % 60}`]),
      );
      const lows = Array.from({ length: 5000 }, (_, i) => {
        runner.iterate(state, [`light${i}`], i);
        return (runner.terminate(state, i) as number[][])[0][1];
      });
      expect(lows.filter((low) => low > 1).length / lows.length).to.be.within(0.0002, 0.02);
    },
  );

  it('finds the majority', () => {
    expect(
      summarize(
        'misra_gries',
        [...'299976499939'].map((item) => [item]),
        { support: 0.5 },
      ),
    ).to.deep.equal([['9', 7, 7, 7]]);
  });

  holdsItsBound<number[][]>('count_min_frequency', {
    options: { error: 0.01, bounds: true },
    count: 6000,
    range: 3000,
    check: (result, rows) => expectEstimate(result, sumBy(rows).get(rows.at(-1)![0])!, 0.01 * rows.length),
  });
});
