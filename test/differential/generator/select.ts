import type { Type } from '../values.js';
import type { Draft } from './draft.js';
import { expression, expressionOf } from './expressions.js';
import { predicate } from './predicates.js';
import { ofType, outputName, type Query, type Scope, SORTABLE, type Value, words } from './scope.js';
import { canNest, scalarSubquery } from './subqueries.js';

interface SelectList {
  /** The types that the enclosing query needs, if it cares. */
  types?: Type[];
  /** Values to show in preference to others. */
  featured?: Value[];
  modifier?: string;
}

/** Puts a select list in front of `rest`, the clauses from FROM onwards. */
export function select(
  g: Draft,
  scope: Scope,
  rest: string,
  { types, featured = [], modifier = '' }: SelectList,
): Query {
  const outputs = types
    ? types.map((type) => ({ type, sql: g.random.pick(ofType(featured, [type]))?.sql ?? expressionOf(g, scope, type) }))
    : [...featured, ...g.random.several(featured.length ? 0 : 1, featured.length ? 1 : 3, () => output(g, scope))];
  const list = outputs.map(({ sql }, index) => `${sql} AS ${outputName(index)}`).join(', ');
  return { sql: words('SELECT', modifier, list, rest), types: outputs.map(({ type }) => type) };
}

function output(g: Draft, scope: Scope): Value {
  const type = g.random.pick(SORTABLE);
  return g.choose<Value>({
    'expression in SELECT': [14, () => expression(g, scope)],
    'predicate in SELECT': [1, () => ({ type: 'bool', sql: `(${predicate(g, scope)})` })],
    'constant in SELECT': [0.5, () => ({ type, sql: g.constant(type) })],
    'subquery in SELECT': [canNest(g, scope) && 3, () => ({ type, sql: scalarSubquery(g, scope, type) })],
  });
}
