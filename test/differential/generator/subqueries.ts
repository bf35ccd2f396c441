import type { Type } from '../values.js';
import { totals } from './aggregates.js';
import type { Draft } from './draft.js';
import { expression } from './expressions.js';
import { compare, COMPARISONS, not } from './predicates.js';
import { query, topRows } from './queries.js';
import { inside, RANKED, type Scope, type Surroundings, type Value } from './scope.js';

export const canNest = (g: Draft, { depth }: Surroundings) => g.budget > 0 && depth < 3;

export function subqueryPredicate(g: Draft, scope: Scope): string {
  const operand = () => expression(g, scope);
  const rowsLike = (...values: Value[]) =>
    `(${
      query(
        g,
        inside(scope),
        values.map(({ type }) => type),
      ).sql
    })`;
  const against = (operator: string) => () => {
    const value = operand();
    return `${value.sql} ${operator} ${rowsLike(value)}`;
  };
  return g.choose({
    EXISTS: [3, () => `EXISTS (${query(g, inside(scope)).sql})`],
    'NOT EXISTS': [3, () => `NOT EXISTS (${query(g, inside(scope)).sql})`],
    'IN subquery': [2, against('IN')],
    'NOT IN subquery': [2, against('NOT IN')],
    'ANY subquery': [1, against(`${g.random.pick(COMPARISONS)} ANY`)],
    'ALL subquery': [1, against(`${g.random.pick(COMPARISONS)} ALL`)],
    'row IN subquery': [
      1,
      () => {
        const row = [operand(), operand()];
        return `(${row.map(({ sql }) => sql).join(', ')}) ${not(g)}IN ${rowsLike(...row)}`;
      },
    ],
    'comparison with a subquery': [
      3,
      () => {
        const { sql, type } = operand();
        return compare(g, sql, scalarSubquery(g, scope, type));
      },
    ],
    'threshold on a subquery': [2, () => compare(g, scalarSubquery(g, scope, 'int'), g.constant('int'))],
  });
}

export function scalarSubquery(g: Draft, scope: Scope, type: Type): string {
  const around = inside(scope);
  return g.choose({
    'scalar subquery: aggregate': [RANKED.includes(type) && 3, () => `(${totals(g, around, [type]).sql})`],
    'scalar subquery: LIMIT 1': [1, () => `(${topRows(g, around, [type], 'LIMIT 1').sql})`],
    'ARRAY subquery': [
      type === 'array' && 3,
      () => `ARRAY(SELECT c1::int FROM (${query(g, around, ['int']).sql}) ${g.alias('q')} ORDER BY 1)`,
    ],
  });
}
