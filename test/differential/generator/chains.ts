import { TABLES } from '../schema.js';
import type { Type } from '../values.js';
import type { Draft } from './draft.js';
import { interval } from './expressions.js';
import type { From } from './joins.js';
import { compare, INEQUALITIES, link } from './predicates.js';
import { NUMBERS, ofType, TIMES } from './scope.js';
import { joined, named } from './sources.js';

const OPERATORS = [...INEQUALITIES, '='];

/** A bound on one table, and hops that carry it to the others: what transitivity inference feeds on. */
export function chain(g: Draft): From {
  const types = g.random.pick<Type[]>([
    ['int'],
    ['numeric'],
    ['numeric'],
    ['float'],
    NUMBERS,
    ['date'],
    ['time'],
    TIMES,
    ['text'],
  ]);
  const tables = TABLES.filter(({ columns }) => Object.values(columns).some((type) => types.includes(type)));
  const sources = g.random.several(2, Math.min(g.budget, 3), () => named(g, g.random.pick(tables)));
  const hops = sources.map(({ values }) => g.random.pick(ofType(values, types)));

  const anchor = g.random.pick(hops);
  const conditions = [compare(g, anchor.sql, g.constant(anchor.type), OPERATORS)];
  for (let i = 1; i < hops.length; i++) {
    conditions.push(compare(g, hops[i].sql, shifted(g, hops[i - 1].sql, hops[i - 1].type), OPERATORS));
    if (g.random.chance(0.7)) conditions.push(link(g, sources[i - 1].values, sources[i].values));
  }
  return { ...sources.reduce((left, right) => joined(`${left.sql}, ${right.sql}`, left, right)), conditions };
}

function shifted(g: Draft, sql: string, type: Type) {
  const number = NUMBERS.includes(type);
  const sign = g.random.pick(['+', '-']);
  const factor = () => g.constantAmong(type === 'int' ? [2, 3, -1, -2, 0] : [0.5, 1.5, -0.5, -2.5, 0.1]);
  return g.choose({
    'chain: plain': [2, () => sql],
    'chain: offset': [number && 2, () => `${sql} ${sign} ${g.constant(type)}`],
    'chain: factor': [number && 3, () => g.random.shuffle([sql, factor()]).join(' * ')],
    'chain: factor and offset': [number && 1, () => `${factor()} * ${sql} ${sign} ${g.constant(type)}`],
    'chain: division': [number && 2, () => `${sql} / ${g.constantAmong([2, 3, -2])}`],
    'chain: negation': [number && 1, () => `${g.random.chance(0.5) ? g.constant(type) : ''} - ${sql}`],
    'chain: days': [type === 'date' && 4, () => `${sql} ${sign} ${g.constantAmong([1, 2, 3])}`],
    'chain: interval': [TIMES.includes(type) && 4, () => `${sql} ${sign} ${interval(g)}`],
  });
}
