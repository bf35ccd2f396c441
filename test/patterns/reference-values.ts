// SQL's scalar expressions, each as its text beside its meaning.

export type Value = number | string | boolean | null;
export type Row = Record<string, Value>;

export interface Expr<Context> {
  sql: string;
  value(context: Context): Value;
  operands?: Expr<Context>[];
}

/** A row of a query's result, and the input rows that identify it. */
export interface Output {
  data: Row;
  identity: Row[];
}

export function literal(value: number | string): Expr<unknown> {
  return { sql: typeof value === 'string' ? `'${value}'` : String(value), value: () => value };
}

function apply<C>(sql: string, operands: Expr<C>[], meaning: (...values: Value[]) => Value): Expr<C> {
  return { sql, operands, value: (context) => meaning(...operands.map((operand) => operand.value(context))) };
}

const OPERATORS = {
  '+': (a: number, b: number) => a + b,
  '-': (a: number, b: number) => a - b,
  '=': (a: number, b: number) => a === b,
  '<>': (a: number, b: number) => a !== b,
  '<': (a: number, b: number) => a < b,
  '<=': (a: number, b: number) => a <= b,
  '>': (a: number, b: number) => a > b,
  '>=': (a: number, b: number) => a >= b,
};

export function binary<C>(left: Expr<C>, operator: keyof typeof OPERATORS, other: Expr<C> | number | string): Expr<C> {
  const right = typeof other === 'object' ? other : literal(other);
  return apply(`(${left.sql} ${operator} ${right.sql})`, [left, right], (a, b) =>
    a === null || b === null ? null : OPERATORS[operator](a as number, b as number),
  );
}

export function logical<C>(left: Expr<C>, operator: 'AND' | 'OR', right: Expr<C>): Expr<C> {
  const decisive = operator === 'OR';
  return apply(`(${left.sql} ${operator} ${right.sql})`, [left, right], (...sides) =>
    sides.includes(decisive) ? decisive : sides.includes(null) ? null : !decisive,
  );
}

export const not = <C>(operand: Expr<C>) =>
  apply(`(NOT ${operand.sql})`, [operand], (value) => (value === null ? null : !value));
export const isNull = <C>(operand: Expr<C>) => apply(`(${operand.sql} IS NULL)`, [operand], (value) => value === null);
export const orZero = <C>(operand: Expr<C>) => apply(`coalesce(${operand.sql}, 0)`, [operand], (value) => value ?? 0);
export const numeric = <C>(operand: Expr<C>) =>
  apply(`CAST(${operand.sql} AS numeric)`, [operand], (value) => (value === null ? null : Number(value)));

export const AGGREGATES = ['COUNT', 'SUM', 'AVG', 'MIN', 'MAX'] as const;
export type Aggregate = (typeof AGGREGATES)[number];

export function fold(aggregate: Aggregate, terms: Value[]): Value {
  const numbers = terms.filter((term) => term !== null) as number[];
  if (aggregate === 'COUNT') return numbers.length;
  if (numbers.length === 0) return null;
  const sum = numbers.reduce((a, b) => a + b);
  return { SUM: sum, AVG: sum / numbers.length, MIN: Math.min(...numbers), MAX: Math.max(...numbers) }[aggregate];
}

export function evaluate<C>(items: Record<string, Expr<C>>, context: C): Row {
  return Object.fromEntries(Object.entries(items).map(([name, item]) => [name.toLowerCase(), item.value(context)]));
}

export function printItems<C>(items: Record<string, Expr<C>>): string {
  return Object.entries(items)
    .map(([name, { sql }]) => `${sql} AS ${name}`)
    .join(', ');
}

export function partitions(rows: Row[], partitionBy: string | undefined, orderBy: string): Row[][] {
  const sorted = rows.toSorted((a, b) => Number(a[orderBy]) - Number(b[orderBy]));
  if (partitionBy === undefined) return [sorted];
  return [...new Set(sorted.map((row) => row[partitionBy]))].map((key) =>
    sorted.filter((row) => row[partitionBy] === key),
  );
}
