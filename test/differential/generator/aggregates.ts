import type { Type } from '../values.js';
import type { Draft } from './draft.js';
import { column, direction, expression, expressionOf } from './expressions.js';
import { filteredRows } from './joins.js';
import { predicate } from './predicates.js';
import { select } from './select.js';
import {
  flat,
  NUMBERS,
  type Query,
  RANKED,
  type Rows,
  type Scope,
  type Surroundings,
  type Value,
  words,
} from './scope.js';
import { window } from './windows.js';

/** A SELECT with GROUP BY. */
export function groups(g: Draft, around: Surroundings, types?: Type[]): Query {
  const { sql, rows } = filteredRows(g, around);
  const keys = [...new Map(g.random.several(1, 2, () => groupKey(g, rows)).map((key) => [key.sql, key])).values()];
  const list = keys.map((key) => key.sql).join(', ');
  const clause = g.choose({
    'plain GROUP BY': [10, () => list],
    ROLLUP: [1, () => `ROLLUP (${list})`],
    CUBE: [1, () => `CUBE (${list})`],
    'GROUPING SETS': [
      1,
      () => `GROUPING SETS (${g.random.shuffle([`(${list})`, `(${keys[0].sql})`, '()']).join(', ')})`,
    ],
  });
  const level: Value[] = clause === list ? [] : [{ sql: `GROUPING(${list})`, type: 'int', local: true }];
  const values = [...keys, ...level, ...aggregates(g, rows, types)];
  const grouped: Rows = { ...around, values, order: values.map((value) => value.sql), unique: clause === list };
  const rest = words(sql, 'GROUP BY', clause, having(g, grouped, 0.6));
  const ranks = g.random.chance(0.08) ? [window(g, grouped)] : [];
  if (ranks.length) g.constructs.add('window over groups');
  return select(g, grouped, rest, { types, featured: [...g.random.shuffle(values).slice(0, 3), ...ranks] });
}

/** A SELECT of aggregates with no GROUP BY: at most one row. */
export function totals(g: Draft, around: Surroundings, types?: Type[]): Query {
  const { sql, rows } = filteredRows(g, around);
  const scope = { ...around, values: aggregates(g, rows, types) };
  return select(g, scope, words(sql, having(g, scope, 0.2)), { types, featured: scope.values });
}

const having = (g: Draft, scope: Scope, probability: number) =>
  g.maybe('HAVING', probability, () => `HAVING ${predicate(g, scope)}`);

/** Keys hold no subquery: PostgreSQL would have to recognize them again in the select list. */
function groupKey(g: Draft, rows: Rows): Value {
  const plain = column(g, rows, ['int', 'text', 'enum', 'date', 'bool']);
  return plain && g.random.chance(0.65) ? plain : expression(g, flat(rows));
}

function aggregates(g: Draft, rows: Rows, types: Type[] = []): Value[] {
  // An aggregate over nothing but an enclosing query's columns would belong to that query.
  const scope = { ...rows, outer: [] };
  const wanted = types.filter((type) => RANKED.includes(type));
  const others = g.random.several(1, 2, () => g.random.pick<Type>(['int', g.random.pick(rows.values).type]));
  return [...wanted, ...others].map((type) => aggregate(g, scope, type));
}

/**
 * An aggregate of the given type, or a count where the type has none. `over` makes it a window function,
 * which rules out DISTINCT and ORDER BY inside the call.
 */
export function aggregate(g: Draft, scope: Scope, type: Type, over = ''): Value {
  // FILTER may hold no aggregate, and a window function over groups has those in scope.
  const filterable = !over || !scope.values.some(({ local }) => local);
  const call = (sql: string) =>
    words(
      sql,
      g.maybe('FILTER', filterable ? 0.2 : 0, () => `FILTER (WHERE ${predicate(g, scope)})`),
      over,
    );
  const of = (wanted: Type) => expressionOf(g, scope, wanted);
  const distinct = () => (over ? '' : g.maybe('DISTINCT aggregate', 0.25, () => 'DISTINCT '));
  const sorted = (name: string, argument: string, rest = '') =>
    call(`${name}(${argument}${rest} ORDER BY ${argument}${direction(g)})`);
  const is = (wanted: Type) => type === wanted;
  const plain = !over;
  const available = RANKED.includes(type) || is('bool') || (plain && (is('array') || is('jsonb')));
  if (!available) return aggregate(g, scope, 'int', over);

  const sql = g.choose({
    'count(*)': [is('int') && 6, () => call('count(*)')],
    count: [is('int') && 3, () => call(`count(${distinct()}${expression(g, scope).sql})`)],
    [`sum of ${type}`]: [(NUMBERS.includes(type) || is('bigint')) && 4, () => call(`sum(${distinct()}${of(type)})`)],
    'min or max': [
      RANKED.includes(type) && 3,
      () => call(`${g.random.pick(['min', 'max'])}(${is('text') ? `${of(type)}::text` : of(type)})`),
    ],
    'avg of int': [is('numeric') && 1.5, () => call(`avg(${distinct()}${of('int')}::int)`)],
    // How many digits a quotient has depends on the scale of the inputs, and 1.0 may stand for 1.00.
    'avg of numeric': [is('numeric') && 2, () => `round(${call(`avg(${of('numeric')})`)}, 4)`],
    'stddev or variance': [
      is('numeric') && 0.7,
      () => `round(${call(`${g.random.pick(['stddev', 'var_pop'])}(${of('int')})`)}, 4)`,
    ],
    'bool_and or bool_or': [
      is('bool') && 1,
      () => call(`${g.random.pick(['bool_and', 'bool_or'])}(${predicate(g, scope)})`),
    ],
    'user-defined aggregate': [is('int') && 0.2, () => call(`bits(${of('int')}::bigint)`)],
    percentile_disc: [
      plain && NUMBERS.includes(type) && 0.7,
      () => call(`percentile_disc(0.5) WITHIN GROUP (ORDER BY ${of(type)})`),
    ],
    percentile_cont: [
      plain && is('float') && 1,
      () => call(`percentile_cont(${g.constantAmong([0.25, 0.5])}) WITHIN GROUP (ORDER BY ${of('int')})`),
    ],
    string_agg: [plain && is('text') && 3, () => sorted('string_agg', `${of('text')}::text`, `, ','`)],
    array_agg: [is('array') && 1, () => sorted('array_agg', `${of('int')}::int`)],
    jsonb_agg: [is('jsonb') && 1, () => sorted('jsonb_agg', `${of('int')}::int`)],
  });
  return { sql, type, local: true };
}
