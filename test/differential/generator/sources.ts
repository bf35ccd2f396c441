import { type Relation, TABLES, VIEWS } from '../schema.js';
import type { Draft } from './draft.js';
import { expressionOf } from './expressions.js';
import { query } from './queries.js';
import {
  deeper,
  ofType,
  outputName,
  type Query,
  type Scope,
  sortKey,
  type Surroundings,
  TOP,
  type Value,
} from './scope.js';
import { canNest } from './subqueries.js';

/** Part of a FROM clause. `order` and `unique` are as in `Rows`. */
export interface Source {
  sql: string;
  values: Value[];
  order: string[];
  unique: boolean;
}

/** One item of a FROM clause that refers to no other. */
export function source(g: Draft, around: Surroundings): Source {
  const nest = canNest(g, around);
  return g.choose({
    table: [14, () => named(g, g.random.pick(TABLES))],
    view: [2, () => named(g, g.random.pick(VIEWS))],
    'CTE reference': [around.ctes.length > 0 && 25, () => named(g, g.random.pick(around.ctes))],
    'derived table': [nest && 4, () => derived(g, query(g, deeper(around)))],
    'shared subquery': [
      nest && around.depth === 0 && 3,
      () =>
        derived(
          g,
          g.shared(() => query(g, deeper(TOP))),
        ),
    ],
    VALUES: [around.depth > 0 && 0.3, () => constantRows(g)],
  });
}

export function named(g: Draft, relation: Relation): Source {
  g.budget--;
  const alias = g.alias('t');
  return aliased(`${relation.name} ${alias}`, alias, relation);
}

export function derived(g: Draft, { sql, types }: Query): Source {
  const alias = g.alias('q');
  return aliased(`(${sql}) ${alias}`, alias, relationOf(alias, types));
}

export function relationOf(name: string, types: Query['types']): Relation {
  return { name, columns: Object.fromEntries(types.map((type, index) => [outputName(index), type])) };
}

/** A call in FROM that expands a value of the scope into rows. */
export function setReturningFunction(g: Draft, scope: Scope): Source {
  const alias = g.alias('f');
  const call = (sql: string, ...types: Query['types']) =>
    aliased(`${sql} ${alias}(${types.map((_, index) => outputName(index))})`, alias, relationOf(alias, types));
  const has = (type: Value['type']) => ofType(scope.values, [type]).length > 0;
  const argument = (type: Value['type']) => expressionOf(g, scope, type);
  return g.choose({
    unnest: [has('array') && 3, () => call(`unnest(${argument('array')})`, 'int')],
    'WITH ORDINALITY': [has('array') && 2, () => call(`unnest(${argument('array')}) WITH ORDINALITY`, 'int', 'int')],
    jsonb_array_elements_text: [
      has('jsonb') && 3,
      () => call(`jsonb_array_elements_text(${argument('jsonb')} -> 'tags')`, 'text'),
    ],
    json_each_text: [has('json') && 2, () => call(`json_each_text(${argument('json')})`, 'text', 'text')],
    generate_series: [1, () => call(`generate_series(1, least(${argument('int')}, 3)::int)`, 'int')],
  });
}

function constantRows(g: Draft) {
  const rows = g.random.several(1, 3, () => `(${g.constant('int')}, ${g.constant('text')})`);
  const alias = g.alias('v');
  return aliased(`(VALUES ${rows.join(', ')}) ${alias}(c1, c2)`, alias, relationOf(alias, ['int', 'text']));
}

function aliased(sql: string, alias: string, { columns, key }: Relation): Source {
  const values = Object.entries(columns).map(([name, type]) => ({ sql: `${alias}.${name}`, type }));
  return { sql, values, order: key?.map((name) => `${alias}.${name}`) ?? values.map(sortKey), unique: Boolean(key) };
}

export function joined(sql: string, left: Source, right: Source): Source {
  return {
    sql,
    values: [...left.values, ...right.values],
    order: [...left.order, ...right.order],
    unique: left.unique && right.unique,
  };
}
