import type { Relation } from '../schema.js';
import type { Type } from '../values.js';

export interface Value {
  sql: string;
  type: Type;
  /** A subquery cannot repeat this text and mean the same: an aggregate, a grouped expression, a bare name. */
  local?: boolean;
}

/** What a query can use from around it. */
export interface Surroundings {
  /** Values of each enclosing query, innermost first. */
  outer: Value[][];
  ctes: Relation[];
  depth: number;
}

export interface Scope extends Surroundings {
  /** Never empty. */
  values: Value[];
}

/** A scope with the rows that it ranges over. */
export interface Rows extends Scope {
  /** Sorting by these leaves only identical rows tied. */
  order: string[];
  /** Whether `order` leaves no ties at all. */
  unique: boolean;
}

/** A query whose output columns are called c1, c2 and so on. */
export interface Query {
  sql: string;
  types: Type[];
}

export const TOP: Surroundings = { outer: [], ctes: [], depth: 0 };

export const NUMBERS: Type[] = ['int', 'numeric', 'float'];
export const TIMES: Type[] = ['date', 'time'];
/** Types with `min` and `max`. */
export const RANKED: Type[] = [...NUMBERS, ...TIMES, 'bigint', 'text', 'enum'];
/** Types that can be sorted and compared: all but json. */
export const SORTABLE: Type[] = [...RANKED, 'bool', 'jsonb', 'array'];

export const ofType = (values: Value[], types: Type[]) => values.filter(({ type }) => types.includes(type));

export const sortKey = ({ sql, type }: Value) => (type === 'json' ? `${sql}::text` : sql);

export const outputName = (index: number) => `c${index + 1}`;

/** The surroundings of a derived table, a CTE or an arm of a set operation. */
export const deeper = ({ outer, ctes, depth }: Surroundings): Surroundings => ({ outer, ctes, depth: depth + 1 });

/** The surroundings of a subquery that may refer to the values of `scope`. */
export function inside(scope: Scope): Surroundings {
  return { ...deeper(scope), outer: [scope.values.filter(({ local }) => !local), ...scope.outer] };
}

/** The same scope, with no room for subqueries. */
export const flat = <S extends Scope>(scope: S): S => ({ ...scope, depth: Infinity });

export const words = (...parts: string[]) => parts.filter(Boolean).join(' ');
