import { serialize } from 'node:v8';
import { expect } from 'chai';
import { make, preceding, ruled, start } from './support.js';

const root = (model) => model.describe()[0];

describe('hoeffding_tree', () => {
  it('splits on a clear winner at the end of a grace period', () => {
    const model = start('hoeffding_tree', 'nnn', { options: { grace_period: 150 } });
    const rows = ruled(150, (_, y) => y > 0.45);
    model.feed(rows.slice(0, -1));
    expect(model.describe()).to.have.length(1);
    model.step(rows.at(-1));
    const [top, low, high] = model.describe();
    expect(top).to.include({ kind: 'split', feature: 'f2', count: 150 });
    expect([low.label, high.label, low.parent]).to.deep.equal(['false', 'true', 1]);
    expect(low.condition).to.match(/^f2 <= 0\.4/);
  });

  it('breaks a tie when the Hoeffding bound falls below the threshold', () => {
    const rows = ruled(5000, (x) => x > 0.5).map(([label, x]) => [label, x, x]);
    const grown = (options) => {
      const model = start('hoeffding_tree', 'nn', { options: { grace_period: 10, ...options } });
      model.feed(rows);
      return root(model);
    };
    expect(grown({})).to.include({ kind: 'split', count: Math.ceil(Math.log(1e7) / (2 * 0.05 ** 2) / 10) * 10 });
    expect(grown({ tie_threshold: 0 }).kind).to.equal('leaf');
  });

  it('drops a poor feature while the good ones tie', () => {
    const rows = ruled(1000, (x) => x > 0.5).map(([label, x, y]) => [label, x, x, y]);
    for (const [options, dropped] of [
      [{}, ['f3']],
      [{ leaves: 'majority' }, ['f3']],
      [{ drop_poor_features: false }, []],
    ]) {
      const model = start('hoeffding_tree', 'nnn', { options });
      model.feed(rows);
      expect(root(model).dropped).to.deep.equal(dropped);
    }
  });

  it('gives each common category a branch, and never splits on an identifier', () => {
    const model = start('hoeffding_tree', 'cc', { options: { leaves: 'majority' } });
    model.feed(make(1000, (_, i) => [['a', 'b', 'c'][i % 3], `id${i}`, ['x', 'y', null][i % 3]]));
    expect(model.describe().map(({ condition }) => condition)).to.deep.equal([
      null,
      'f2 = x',
      'f2 = y',
      'f2 is anything else',
    ]);
    expect(['x', 'y', null, 'unseen'].map((category) => model.apply('id1', category))).to.deep.equal([
      'a',
      'b',
      'c',
      'c',
    ]);
  });

  it('deactivates leaves to stay within its memory, and reactivates those that start to err', () => {
    const options = { max_megabytes: 0.03, leaves: 'majority', grace_period: 50, delta: 0.01 };
    const model = start('hoeffding_tree', 'cn', { options });
    const rows = (count, rule) =>
      make(count, (next) => {
        const [group, x] = [Math.floor(next() * 40), next()];
        return [rule(group, x), `g${group}`, x];
      });
    model.feed(rows(10_000, (group) => String(group % 2)));
    const asleep = model
      .describe()
      .find(({ kind, condition }) => kind === 'inactive leaf' && condition.startsWith('f1 = '));
    const group = Number(asleep.condition.slice('f1 = g'.length));
    model.feed(rows(20_000, (other, x) => (other === group && x > 0.5 ? 'new' : String(other % 2))));
    expect(model.apply(`g${group}`, 0.9)).to.equal('new');
    expect(serialize(model.state).length).to.be.below(0.03 * 2 ** 20);
  });

  it('starts from a conventional tree of the first rows, which fits no noise', () => {
    const rows = ruled(2000, (x, y, z) => (x > 0.5 ? y > 0.3 : z > 0.7));
    const [plain, booted] = [0, 1000].map((bootstrap_rows) =>
      start('hoeffding_tree', 'nnn', { options: { bootstrap_rows } }),
    );
    expect(booted.feed(rows.slice(0, 1000))).to.deep.equal(plain.feed(rows.slice(0, 1000)));
    expect(booted.describe().reduce((sum, { kind, count }) => sum + (kind === 'leaf' ? count : 0), 0)).to.equal(1000);
    expect(booted.score(rows.slice(1000))).to.be.above(plain.score(rows.slice(1000)) + 0.05);

    const noise = start('hoeffding_tree', 'nn', { options: { bootstrap_rows: 1000 } });
    noise.feed(make(1000, (next) => [String(next() > 0.5), next(), next()]));
    expect(noise.describe()).to.have.length(1);
    expect(() => start('hoeffding_tree', 'n', { options: { bootstrap_rows: 10 }, window: preceding(99) })).to.throw(
      'use OVER ()',
    );
  });

  it('stops growing at its memory limit and at max_depth', () => {
    const rows = ruled(20_000, (x, y) => (Math.floor(x * 5) + Math.floor(y * 5)) % 2);
    const nodes = (limit) => {
      const model = start('hoeffding_tree', 'nnn', { options: { grace_period: 50, tie_threshold: 0.3, ...limit } });
      model.feed(rows);
      return model.describe().length;
    };
    expect(nodes({})).to.be.above(150);
    expect(nodes({ max_megabytes: 0.02 })).to.be.below(60);
    expect(nodes({ max_depth: 2 })).to.equal(7);
  });
});

describe('cvfdt', () => {
  it('counts exactly the rows of its window, even if they are one array', () => {
    const model = start('cvfdt', 'nnn', { window: preceding(999) });
    model.feed(ruled(4000, (x) => x > 0.45));
    model.feed(Array(1500).fill(['true', 0.9, 0.5, 0.5]));
    const nodes = model.describe().filter(({ alternate }) => !alternate);
    expect(nodes[0]).to.include({ kind: 'split', count: 1000 });
    expect(nodes.filter(({ parent }) => parent === 1).map(({ count }) => count)).to.deep.equal([0, 1000]);
  });

  it('grows an alternate under a test that has gone stale, and then swaps it in', () => {
    const model = start('cvfdt', 'nnn', { options: { leaves: 'majority', max_depth: 1 }, window: preceding(2000) });
    model.feed(ruled(3000, (x) => x > 0.45));
    const stages = new Set(
      ruled(3000, (_, y) => y > 0.45, 2).map((row) => {
        model.step(row);
        return model
          .describe()
          .filter(({ depth }) => depth === 0)
          .map(({ feature }) => feature)
          .join(' against ');
      }),
    );
    expect([...stages]).to.deep.equal(['f1', 'f1 against f2', 'f2']);
  });

  it('prunes an alternate that does not catch up', () => {
    const model = start('cvfdt', 'nnn', {
      options: { leaves: 'majority', max_depth: 1, test_rows: 1500 },
      window: preceding(1000),
    });
    const alternates = () => model.describe().filter(({ alternate }) => alternate).length;
    model.feed([...ruled(1000, (x) => x > 0.45), ...ruled(1100, (_, y) => y > 0.45, 2)]);
    expect(alternates()).to.equal(3);
    model.feed(ruled(30_000, (x) => x > 0.45, 3));
    expect([alternates(), root(model).feature]).to.deep.equal([0, 'f1']);
  });
});
