import type { Type } from '../values.js';
import { clockComparison } from './clock.js';
import type { Draft } from './draft.js';
import { expression, expressionOf } from './expressions.js';
import { NUMBERS, ofType, type Scope, SORTABLE, TIMES, type Value } from './scope.js';
import { canNest, subqueryPredicate } from './subqueries.js';

export const INEQUALITIES = ['<', '<=', '>', '>='];
export const COMPARISONS = ['=', '=', '<>', ...INEQUALITIES];

/** A comparison, written either way round. */
export function compare(g: Draft, left: string, right: string, operators = COMPARISONS) {
  return g.random.shuffle([left, right]).join(` ${g.random.pick(operators)} `);
}

export const not = (g: Draft) => (g.random.chance(0.35) ? 'NOT ' : '');

export function predicate(g: Draft, scope: Scope, nesting = 0): string {
  const part = () => predicate(g, scope, nesting + 1);
  const compound = nesting < 2;
  return g.choose({
    'simple predicate': [12, () => test(g, scope, expression(g, scope))],
    'subquery predicate': [canNest(g, scope) && 9, () => subqueryPredicate(g, scope)],
    clock: [ofType(scope.values, TIMES).length > 0 && 3, () => clockComparison(g, scope)],
    OR: [compound && 3, () => `(${part()} OR ${part()})`],
    AND: [compound && 1, () => `(${part()} AND ${part()})`],
    NOT: [compound && 0.7, () => `NOT (${part()})`],
    'IS NOT TRUE': [
      compound && 0.5,
      () => `((${part()}) IS ${g.random.pick(['NOT TRUE', 'NOT FALSE', 'NOT UNKNOWN'])})`,
    ],
  });
}

/** Ties a value on the left to one on the right, mostly by equality. */
export function link(g: Draft, left: Value[], right: Value[]): string {
  const pair = matchingPair(g, left, right);
  if (!pair) return 'true';
  const [a, b] = pair;
  return g.choose({
    'link by equality': [12, () => compare(g, a.sql, b.sql, ['='])],
    'link by inequality': [2, () => compare(g, a.sql, b.sql, [...INEQUALITIES, '<>'])],
    'link by IS NOT DISTINCT FROM': [1, () => `${a.sql} IS NOT DISTINCT FROM ${b.sql}`],
    'link by expression': [a.type === 'int' && 1, () => `${a.sql} = ${b.sql} + ${g.constant('int')}`],
    'link by band': [
      a.type === 'int' && 1,
      () => `${a.sql} BETWEEN ${b.sql} AND ${b.sql} + ${g.constantAmong([1, 2])}`,
    ],
    'link under OR': [1, () => `(${a.sql} = ${b.sql} OR ${link(g, left, right)})`],
  });
}

/** A value from each side that can be compared with the other. */
export function matchingPair(g: Draft, left: Value[], right: Value[]): [Value, Value] | undefined {
  const pairs = ofType(left, SORTABLE).flatMap((a) =>
    ofType(right, comparableWith(a.type)).map((b): [Value, Value] => [a, b]),
  );
  return g.random.weighted(pairs, ([a, b]) => (a.type === b.type ? 10 : 1));
}

function comparableWith(type: Type) {
  return [NUMBERS, TIMES].find((family) => family.includes(type)) ?? [type];
}

function test(g: Draft, scope: Scope, { sql, type }: Value): string {
  const constant = () => g.constant(type);
  const list = () => [...g.random.several(2, 4, constant), ...(g.random.chance(0.1) ? ['NULL'] : [])].join(', ');
  const scalar = type !== 'jsonb' && type !== 'array';
  return g.choose({
    'comparison with a constant': [scalar && 10, () => compare(g, sql, constant())],
    'comparison across types': [scalar && 1, () => compare(g, sql, g.constant(g.random.pick(comparableWith(type))))],
    'comparison of columns': [2, () => compare(g, sql, expressionOf(g, scope, type))],
    BETWEEN: [
      scalar && 1.5,
      () => `${sql} ${not(g)}BETWEEN ${g.random.pick(['', 'SYMMETRIC '])}${constant()} AND ${constant()}`,
    ],
    'IN list': [scalar && 3, () => `${sql} ${not(g)}IN (${list()})`],
    'IS NULL': [1.5, () => `${sql} IS ${g.random.pick(['', 'NOT '])}NULL`],
    'IS DISTINCT FROM': [0.7, () => `${sql} IS ${not(g)}DISTINCT FROM ${constant()}`],
    'ANY of an array': [
      type === 'int' && 1,
      () => `${sql} ${g.random.pick(['= ANY', '<> ALL', '> ANY'])} (${expressionOf(g, scope, 'array')})`,
    ],
    LIKE: [
      type === 'text' && 3,
      () => `${sql} ${not(g)}${g.random.pick(['LIKE', 'ILIKE'])} '${g.constantAmong(['a%', '%b', '_'])}'`,
    ],
    'boolean column': [type === 'bool' && 10, () => sql],
    'array operator': [type === 'array' && 6, () => `${sql} ${g.random.pick(['&&', '@>', '<@'])} ${constant()}`],
    'jsonb operator': [
      type === 'jsonb' && 6,
      () => `${sql} ${g.random.pick([`? 's'`, `@> '{"tags": ["a"]}'`, `@? '$.k ? (@ > 1)'`])}`,
    ],
  });
}
