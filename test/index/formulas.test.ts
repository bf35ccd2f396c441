import { expect } from 'chai';
import type { Selector } from '../../rete/delta/selection.js';
import { all, ALWAYS, any, type Formula } from '../../rete/index/formula.js';
import { PredicateIndex } from '../../rete/index/predicate-index.js';
import type { Client } from '../../src/database/database.js';
import { Statements } from '../../src/database/statements.js';
import { formulasOf } from '../../src/work/matching/formulas.js';
import { useDatabase } from '../support/database.js';

const featureOf = (sql: string) => ({ sql, columns: [], isCostly: false });

describe('formulas', () => {
  const db = useDatabase({ installed: true });

  it('are made for the other rules of a shape when the operand of one fails or is huge', async () => {
    const operand = [`repeat('a', 10000000 / `, 0, ')'];
    const outline = { kind: 'substring', feature: { ...featureOf(''), sql: ['v'] }, operand, share: 0.001 };
    const selection = { outline, types: ['integer'] } as unknown as Selector['selection'];
    const selectors = ['10000000', '0', '5000000', '1', '10', '2500000'].map((arg, id) => ({
      id,
      selection,
      args: [arg],
    }));
    const client = await db.connect();
    await client.query('BEGIN');
    const formulas = await formulasOf(new Statements(client as Client, 50_000), selectors);
    const needles = formulas.map((formula) => (formula.kind === 'contains' ? formula.needle : formula));
    expect(needles).to.eql(['a', ALWAYS, 'aa', ALWAYS, ALWAYS, 'aaaa']);
  });
});

describe('the predicate index', () => {
  it('does not spend its room for features on one formula', () => {
    const equal = (sql: string): Formula => ({ kind: 'equal', values: [1], feature: featureOf(sql), share: 0.001 });
    const index = new PredicateIndex<string>();
    index.add('wide', any(Array.from({ length: 2000 }, (_, i) => equal(`c${i}`))));
    for (const key of ['narrow', 'alike']) index.add(key, equal('other'));
    index.review();
    expect([...index.unfiled]).to.eql(['wide']);
    expect(index.features.map(({ source }) => source.sql)).to.eql(['other']);
  });

  it('stops computing a feature that rules no candidate out', () => {
    const test = (sql: string, share: number): Formula => ({
      kind: 'equal',
      values: [1],
      feature: featureOf(sql),
      share,
    });
    const index = new PredicateIndex<number>();
    for (const key of [1, 2]) index.add(key, all([test('rare', 1e-4), test('always', 0.5)]));
    const computed = Array.from({ length: 4 }, () => {
      index.review();
      const { features } = index;
      for (const feature of features) feature.numbers = new Float64Array(2000).fill(1);
      let offers = 0;
      index.search(0, 2000, () => offers++);
      expect(offers).to.equal(4000);
      return features.map(({ source }) => source.sql).join();
    });
    expect(computed).to.eql(['rare', 'rare,always', 'rare', 'rare']);
  });
});
