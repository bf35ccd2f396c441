import { INTERVALS, type Type } from '../values.js';
import type { Draft, Options } from './draft.js';
import { predicate } from './predicates.js';
import { ofType, RANKED, type Scope, SORTABLE, type Value } from './scope.js';

export const interval = (g: Draft) => `interval '${g.constantAmong(INTERVALS)}'`;

export const direction = (g: Draft) => g.random.pick(['', '', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST']);

/** A value of the scope with one of `types`, if there is one. */
export function column(g: Draft, scope: Scope, types = SORTABLE): Value | undefined {
  return g.random.pick(ofType(scope.values, types));
}

/** A sortable expression that depends on the scope. */
export function expression(g: Draft, scope: Scope): Value {
  const base = g.random.pick(scope.values);
  if (base.type !== 'json' && g.random.chance(0.7)) return base;
  const converted = base.type === 'json' || g.random.chance(0.5) ? convert(g, base) : base;
  return { type: converted.type, sql: transform(g, scope, converted), local: true };
}

/** An expression of one type; a constant if the scope has nothing to make it from. */
export function expressionOf(g: Draft, scope: Scope, type: Type): string {
  const base = column(g, scope, [type]);
  if (!base) return g.constant(type);
  return g.random.chance(0.75) ? base.sql : transform(g, scope, base);
}

/** An expression of the same type as its argument. No result is inexact or can overflow. */
function transform(g: Draft, scope: Scope, { sql, type }: Value): string {
  const other = () => column(g, scope, [type])?.sql ?? g.constant(type);
  const sign = () => g.random.pick(['+', '-']);
  const number = type === 'int' || type === 'numeric' || type === 'float';
  return g.choose({
    coalesce: [2, () => `coalesce(${sql}, ${g.constant(type)})`],
    nullif: [SORTABLE.includes(type) && 1, () => `nullif(${sql}, ${g.constant(type)})`],
    CASE: [1, () => `CASE WHEN ${predicate(g, scope)} THEN ${sql} ELSE ${other()} END`],
    'greatest or least': [
      RANKED.includes(type) && 1,
      () => `${g.random.pick(['greatest', 'least'])}(${sql}, ${other()})`,
    ],
    'constant offset': [(number || type === 'bigint') && 3, () => `(${sql} ${sign()} ${g.constant('int')})`],
    'constant factor': [number && 3, () => `(${sql} * ${g.constantAmong([-2, -1, 0, 2, 3])})`],
    'sum of columns': [number && 2, () => `(${sql} ${sign()} ${other()})`],
    abs: [number && 1, () => `abs(${sql})`],
    'integer division': [
      type === 'int' && 2,
      () => `(${sql}::int ${g.random.pick(['/', '%'])} ${g.constantAmong([2, 3, -2])})`,
    ],
    round: [type === 'numeric' && 1, () => `round(${sql}, ${g.constantAmong([0, 1])})`],
    'text function': [
      type === 'text' && 4,
      () => g.random.pick([`upper(${sql})`, `left(${sql}, 1)`, `(${sql} || ${other()})`]),
    ],
    'date offset': [type === 'date' && 4, () => `(${sql} ${sign()} ${g.constantAmong([1, 2, 7])})`],
    'time offset': [type === 'time' && 4, () => `(${sql} ${sign()} ${interval(g)})`],
    date_trunc: [type === 'time' && 4, () => `date_trunc('${g.constantAmong(['hour', 'day', 'week'])}', ${sql})`],
  });
}

/** A value of another type. A number never becomes text, which would tell 1.0 from 1.00. */
function convert(g: Draft, value: Value): Value {
  const { sql, type } = value;
  const to = (result: Type, text: string) => (): Value => ({ type: result, sql: text });
  const document = type === 'json' || type === 'jsonb';
  const options: Options<Value> = {
    'cast to numeric': [
      (type === 'int' || type === 'bigint') && 1,
      to(type === 'int' ? 'numeric' : type, `${sql}::numeric`),
    ],
    'cast to float': [type === 'int' && 1, to('float', `${sql}::float8`)],
    'cast to text': [type === 'enum' && 1, to('text', `${sql}::text`)],
    'cast to int': [type === 'bool' && 1, to('int', `${sql}::int`)],
    'cast to date': [type === 'time' && 1, to('date', `${sql}::date`)],
    'cast to timestamptz': [type === 'date' && 1, to('time', `${sql}::timestamptz`)],
    extract: [type === 'time' && 1, to('int', `extract(hour FROM ${sql})::int`)],
    length: [type === 'text' && 1, to('int', `length(${sql})`)],
    'JSON number': [document && 1, to('int', `(${sql} ->> 'k')::int`)],
    'JSON text': [document && 1, to('text', `(${sql} ->> 's')`)],
    'array element': [type === 'array' && 1, to('int', `(${sql})[1]`)],
    cardinality: [type === 'array' && 1, to('int', `cardinality(${sql})`)],
  };
  return Object.values(options).some(([weight]) => weight) ? g.choose(options) : value;
}
