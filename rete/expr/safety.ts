import { split } from '../../common/collections.js';
import { isComparison } from './comparison.js';
import { and, type Expr, mentions, sql } from './expr.js';

const SAFE = new Set([
  'and',
  'or',
  'not',
  'test',
  'value',
  'case',
  'coalesce',
  'extreme',
  'array',
  'boxed',
  'nullif',
  'any:=',
  'all:<>',
  '+',
  '-',
  '*',
  '||',
  '~~',
  '!~~',
  '~~*',
  '!~~*',
  '->',
  '->>',
  '#>',
  '#>>',
  '@>',
  '<@',
  '&&',
  '?',
  'cast:text',
  'fn:lower',
  'fn:upper',
  'fn:abs',
  'fn:round',
  'fn:length',
  'fn:extract',
  'fn:extract:epoch',
  'fn:extract:day',
  'fn:extract:year',
  'prefix:-',
  'fn:date_trunc',
  'fn:timezone',
  'fn:date_part',
  'fn:left',
  'fn:right',
  'fn:btrim',
  'fn:strpos',
  'fn:position',
  'fn:starts_with',
  'fn:host',
  'fn:network',
  '^@',
  '<<',
  '<<=',
  '>>',
  '>>=',
  '?|',
  '?&',
  'any:~~',
  'any:~~*',
]);

/**
 * Whether an expression may be evaluated on rows that the query's other conditions reject.
 * Overflow is disregarded: if a plan ever raises an error that the query does not, the engine falls back to `rerun`.
 */
export function isSafe(expr: Expr): boolean {
  if (expr.kind !== 'call' || !mentions(expr, 'column')) return true;
  return (expr.infallible === true || SAFE.has(expr.op) || isComparison(expr.op)) && expr.args.every(isSafe);
}

/** The safe conditions, then the others in the order written. */
export function safeFirst(conditions: readonly Expr[]): Expr[] {
  return split(conditions, isSafe).flat();
}

/**
 * A conjunction that PostgreSQL evaluates from left to right: it reorders a bare AND by cost, and goes on past a NULL.
 */
export function inOrder(conditions: readonly Expr[]): Expr {
  return sql`(${and(conditions.map((condition) => sql`(${condition} IS TRUE)`))} IS TRUE)`;
}

/** A WHERE condition in which each part that can raise an error sees only rows that passed the parts before it. */
export function guarded(conditions: readonly Expr[]): Expr {
  const safe = conditions.filter(isSafe);
  return safe.length === conditions.length || conditions.length === 1
    ? and(conditions)
    : and([...safe, inOrder(safeFirst(conditions))]);
}

/** Whether it calls a function or an operator that is not built in. */
export function mayRunUsersCode(expr: Expr): boolean {
  return expr.kind === 'call' && (expr.op === 'user' || expr.args.some(mayRunUsersCode));
}
