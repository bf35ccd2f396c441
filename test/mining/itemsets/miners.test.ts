import { expect } from 'chai';
import fc from 'fast-check';
import { BadCall } from '../../../mining/core/aggregate.js';
import { treeOf } from '../../../mining/itemsets/fp-tree.js';
import { VERIFIERS, verify } from '../../../mining/itemsets/verifier.js';
import { drive, prepare, rowsWindow } from '../clusters/drive.js';
import { runs, windowed } from '../clusters/windows.js';
import { basket, basketsOf, closed, countOf, frequent, holds, inOrder, percent } from './brute-force.js';

const EXACT = ['frequent_itemsets', 'swim', 'moment', 'afpim'];
const MINERS = [...EXACT, 'lossy_itemsets'];
const repeat = (times, items) => Array.from({ length: times }, () => [items]);
const manyItems = (count) => Array.from({ length: count }, (_, i) => `item ${i}`);

describe('itemset miners', () => {
  for (const name of EXACT) {
    it(`${name} equals brute force on any window`, () => {
      const limits = fc.record({
        max_length: fc.constantFrom(null, null, null, 1, 2, 3),
        min_count: fc.constantFrom(1, 1, 1, 3),
      });
      fc.assert(
        fc.property(
          windowed(basket, { sliding: name === 'swim' }),
          percent,
          limits,
          ({ rows, ...plan }, support, { max_length, min_count }) => {
            const { results, froms, tos } = drive(name, rows, {
              ...plan,
              options: { support: support / 100, max_length, min_count },
            });
            results.forEach((result, i) => {
              const all = frequent(rows.slice(froms[i], tos[i]), support);
              const expected = (name === 'moment' ? closed(all) : all).filter(
                ([items, count]) => items.length <= (max_length ?? 9) && count >= min_count,
              );
              expect(inOrder(result)).to.equal(
                inOrder(name === 'swim' ? expected.map((row) => [...row, 0]) : expected),
              );
            });
          },
        ),
        runs(150),
      );
    });

    it(`${name} keeps an itemset whose count is exactly the support`, () => {
      expect(0.07 * 100).to.be.above(7);
      const rows = [...repeat(7, ['a']), ...repeat(6, ['b']), ...repeat(87, [])];
      const [result] = drive(name, rows, { options: { support: 0.07 }, window: rowsWindow(100, 100) }).results;
      expect(result.map((row) => row.slice(0, 2))).to.eql([[['a'], 7]]);
    });
  }

  it('afpim and moment follow many items whose popularity shifts', () => {
    const rows = fc
      .sample(fc.array(fc.nat(999), { minLength: 2, maxLength: 7 }), runs(1500))
      .map((draws, i) => [draws.map((draw) => String(Math.floor(i / 60 + 25 * (draw / 1000) ** 2) % 25))]);
    const mine = (name) =>
      drive(name, rows, { options: { support: 0.03, min_count: 4 }, window: rowsWindow(300, 20) }).results;
    const afresh = mine('frequent_itemsets');
    expect(mine('afpim')).to.eql(afresh);
    expect(mine('moment')).to.eql(afresh.map(closed));
  });

  it('swim reports each itemset of each window once, at most `delay` slides late', () => {
    let late = 0;
    fc.assert(
      fc.property(
        windowed(basket, { sliding: true }),
        percent,
        fc.nat(6),
        fc.constantFrom(...VERIFIERS),
        ({ rows, ...plan }, support, wanted, verifier) => {
          const delay = Math.min(wanted, Math.ceil(plan.window.size / plan.window.slide) - 1);
          const { results, froms, tos } = drive('swim', rows, {
            ...plan,
            options: { support: support / 100, delay, verifier },
          });
          const reported = results.map(() => []);
          results.forEach((result, i) =>
            result.forEach(([items, count, after]) => {
              expect(after).to.be.within(0, delay);
              if (after > 0) late++;
              reported[i - after].push([items, count]);
            }),
          );
          for (let i = 0; i < results.length - delay; i++)
            expect(inOrder(reported[i])).to.equal(inOrder(frequent(rows.slice(froms[i], tos[i]), support)));
        },
      ),
      runs(200),
    );
    expect(late).to.be.above(100);
  });

  it('every verifier counts as brute force does', () => {
    const items = fc.subarray([...'abcdefghi']);
    fc.assert(
      fc.property(
        fc.array(items, { maxLength: 60, size: 'max' }),
        fc.array(
          items.filter((set) => set.length > 0),
          { maxLength: 60, size: 'max' },
        ),
        (baskets, itemsets) => {
          const expected = itemsets.map((set) => baskets.filter((each) => holds(each, set)).length);
          for (const verifier of VERIFIERS)
            expect(
              verify(
                treeOf(baskets),
                itemsets.map((set) => ({ items: set })),
                verifier,
              ),
            ).to.eql(expected);
        },
      ),
      runs(200),
    );
  });

  it('swim is not stopped by a quiet slide with large baskets', () => {
    const rows = [...repeat(100, ['a']), ...repeat(2, manyItems(40)), [['a']]];
    const times = rows.map((_, i) => (i < 100 ? 5 : i < 102 ? 15 : 25));
    const { results } = drive('swim', rows, {
      options: { support: 0.1 },
      window: { size: 30, slide: 10, unit: 'time' },
      times,
    });
    expect(results).to.eql([[[['a'], 100, 0]], [[['a'], 100, 0]]]);
  });

  it('lossy counting misses nothing, and is within its error', () => {
    let inexact = 0;
    fc.assert(
      fc.property(
        fc.array(basket, { minLength: 1, maxLength: 300, size: 'max' }),
        fc.constantFrom(20, 30, 50),
        fc.constantFrom(5, 10, 19),
        (rows, support, error) => {
          const { results, tos } = drive('lossy_itemsets', rows, {
            options: { support: support / 100, error: error / 100, buckets: 2 },
            window: rowsWindow(Infinity, 17),
          });
          results.forEach((result, i) => {
            const seen = rows.slice(0, tos[i]);
            const total = basketsOf(seen).length;
            expect(result.map(([items]) => items)).to.include.deep.members(
              frequent(seen, support).map(([items]) => items),
            );
            for (const [items, count, most] of result) {
              expect(countOf(seen, items)).to.be.within(count, count + most);
              expect(100 * most).to.be.at.most(error * total);
              expect(100 * count).to.be.at.least((support - error) * total);
              if (most > 0) inexact++;
            }
          });
        },
      ),
      runs(40),
    );
    expect(inexact).to.be.above(0);
  });

  for (const algorithm of MINERS) {
    it(`association rules from ${algorithm} equal brute force`, () => {
      fc.assert(
        fc.property(
          windowed(basket, { sliding: true, longest: 60 }),
          percent,
          percent,
          fc.constantFrom(null, 1),
          fc.constantFrom(null, 3),
          ({ rows, ...plan }, support, confidence, max_consequent, max_length) => {
            const { results, froms, tos } = drive('association_rules', rows, {
              ...plan,
              options: { algorithm, support: support / 100, confidence: confidence / 100, max_consequent, max_length },
            });
            results.forEach((result, i) => {
              const seen = rows.slice(froms[i], tos[i]);
              const [all, total] = [
                frequent(seen, support).filter(([items]) => items.length <= (max_length ?? 9)),
                basketsOf(seen).length,
              ];
              const expected = all.flatMap(([items, count]) =>
                all
                  .filter(
                    ([left, theirs]) =>
                      left.length < items.length &&
                      holds(items, left) &&
                      100 * count >= confidence * theirs &&
                      items.length - left.length <= (max_consequent ?? 9),
                  )
                  .map(([left, theirs]) => {
                    const right = items.filter((item) => !left.includes(item));
                    return [
                      left,
                      right,
                      count,
                      count / total,
                      count / theirs,
                      ((count / theirs) * total) / countOf(seen, right),
                    ];
                  }),
              );
              expect(inOrder(result)).to.equal(inOrder(expected));
            });
          },
        ),
        runs(25),
      );
    });
  }

  for (const [name, options] of [
    ['frequent_itemsets'],
    ['swim', { delay: 2 }],
    ['moment'],
    ['afpim'],
    ['lossy_itemsets', { error: 0.1, buckets: 2 }],
    ['association_rules', { confidence: 0.6, algorithm: 'moment' }],
  ]) {
    it(`${name} gives the same results when restarted at every row`, () => {
      const rows = fc.sample(basket, runs(200));
      const plan = {
        options: { support: 0.2, ...options },
        window: rowsWindow(name === 'lossy_itemsets' ? Infinity : 45, 10),
      };
      const { results } = drive(name, rows, plan);
      expect(results.flat()).to.have.length.above(50);
      expect(drive(name, rows, { ...plan, restarts: true }).results).to.eql(results);
    });
  }

  it('describes what it has mined', () => {
    const { runner, state } = drive('frequent_itemsets', [[['b', 'a']], [['a']]], { options: { support: 1 } });
    expect(runner.describe(state)).to.eql([{ itemset: ['a'], count: 2 }]);
  });

  describe('on a basket of very many items', () => {
    const rows = repeat(2, manyItems(3000));
    const mine = (name, options = {}, baskets = rows) =>
      drive(name, baskets, { options: { support: 0.5, ...options }, window: rowsWindow(2, 2) }).results[0];

    for (const name of MINERS)
      it(`${name} stops at the limit`, () =>
        expect(() => mine(name)).to.throw(BadCall, /more than 250000 itemsets.*raise support/));

    it('stops at the limit on rules', () => {
      expect(() => mine('association_rules', { confidence: 0 }, repeat(2, manyItems(13)))).to.throw(
        BadCall,
        /more than 250000 rules/,
      );
    });

    it('max_length is a remedy', () => {
      for (const name of ['frequent_itemsets', 'afpim']) expect(mine(name, { max_length: 1 })).to.have.length(3000);
    });

    it('moment gives one closed itemset for the subsets of a hundred items', () => {
      expect(mine('moment', {}, repeat(2, manyItems(100)))).to.eql([[manyItems(100).sort(), 2]]);
    });
  });

  for (const [name, options, window, message] of [
    ['frequent_itemsets', {}, undefined, /needs the option "support"/],
    ['frequent_itemsets', { support: 0 }, undefined, /must be above 0/],
    ['frequent_itemsets', { support: 5 }, undefined, /must be at most 1/],
    ['swim', { support: 0.1 }, rowsWindow(10), /needs a bounded window with a SLIDE/],
    ['swim', { support: 0.1, delay: 5 }, rowsWindow(10, 2), /number of slides, which is 5/],
    ['afpim', { support: 0.1, pre_support: 0.2 }, undefined, /at most the support/],
    ['lossy_itemsets', { support: 0.1, error: 0.1 }, undefined, /below the support/],
    [
      'association_rules',
      { support: 0.1, confidence: 0.5, error: 0.01 },
      undefined,
      /frequent_itemsets has no option "error"/,
    ],
    [
      'association_rules',
      { support: 0.1, confidence: 0.5, algorithm: 'apriori' },
      undefined,
      /one of frequent_itemsets, swim/,
    ],
  ]) {
    it(`${name} refuses ${JSON.stringify(options)}`, () =>
      expect(() => prepare(name, options, window)).to.throw(BadCall, message));
  }
});
